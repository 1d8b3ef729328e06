"""Mosquitto's configuration, access lists and revocation list."""

import os
from collections.abc import Collection
from pathlib import Path

from lentigo_cloud.broker.listeners import MAX_PACKET_BYTES, MAX_WAITING_BYTES, Listener, listeners
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import Authority
from lentigo_shared import topics
from lentigo_shared.files import write_whole

_HEADING = "# Written by `lentigo-cloud broker`, which overwrites any change.\n"

_GENERAL = f"""
per_listener_settings true
log_dest stderr
log_type error
log_type warning
log_timestamp false
sys_interval 0

# The database is the only record, and a damaged store would keep the broker from starting.
persistence false
retain_available false
persistent_client_expiration 1h

set_tcp_nodelay true
max_packet_size {MAX_PACKET_BYTES}
max_inflight_messages 256
# By default Mosquitto drops all past 1,000, and in some releases 0 does not lift that limit.
max_queued_messages 1000000
max_queued_bytes {MAX_WAITING_BYTES}
"""


def write_files(home: Home, folder: Path, revoked: Collection[str]) -> Path:
    """Write them all, and return the configuration, whose paths are relative to the home."""
    devices, internal = listeners(home)
    here = folder.relative_to(home.path)
    configuration = (
        _GENERAL
        # Root would otherwise become a user who cannot read the keys.
        + ("user root\n" if os.geteuid() == 0 else "")
        + _listener(home, devices)
        + "use_username_as_clientid true\n"
        + f"crlfile {here / 'devices.crl'}\n"
        + f"acl_file {here / 'devices.acl'}\n"
        + _listener(home, internal)
    )
    write_whole(folder / "devices.acl", (_HEADING + _device_rules(revoked)).encode())
    write_whole(folder / "devices.crl", Authority.open(home).revocation_list(revoked))
    write_whole(folder / "mosquitto.conf", (_HEADING + configuration).encode())
    return folder / "mosquitto.conf"


def _listener(home: Home, listener: Listener) -> str:
    return f"""
listener {listener.port} {listener.address}
tls_version tlsv1.3
cafile {listener.trust.relative_to(home.path)}
certfile {listener.certificate.relative_to(home.path)}
keyfile {listener.certificate.relative_to(home.path)}
require_certificate true
use_identity_as_username true
allow_anonymous false
max_qos 1
"""


def _device_rules(revoked: Collection[str]) -> str:
    # The revocation list stops new handshakes only; these rules also stop a resumed TLS session.
    denials = "".join(f"\nuser {device}\ntopic deny #\n" for device in sorted(revoked))
    return f"pattern write {topics.up('%u', '+')}\npattern read {topics.down('%u')}\n{denials}"
