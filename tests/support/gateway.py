"""The parts of a cloud that devices talk to, without ingest and workers."""

from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from unittest.mock import patch
from uuid import uuid4

from lentigo_cloud.broker.access import endpoint
from lentigo_cloud.fleet.clinics import find_clinic
from lentigo_cloud.fleet.devices import add_device, revoke_device
from lentigo_cloud.fleet.enrolment import admit
from lentigo_cloud.home import Home
from lentigo_cloud.settings import Settings
from lentigo_cloud.setup import set_up
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_edge.enrolment import enrol_through
from lentigo_lab.stack.servers import LOOPBACK, free_port
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.link import Endpoint
from lentigo_shared.ports import is_listening
from tests.support.mqtt import Client
from tests.support.stack import eventually

BROKERS = ["embedded", "mosquitto"]
OPEN_FILES = 128
"""The soft limit under which the parts start."""


@dataclass
class Gateway:
    home: Home
    parts: dict[str, Child]

    def code(self):
        with self.home.database.write() as session:
            return add_device(self.home, session, find_clinic(session, None), name=uuid4().hex)[1]

    def device(self, *, days_ago=0):
        """The identity of a device that was enrolled that long ago, and switched off since."""
        code, folder = self.code(), self.home.path.parent / uuid4().hex
        with self.home.database.write() as session, signed_at(now() - timedelta(days=days_ago)):
            return enrol_through(lambda asked: admit(self.home, session, asked), folder, code=code)

    def revoke(self, identity):
        with self.home.database.write() as session:
            revoke_device(session, session.get_one(Device, identity.device))

    def insider(self, *subscriptions):
        """A client of the internal listener, as ingest and the workers are."""
        client = Client(endpoint(self.home, "ingest"))
        for subscription in subscriptions:
            client.subscribe(subscription)
        return client

    def start(self, name):
        self.parts[name].start()
        self.wait_for(name)

    def listening(self, name):
        settings = self.home.settings
        port = settings.api_port if name == "api" else settings.internal_mqtt_port
        return is_listening(LOOPBACK, port)

    def wait_for(self, name):
        eventually(lambda: self.listening(name) or not self.parts[name].running)
        assert self.parts[name].running, (self.home.path.parent / "log").read_text()

    def stop(self, name):
        stop_all([self.parts[name]])


def signed_at(moment):
    return patch("lentigo_cloud.pki.authority.now", lambda: moment)


def as_it_is(identity):
    """The device's way to the broker with the certificate that it has, never renewed."""
    credentials = identity.credentials
    return Endpoint(
        LOOPBACK, credentials.grant.broker_port, identity.device, credentials.client_tls()
    )


def new_home(path, **settings):
    ports = {name: free_port() for name in ("api_port", "mqtt_port", "internal_mqtt_port")}
    home = Home(path, Settings.model_construct(**ports | settings))
    set_up(home)
    return home


@contextmanager
def gateway(folder, broker, *, api=False):
    """With Mosquitto, the API speaks TLS as it does on a network."""
    networked = {"listen": "0.0.0.0"} if api and broker == "mosquitto" else {}
    home = new_home(folder / "cloud", broker=broker, **networked)
    few_files = ["/bin/sh", "-c", f'ulimit -Sn {OPEN_FILES} && exec "$@"', "sh"]
    parts = {
        name: Child(
            name,
            few_files + python_command("lentigo_cloud", name, "--home", home.path),
            log=folder / "log",
            environment=home.settings.as_environment(),
        )
        for name in (["broker", "api"] if api else ["broker"])
    }
    started = Gateway(home, parts)
    try:
        for part in parts.values():
            part.start()
        for name in parts:
            started.wait_for(name)
        yield started
    finally:
        stop_all(parts.values())
        home.database.engine.dispose()
