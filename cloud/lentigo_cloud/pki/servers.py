"""The cloud's own certificates. Asking for one renews it when it is due."""

import fcntl
import logging
import ssl
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import DEVICES, INTERNAL, Authority, trust_file
from lentigo_cloud.store.tables.base import now
from lentigo_shared import keys
from lentigo_shared.errors import LentigoError
from lentigo_shared.files import write_whole

LIFETIME = timedelta(days=365)
RENEW_WITH_LEFT = timedelta(days=120)
CHECK_SECONDS = 3600.0

log = logging.getLogger(__name__)


def server_file(home: Home) -> Path:
    """The key and certificate that the broker and the API show to devices and browsers."""
    hosts = [home.settings.public_host, "localhost", "127.0.0.1", "::1"]
    return _fresh(home, "server", DEVICES, hosts, [ExtendedKeyUsageOID.SERVER_AUTH])


def internal_file(home: Home) -> Path:
    """The key and certificate of both ends of the broker's internal listener."""
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    return _fresh(home, "internal", INTERNAL, ["localhost"], uses)


def keep_fresh(home: Home, context: ssl.SSLContext) -> None:
    """Give the API's live context each renewed certificate, from a thread of its own."""

    def follow() -> None:
        while True:
            time.sleep(CHECK_SECONDS)
            try:
                context.load_cert_chain(server_file(home))
            except (OSError, LentigoError) as error:
                log.warning("The server certificate could not be renewed: %s", error)

    threading.Thread(target=follow, name="certificate", daemon=True).start()


def _fresh(
    home: Home,
    name: str,
    authority: str,
    hosts: Sequence[str],
    uses: Sequence[x509.ObjectIdentifier],
) -> Path:
    path = home.keys / f"{name}.pem"
    names = [_general_name(host) for host in hosts]
    # One process renews; the others wait, and then find nothing to do.
    with trust_file(home, authority).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        issuer = x509.load_pem_x509_certificate(lock.read()).subject
        with suppress(FileNotFoundError, ValueError):
            held = x509.load_pem_x509_certificate(path.read_bytes())
            former = held.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
            in_date = held.not_valid_before_utc < now() < held.not_valid_after_utc - RENEW_WITH_LEFT
            if in_date and held.issuer == issuer and set(names) <= set(former):
                return path
            # Former names stay, so that a device can still come by one to learn the new name.
            names += former
        key = keys.new_key()
        certificate = Authority.open(home, authority).sign(
            key.public_key(),
            name=f"Lentigo {name}",
            lifetime=LIFETIME,
            uses=uses,
            hosts=list(dict.fromkeys(names)),
        )
        write_whole(path, keys.private_pem(key) + keys.certificate_pem(certificate))
    return path


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        return x509.DNSName(host)
