"""The folder that holds one deployment's settings, keys and data."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lentigo_cloud.settings import Settings
from lentigo_cloud.store.database import Database
from lentigo_shared.errors import LentigoError


@dataclass(frozen=True)
class Home:
    path: Path
    settings: Settings

    @classmethod
    def at(cls, path: Path) -> "Home":
        """A home that need not have been set up yet."""
        path = path.expanduser().resolve()
        return cls(path, Settings.load(path))

    @classmethod
    def open(cls, path: Path) -> "Home":
        """A home that is set up, with its database migrated to this release."""
        home = cls.at(path)
        if not home.is_set_up:
            raise LentigoError(f"{home.path} is not set up. Run `lentigo-cloud init` first.")
        home.database.migrate()
        return home

    @property
    def is_set_up(self) -> bool:
        return self.secret_path.exists()

    @property
    def keys(self) -> Path:
        return self.path / "keys"

    @property
    def bundles(self) -> Path:
        return self.path / "bundles"

    @property
    def sqlite_path(self) -> Path:
        return self.path / "lentigo.sqlite"

    @property
    def secret_path(self) -> Path:
        return self.keys / "secret"

    @property
    def metrics_token_path(self) -> Path:
        return self.keys / "metrics-token"

    @cached_property
    def secret(self) -> bytes:
        """The key of keyed hashes. Set-up writes it last."""
        return self.secret_path.read_bytes()

    @cached_property
    def database(self) -> Database:
        return Database(self.settings.database_url or self.sqlite_path, home=self)
