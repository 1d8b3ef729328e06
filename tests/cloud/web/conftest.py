"""As in the tests of cases: one cloud on each database, and a new clinic in it for each test."""

import pytest
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher

from lentigo_cloud.access import passwords
from tests.cloud.cases.conftest import (  # noqa: F401
    any_clinic,
    chromium,
    clinic,
    new_page,
    postgresql_app,
    sqlite_app,
)


@pytest.fixture(autouse=True)
def cheap_hashes(monkeypatch):
    cheap = PasswordHash([Argon2Hasher(time_cost=1, memory_cost=64, parallelism=1)])
    monkeypatch.setattr(passwords, "_ARGON2", cheap)
    monkeypatch.setattr(passwords, "_decoy", lambda: cheap.hash("decoy"))
