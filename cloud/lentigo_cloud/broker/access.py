"""How ingest and workers reach the broker."""

import hmac
import secrets
import ssl

from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import INTERNAL, trust_file
from lentigo_cloud.pki.servers import internal_file
from lentigo_shared import topics
from lentigo_shared.link import Endpoint

PROBE = "doctor"
"""Stands for a device in the topics by which `doctor` asks whether ingest is there."""


def endpoint(home: Home, part: str) -> Endpoint:
    """The internal listener, under a client id that nobody else has."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # This authority signs nothing but the cloud itself, so the host's name would add nothing.
    tls.check_hostname = False
    tls.load_cert_chain(internal_file(home))
    tls.load_verify_locations(trust_file(home, INTERNAL))
    settings = home.settings
    client_id = f"{part}-{secrets.token_hex(6)}"
    return Endpoint(settings.broker_host, settings.internal_mqtt_port, client_id, tls)


def ingest_subscription(home: Home) -> str:
    """Everything that devices send. Mosquitto shares it out between the ingest processes."""
    everything = topics.up("+", "+")
    if home.settings.broker == "embedded":
        return everything
    # Mosquitto lets any client join a group that it can name, and then drops that client's share.
    group = hmac.new(home.secret, b"ingest group", "sha256").hexdigest()[:32]
    return f"$share/{group}/{everything}"
