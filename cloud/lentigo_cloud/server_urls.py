"""The URLs of PostgreSQL and Redis. One that leaves this machine must ask for verified TLS."""

from urllib.parse import parse_qs, urlsplit

from lentigo_shared.ports import is_loopback


def postgresql_url(url: str) -> str:
    options, remote = _read(url, "postgresql", "postgresql+psycopg")
    if remote and options.get("sslmode") not in (["verify-full"], ["verify-ca"]):
        raise ValueError("a database on another machine needs TLS: add ?sslmode=verify-full")
    return url


def redis_url(url: str) -> str:
    options, remote = _read(url, "redis", "rediss", "redis+socket")
    # Without the option, Celery accepts any certificate.
    verified = url.startswith("rediss:") and options.get("ssl_cert_reqs") == ["required"]
    if remote and not verified:
        raise ValueError(
            "a queue on another machine needs TLS: rediss://HOST?ssl_cert_reqs=required"
        )
    return url


def _read(url: str, *schemes: str) -> tuple[dict[str, list[str]], bool]:
    """The URL's options, and whether it names a host that is neither loopback nor a socket."""
    if url.partition("://")[0] not in schemes:
        raise ValueError(f"must start with {' or '.join(f'{name}://' for name in schemes)}")
    parts = urlsplit(url)
    options = parse_qs(parts.query)
    hosts = [parts.hostname, *options.get("host", ()), *options.get("hostaddr", ())]
    return options, any(host and host[0] != "/" and not is_loopback(host) for host in hosts)
