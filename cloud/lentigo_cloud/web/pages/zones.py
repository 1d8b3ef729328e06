"""The reader's time zone, which the browser leaves in a cookie."""

from datetime import UTC, tzinfo
from functools import cache
from urllib.parse import unquote
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Request

_known = cache(available_timezones)


def reader_zone(request: Request) -> tzinfo:
    name = unquote(request.cookies.get("zone", ""))
    return ZoneInfo(name) if name and name in _known() else UTC
