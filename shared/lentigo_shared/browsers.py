"""What the cloud's pages and the station's have in common."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import MutableHeaders
from starlette.types import Message

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src-attr 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Addresses can hold patient ids. With `no-referrer`, browsers would hide our forms' origin.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def add_headers(message: Message, path: str) -> None:
    """To the start of each answer. Only static files may be kept, and only to be checked again."""
    if message["type"] == "http.response.start":
        cached = {"Cache-Control": "no-cache"} if path.startswith("/static/") else {}
        MutableHeaders(scope=message).update(_HEADERS | cached)


def is_cross_site(headers: Mapping[str, str]) -> bool:
    """Browsers say where a request comes from, and no page can make them lie about it."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2] != headers["host"]


def templates_in(folder: Path) -> Environment:
    """Every value is escaped, and one that is missing is an error."""
    return Environment(
        loader=FileSystemLoader(folder),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def day_words(day: date) -> str:
    """4 Jan 2027."""
    return f"{day.day} {day:%b %Y}"
