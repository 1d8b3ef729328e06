"""One cloud on each database for all these tests, and a new clinic in it for each test."""

import pytest

from tests.support.application import application
from tests.support.browser import chromium, new_page  # noqa: F401
from tests.support.practice import Practice


@pytest.fixture(scope="session")
def sqlite_app(tmp_path_factory):
    yield from application(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session")
def postgresql_app(tmp_path_factory, postgresql):
    yield from application(tmp_path_factory.mktemp("cases"), postgresql.new_database())


@pytest.fixture
def clinic(sqlite_app):
    return Practice(sqlite_app)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_clinic(request):
    return Practice(request.getfixturevalue(f"{request.param}_app"))
