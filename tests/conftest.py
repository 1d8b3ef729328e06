"""Real databases, brokers and processes, all started here on loopback."""

import pytest

from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud
from tests.support.stack import running


@pytest.fixture(scope="session")
def postgresql():
    with servers.postgresql() as server:
        yield server


@pytest.fixture
def sqlite_home(tmp_path):
    """A cloud that is set up on SQLite, and not running."""
    home = new_cloud(tmp_path / "cloud")
    yield home
    home.database.engine.dispose()


@pytest.fixture
def postgresql_home(tmp_path, postgresql):
    """The same on PostgreSQL."""
    home = new_cloud(tmp_path / "cloud", database_url=postgresql.new_database())
    yield home
    home.database.engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def home(request):
    return request.getfixturevalue(f"{request.param}_home")


@pytest.fixture(scope="module", params=["embedded", "servers"])
def stack(request, tmp_path_factory):
    """A running cloud of each kind, shared by a module's tests."""
    database = request.getfixturevalue("postgresql") if request.param == "servers" else None
    with running(tmp_path_factory.mktemp("stack"), database) as started:
        yield started


@pytest.fixture(scope="module")
def embedded_stack(tmp_path_factory):
    with running(tmp_path_factory.mktemp("stack"), None) as started:
        yield started
