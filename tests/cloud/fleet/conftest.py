"""One cloud on each database, a new clinic for each test, and devices that report their health."""

import time
from datetime import timedelta

import pytest

from lentigo_cloud.fleet.models import releases
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.web.app import create_app
from lentigo_shared.messages import Health, Sync
from tests.support.application import application
from tests.support.browser import chromium, new_page  # noqa: F401
from tests.support.practice import Practice
from tests.support.records import deliver


class Ward(Practice):
    @property
    def name(self):
        with self.home.database.read() as session:
            return session.get(Clinic, self.id).name

    def report(self, device, **health):
        """Sync as an enrolled device in good health, unless told otherwise. Returns the page."""
        self.amend(device, public_key=b"key", certificate_expires_at=now() + timedelta(days=80))
        with self.home.database.read() as session:
            usual = {"model": releases(session)[0], "clock": time.time(), "software": "0.1.0"}
        usual |= {"backlog": 0, "disk_free": 21 * 10**9, "temperature": 48.0}
        return deliver(self.home, device, Sync(0, 0, Health(**usual | health)))[0].page

    def amend(self, device, **columns):
        with self.home.database.write() as session:
            for name, value in columns.items():
                setattr(session.get(Device, device.id), name, value)

    def status(self, device):
        return self.get(f"/devices/{device.id}")


@pytest.fixture(scope="module")
def sqlite_app(tmp_path_factory):
    yield from application(tmp_path_factory.mktemp("fleet"))


@pytest.fixture(scope="module")
def postgresql_app(tmp_path_factory, postgresql):
    yield from application(tmp_path_factory.mktemp("fleet"), postgresql.new_database())


@pytest.fixture
def clinic(sqlite_app):
    return Ward(sqlite_app)


@pytest.fixture
def other_clinic(sqlite_app):
    return Ward(sqlite_app)


@pytest.fixture(params=["sqlite", "postgresql"])
def any_clinic(request):
    return Ward(request.getfixturevalue(f"{request.param}_app"))


@pytest.fixture
def only_clinic(home):
    """In a cloud of its own, for what changes every clinic."""
    return Ward(create_app(home))
