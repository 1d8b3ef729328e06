"""The Celery queue, on Redis or in an SQLite file. It carries row ids, and may lose them all."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import lru_cache
from typing import Any, Self
from urllib.parse import quote

from celery import Celery
from kombu.exceptions import ChannelError
from kombu.transport import sqlalchemy as sql_transport

from lentigo_cloud.home import Home
from lentigo_shared.errors import UnavailableError, first_line

QUEUE = "lentigo.scoring"
TASK = "lentigo.score"
TASK_SIZE = 500


class TaskQueue:
    def __init__(self, home: Home) -> None:
        self._file = None if home.settings.queue_url else home.path / "queue.sqlite"
        options: dict[str, Any]
        if self._file:
            url, options = f"sqla+sqlite:///{quote(str(self._file))}", {"creator": self._connect}
            # kombu polls once a second, and passes an option of this name on to SQLAlchemy.
            sql_transport.Transport.polling_interval = 0.04
        else:
            url = home.settings.queue_url or ""
            options = {"socket_timeout": 10, "socket_connect_timeout": 3, "socket_keepalive": True}
        # Celery prefers these to its configuration, and they would be another program's.
        for name in [name for name in os.environ if name.startswith("CELERY_")]:
            os.environ.pop(name, None)
        self.app = Celery("lentigo", broker=url, set_as_current=False, fixups=[])
        self.app.conf.update(
            broker_transport_options=options | {"max_retries": 1, "interval_start": 0.2},
            broker_connection_retry_on_startup=True,
            broker_channel_error_retry=True,
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=2,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.app.close()

    def submit(self, capture_ids: Sequence[int]) -> None:
        with self._plain_errors():
            for start in range(0, len(capture_ids), TASK_SIZE):
                self.app.send_task(TASK, [capture_ids[start : start + TASK_SIZE]])

    def length(self) -> int:
        """Tasks that no worker has taken."""
        with self._channel() as channel:
            try:
                return int(channel.queue_declare(QUEUE, passive=True)[1])
            except ChannelError:
                # Redis has no empty lists.
                return 0

    def purge(self) -> None:
        with self._channel() as channel:
            channel.queue_purge(QUEUE)

    def tidy(self) -> None:
        """kombu's SQL transport only hides the tasks that it has delivered."""
        if self._file:
            with self._plain_errors(), closing(self._connect()) as db, db:
                db.execute("DELETE FROM kombu_message WHERE NOT visible")

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._file or "", timeout=30, check_same_thread=False)
        db.execute("PRAGMA journal_mode=WAL")
        db.execute("PRAGMA synchronous=NORMAL")
        return db

    @contextmanager
    def _channel(self) -> Iterator[Any]:
        with self._plain_errors(), self.app.connection_for_write() as connection:
            channel = connection.default_channel
            # kombu leaves an SQL channel's connection to the garbage collector, and has only 15.
            with closing(channel.session) if self._file else nullcontext():
                yield channel

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # Each transport has errors of its own, and the answer to all is to try later.
            raise UnavailableError(
                f"The task queue is not available: {first_line(error)}"
            ) from error


@lru_cache(maxsize=1)
def lasting_queue(home: Home) -> TaskQueue:
    """For what a process repeats. Celery never frees all of an app that has sent a task."""
    return TaskQueue(home)
