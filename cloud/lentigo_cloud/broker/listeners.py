"""What both brokers listen on, and the limits that both hold."""

from dataclasses import dataclass
from pathlib import Path

from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import INTERNAL, trust_file
from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_cloud.settings import Settings
from lentigo_shared import wire
from lentigo_shared.errors import LentigoError

MAX_PACKET_BYTES = 2 * wire.MAX_BYTES
"""Past this the connection is cut. Below it, ingest can still tell a device what was too large."""
MAX_WAITING_BYTES = 64 * 2**20
"""How much the broker holds for one client that does not read."""


@dataclass(frozen=True)
class Listener:
    setting: str
    address: str
    port: int
    certificate: Path
    """With its key."""
    trust: Path


def check_settings(settings: Settings) -> None:
    if settings.broker == "embedded" and not settings.on_loopback:
        raise LentigoError(
            f"The embedded broker serves loopback only, and listen is {settings.listen}. "
            'Install Mosquitto and set broker = "mosquitto".'
        )
    if len({settings.api_port, settings.mqtt_port, settings.internal_mqtt_port}) < 3:
        raise LentigoError("api_port, mqtt_port and internal_mqtt_port must all differ.")


def listeners(home: Home) -> tuple[Listener, Listener]:
    """The devices' listener and the internal one, their certificates renewed if due."""
    settings = home.settings
    # The internal listener leaves loopback only if the cloud's other parts are elsewhere.
    local = settings.broker_host in ("127.0.0.1", "::1")
    return (
        Listener(
            "mqtt_port", settings.listen, settings.mqtt_port, server_file(home), trust_file(home)
        ),
        Listener(
            "internal_mqtt_port",
            settings.broker_host if local else settings.listen,
            settings.internal_mqtt_port,
            internal_file(home),
            trust_file(home, INTERNAL),
        ),
    )
