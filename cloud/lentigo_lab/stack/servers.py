"""A Redis and a PostgreSQL of our own, on loopback, from the programs that are installed."""

import os
import random
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from lentigo_shared.children import Child, running
from lentigo_shared.errors import LentigoError
from lentigo_shared.ports import is_listening

LOOPBACK = "127.0.0.1"

_given_out: set[int] = set()


def free_port() -> int:
    """Below the ports that outgoing connections get, so that it stays free across a restart."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        if port not in _given_out and not is_listening(LOOPBACK, port):
            _given_out.add(port)
            return port


@dataclass(frozen=True)
class Redis:
    process: Child
    url: str


@dataclass(frozen=True)
class PostgreSQL:
    process: Child
    url: str
    """Without a database's name."""

    def new_database(self) -> str:
        """The URL of an empty database. Waits for the server to accept connections."""
        name, deadline = f"lentigo_{secrets.token_hex(6)}", time.monotonic() + 60
        while True:
            try:
                with psycopg.connect(f"{self.url}/postgres", autocommit=True) as connection:
                    connection.execute(f"CREATE DATABASE {name}".encode())
                return f"{self.url}/{name}"
            except psycopg.OperationalError as error:
                if not self.process.running or time.monotonic() > deadline:
                    raise LentigoError(f"PostgreSQL did not start: {error}") from error
                time.sleep(0.05)


@contextmanager
def redis() -> Iterator[Redis]:
    """It saves nothing, so it always starts empty."""
    port, password = free_port(), secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="lentigo-redis-") as name:
        settings = Path(name, "redis.conf")
        settings.write_text(
            f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\ndir "{name}"\n'
        )
        command = [program("redis-server", "redis-server"), settings]
        with running(Child("redis", command, log=Path(name, "log"))) as process:
            yield Redis(process, f"redis://:{password}@{LOOPBACK}:{port}")


@contextmanager
def postgresql() -> Iterator[PostgreSQL]:
    port, password = free_port(), secrets.token_hex(16)
    initdb = program("initdb", "postgresql").resolve()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    # Root's own TMPDIR can be closed to that user.
    with tempfile.TemporaryDirectory(prefix="lentigo-postgresql-", dir=user and "/tmp") as name:
        data, secret = Path(name, "data"), Path(name, "password")
        secret.write_text(password)
        if user:
            shutil.chown(name, user)
            shutil.chown(secret, user)
        options = ["-U", "lentigo", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync"]
        made = subprocess.run(
            [initdb, "-D", data, "--pwfile", secret, *options],
            user=user,
            cwd=name,
            capture_output=True,
            text=True,
        )
        if made.returncode:
            raise LentigoError(f"initdb failed: {' '.join(made.stderr.split())}")
        command = [initdb.with_name("postgres"), "-D", data, "-h", LOOPBACK, "-p", port, "-k", ""]
        # SIGQUIT waits for no client, and writes no checkpoint of data that is about to be deleted.
        child = Child(
            "postgresql", command, log=Path(name, "log"), user=user, stop_signal=signal.SIGQUIT
        )
        with running(child) as process:
            yield PostgreSQL(process, f"postgresql://lentigo:{password}@{LOOPBACK}:{port}")


def program(name: str, package: str) -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, debian)]))
    if found is None:
        raise LentigoError(f"{name} is not installed. On Debian: apt install {package}.")
    return Path(found)
