"""Whom a device believes: its own cloud's authority and nobody else, whatever its clock says."""

import ssl
from datetime import datetime
from typing import Any

import httpx

from lentigo_shared.errors import DeniedError, LentigoError, UnavailableError
from lentigo_shared.ports import is_loopback

TIMEOUT_SECONDS = 10.0
USUAL_PORT = 8750

# OpenSSL's X509_V_FLAG_NO_CHECK_TIME, for which Python has no name.
_NO_CHECK_TIME = 0x200000


def cloud_context(authority: str, *, known_past: datetime | None = None) -> ssl.SSLContext:
    """Checks the authority and the host's name, and never reads the device's clock.

    A Pi cannot tell whether its clock is right. It does know that the day on which its own
    certificate was signed has come, and refuses a server's that expired before `known_past`.
    """

    class Socket(ssl.SSLSocket):
        def do_handshake(self, block: bool = False) -> None:
            super().do_handshake(block)
            shown: Any = self.getpeercert()
            if known_past and ssl.cert_time_to_seconds(shown["notAfter"]) < known_past.timestamp():
                raise ssl.SSLCertVerificationError(1, "the cloud's certificate has expired")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=authority)
    context.verify_flags |= _NO_CHECK_TIME
    context.sslsocket_class = Socket
    return context


def cloud_url(text: str) -> str:
    """The cloud's address, without a path. A bare host gets the usual scheme and port."""
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"//{text}")
        if not url.scheme:
            scheme = "http" if is_loopback(url.host) else "https"
            url = url.copy_with(scheme=scheme, port=url.port or USUAL_PORT)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise LentigoError(f"{text} is not the address of a cloud, such as https://HOST:8750.")
    if url.scheme == "http" and not is_loopback(url.host):
        raise LentigoError(f"A cloud on another machine needs https://, and {text} has http://.")
    return f"{url.scheme}://{url.netloc.decode()}"


def cloud_client(url: str, tls: ssl.SSLContext | bool) -> httpx.Client:
    # The broker must be reached directly in any case, so the environment's proxy is not used.
    return httpx.Client(base_url=url, verify=tls, timeout=TIMEOUT_SECONDS, trust_env=False)


def ask(client: httpx.Client, method: str, path: str, **options: Any) -> bytes:
    """The body of the cloud's answer. A failure becomes an error that names its cause."""
    try:
        response = client.request(method, path, **options)
    except httpx.HTTPError as error:
        raise UnavailableError(f"Cannot reach the cloud at {client.base_url}: {error}") from error
    if response.is_success:
        return response.content
    try:
        cause = str(response.json()["detail"])
    except (ValueError, LookupError, TypeError):
        cause = ""
    if response.status_code == httpx.codes.UNAUTHORIZED and cause:
        raise DeniedError(cause)
    raise UnavailableError(f"{client.base_url} answered {response.status_code}. {cause}".strip())
