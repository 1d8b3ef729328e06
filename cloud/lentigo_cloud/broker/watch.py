"""What a running broker must follow: revocations in the database, and its certificates' dates."""

import logging
import threading
import time
from collections.abc import Callable

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from lentigo_cloud.home import Home
from lentigo_cloud.pki.servers import CHECK_SECONDS
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared.errors import LentigoError, first_line
from lentigo_shared.files import write_whole

POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


class Watch:
    """Keeps a copy of the revocations on disk, for a start while the database is down."""

    def __init__(self, home: Home) -> None:
        self.folder = home.path / "broker"
        self.folder.mkdir(mode=0o700, exist_ok=True)
        self._home = home
        self._copy = self.folder / "revoked"
        self._fault: str | None = None
        self.revoked = frozenset(self._copy.read_text().split() if self._copy.exists() else ())
        self._poll()

    def start(self, apply: Callable[[frozenset[str]], None], stop: threading.Event) -> None:
        """Call `apply` with the devices newly revoked, and now and then with none, to renew."""
        threading.Thread(target=self._follow, args=(apply, stop), name="watch", daemon=True).start()

    def _follow(self, apply: Callable[[frozenset[str]], None], stop: threading.Event) -> None:
        applied, applied_at = self.revoked, time.monotonic()
        while not stop.wait(POLL_SECONDS):
            self._poll()
            if self.revoked != applied or time.monotonic() > applied_at + CHECK_SECONDS:
                try:
                    apply(self.revoked - applied)
                except (OSError, LentigoError) as error:
                    log.error("The broker's rules could not be brought up to date: %s", error)
                    stop.wait(2)
                    continue
                for device in self.revoked - applied:
                    log.info("Device %s is revoked and cut off", device)
                applied, applied_at = self.revoked, time.monotonic()

    def _poll(self) -> None:
        fault = None
        try:
            with self._home.database.read() as session:
                found = set(session.scalars(select(Device.id).where(Device.revoked_at.isnot(None))))
            if not found <= self.revoked:
                self.revoked |= found
                write_whole(self._copy, "\n".join(sorted(self.revoked)).encode())
        except (OSError, LentigoError, SQLAlchemyError) as error:
            fault = first_line(error)
            if self._fault is None:
                log.warning("Revocations cannot be followed; those known still hold. %s", fault)
        self._fault = fault
