"""`lentigo-lab demo`."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Option

from lentigo_lab.cli.output import print_error
from lentigo_lab.cli.simulate import Limit, check_complete, in_words
from lentigo_shared.console import JsonOption, print_json

EXAMPLES = (
    "SYNTHETIC patients have drawn lesions. HAM10000 patients have the features of real test\n"
    "images, without pictures (Tschandl, Rosendahl and Kittler 2018; CC BY-NC 4.0)."
)


def demo(
    data: Annotated[
        Path | None, Option(metavar="DIR", help="A data set, or a folder of photos.")
    ] = None,
    limit: Limit = None,
    home: Annotated[
        Path | None, Option(metavar="DIR", help="Keep everything here. Default: keep nothing.")
    ] = None,
    as_json: JsonOption = False,
    exit_when_done: Annotated[bool, Option("--exit", help="Stop once the results are in.")] = False,
) -> None:
    """Run a cloud and some devices on this machine. It serves a filled worklist until Ctrl-C."""
    from contextlib import ExitStack

    from lentigo_lab.demo import running
    from lentigo_lab.demo.clinic import LOGIN
    from lentigo_lab.demo.examples import example_shots
    from lentigo_lab.simulator.fleet import replay
    from lentigo_lab.simulator.shots import shots_of
    from lentigo_shared.bundle import Bundle
    from lentigo_shared.service import interrupt_on_sigterm, stop_signal

    def say(text: str) -> None:
        print(text, file=sys.stderr if as_json else sys.stdout, flush=True)

    bundle = Bundle.open()
    shots = shots_of(data, bundle, split="all", limit=limit) if data else example_shots(limit)
    interrupt_on_sigterm()
    with ExitStack() as stack:
        cloud = stack.enter_context(running.cloud(home))
        url, keys = cloud.home.settings.api_url, cloud.keys
        station = None if exit_when_done else stack.enter_context(running.station(cloud.home))
        if not as_json:
            say(f"Worklist  {keys.link}")
            say(f"          or sign in at {url} as {LOGIN}, with the password {keys.password}")
            if station:
                say(f"Station   {station}")
            say(f"API       {url}/docs\nToken     {keys.token}\n")
        tally = stack.enter_context(replay(shots, cloud.rooms, bundle, on_error=print_error))
        summary = tally.summary(bundle)
        check_complete(summary)
        stop = stop_signal()
        if as_json:
            facts = {"url": url, "token": keys.token, "captured": summary.sent}
            pages = {"sign_in": keys.link, "login": LOGIN, "password": keys.password}
            print_json(facts | msgspec.to_builtins(summary) | pages | {"station": station})
            sys.stdout.flush()
        else:
            say(in_words(summary) if data else f"{in_words(summary, accuracy=False)}\n\n{EXAMPLES}")
        if not exit_when_done:
            say(f"\nCtrl-C stops the demo{'' if home else ', and removes its data'}.")
            cloud.supervisor.keep_running(stop)
