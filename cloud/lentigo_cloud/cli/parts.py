"""`up`, and the commands that run one part each."""

import typer

from lentigo_cloud.cli.options import DEFAULT_HOME, HomeOption


def up(home: HomeOption = DEFAULT_HOME) -> None:
    """Start everything on this machine. The first start sets the home up."""
    from lentigo_cloud.cli.init import first_start
    from lentigo_cloud.home import Home
    from lentigo_cloud.supervisor import Supervisor
    from lentigo_shared.service import start_logging, stop_signal

    start_logging("up")
    if not Home.at(home).is_set_up:
        first_start(Home.at(home))
    opened, stop = Home.open(home), stop_signal()
    with Supervisor(opened) as supervisor:
        typer.echo(f"Lentigo is running at {opened.settings.api_url}. Ctrl-C stops it.")
        supervisor.keep_running(stop)


def ingest(home: HomeOption = DEFAULT_HOME) -> None:
    """Store what devices send, and give them receipts."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.ingest.service import serve
    from lentigo_shared.service import start_logging, stop_signal

    start_logging("ingest")
    serve(Home.open(home), stop_signal())


def worker(home: HomeOption = DEFAULT_HOME) -> None:
    """Score stored captures. Start one for each core that should do so."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.worker.service import serve
    from lentigo_shared.service import start_logging, stop_signal

    start_logging("worker")
    serve(Home.open(home), stop_signal())


def api(home: HomeOption = DEFAULT_HOME) -> None:
    """Serve the API and the pages."""
    from lentigo_cloud.home import Home
    from lentigo_cloud.web.server import serve
    from lentigo_shared.service import start_logging

    start_logging("api")
    serve(Home.open(home))
