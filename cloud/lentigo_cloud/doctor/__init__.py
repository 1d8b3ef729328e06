"""The checks of `lentigo-cloud doctor`. They can run beside the cloud's parts."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from lentigo_cloud.broker.listeners import check_settings
from lentigo_cloud.doctor import running, stored
from lentigo_cloud.home import Home
from lentigo_shared.doctor import Check, FaultError, check_disk, check_home, mended_by


def checks_of(path: Path) -> dict[str, Check]:
    path = path.expanduser()
    # Read by the first check that needs it, since its settings may be the fault.
    home = cache(partial(Home.at, path))

    def of_home(check: Callable[[Home], str], *needs: str) -> Check:
        return Check(lambda: check(home()), *needs)

    @mended_by("Correct it in settings.toml, or in the environment.")
    def settings() -> str:
        if not home().is_set_up:
            raise FaultError(f"{path} is not set up.", fix="Run `lentigo-cloud init`.")
        check_settings(found := home().settings)
        reach = "only this machine" if found.on_loopback else "the network"
        return f"{found.api_url} serves {reach}."

    free_space = "Enlarge the disk, or move old backups off it."
    return {
        "home": Check(partial(check_home, path, first_step="lentigo-cloud init")),
        "disk": Check(partial(check_disk, path, fix=free_space), "home"),
        "settings": Check(settings, "home"),
        "certificates": of_home(stored.check_certificates, "settings"),
        "journal": of_home(stored.check_journal, "settings"),
        "database": of_home(stored.check_database, "settings"),
        "clock": of_home(stored.check_clock, "database"),
        "model": of_home(stored.check_model, "database"),
        "broker": of_home(running.check_broker, "certificates"),
        "ingest": of_home(running.check_ingest, "broker"),
        "queue": of_home(running.check_queue, "settings"),
        "workers": of_home(running.check_workers, "queue", "database"),
        "api": of_home(running.check_api, "certificates"),
    }
