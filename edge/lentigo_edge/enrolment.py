"""Trading a one-time code for a certificate. The private key never leaves the home."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from cryptography import x509

from lentigo_edge.credentials import Credentials, read_grant
from lentigo_edge.identity import Identity
from lentigo_edge.trust import ask, cloud_client, cloud_context, cloud_url
from lentigo_shared import keys
from lentigo_shared.enrolment import (
    AUTHORITY_PATH,
    ENROL_PATH,
    Application,
    Code,
    Grant,
    fingerprint,
)
from lentigo_shared.errors import DeniedError, LentigoError
from lentigo_shared.files import private_folder, write_whole


def enrol(home: Path, *, url: str, code: str) -> Identity:
    """Safe to repeat with the same code. The outbox is not touched."""
    url, parsed = cloud_url(url), Code.parse(code)
    with cloud_client(url, cloud_context(_authority(url, parsed))) as client:

        def submit(application: Application) -> Grant:
            return read_grant(ask(client, "POST", ENROL_PATH, json=asdict(application)))

        return enrol_through(submit, home, code=str(parsed), url=url)


def enrol_through(
    submit: Callable[[Application], Grant], home: Path, *, code: str, url: str | None = None
) -> Identity:
    """Enrol by any way to the cloud, such as a call within one process."""
    home = home.expanduser()
    private_folder(home)
    # The key is on disk before it is offered, so that a lost answer does not waste the code.
    pending = home / "pending-key.pem"
    if not pending.exists():
        write_whole(pending, keys.private_pem(keys.new_key()))
    held = [keys.read_private(pending.read_bytes()), *_former_key(home)]
    grant = submit(Application(code, *(keys.public_pem(key.public_key()).decode() for key in held)))
    certified = x509.load_pem_x509_certificate(grant.certificate.encode()).public_key()
    key = next(key for key in held if key.public_key() == certified)
    credentials = Credentials(home, url or grant.url, grant, key)
    credentials.write()
    pending.unlink()
    return Identity(credentials)


def _authority(url: str, code: Code) -> str:
    """The authority that the code names. Nothing secret is sent until it is in hand."""
    with cloud_client(url, tls=False) as client:
        body = ask(client, "GET", AUTHORITY_PATH)
    try:
        certificate = x509.load_pem_x509_certificate(body)
    except ValueError as error:
        raise LentigoError(f"{url} is not a Lentigo cloud.") from error
    if fingerprint(certificate) != code.fingerprint:
        raise DeniedError(f"The code is mistyped, or {url} is not the cloud that gave it.")
    # Only the certificate that matched: the answer could hold others after it.
    return keys.certificate_pem(certificate).decode()


def _former_key(home: Path) -> list[keys.PrivateKey]:
    try:
        return [Credentials.read(home).key]
    except LentigoError:
        return []
