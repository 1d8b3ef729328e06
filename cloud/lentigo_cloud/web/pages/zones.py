"""The reader's time zone, which the browser leaves in a cookie."""

from datetime import UTC, tzinfo
from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Request

from lentigo_shared.errors import LentigoError

_known = cache(available_timezones)


def _named(name: str) -> tzinfo | None:
    if name == "UTC":
        return UTC
    return ZoneInfo(name) if name in _known() else None


def reader_zone(request: Request) -> tzinfo:
    return _named(unquote(request.cookies.get("zone", "UTC"))) or UTC


def asked_zone(name: str) -> tzinfo:
    """For the parameter `zone`."""
    if (zone := _named(name)) is None:
        raise LentigoError("zone: give a time zone's name, such as Europe/London.")
    return zone
