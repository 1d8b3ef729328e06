"""The reader's time zone, which the browser leaves in a cookie."""

from datetime import UTC, tzinfo
from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Request

_known = cache(available_timezones)


def zone_named(name: str) -> tzinfo | None:
    if name == "UTC":
        return UTC
    return ZoneInfo(name) if name in _known() else None


def reader_zone(request: Request) -> tzinfo:
    return zone_named(unquote(request.cookies.get("zone", "UTC"))) or UTC
