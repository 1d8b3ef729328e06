"""What no route accepts, refused in one place so that no route can forget to."""

import re
from typing import Any

from fastapi import Request

from lentigo_shared.errors import LentigoError

MAX_BODY_BYTES = 262_144
MAX_NESTING = 16

# PostgreSQL cannot store a NUL, and half of a surrogate pair is not UTF-8.
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")


async def storable(request: Request) -> None:
    """Refuse input that a database or an encoder would fail on later."""
    _check([request.scope["path"], request.query_params.multi_items()])
    if not getattr(request.scope["route"], "body_field", None):
        return
    kind = request.headers.get("content-type", "").lower()
    if "form" in kind:
        _check((await request.form()).multi_items())
    elif "json" in kind:
        try:
            _check(await request.json())
        except (ValueError, RuntimeError) as error:
            raise LentigoError("The body is not what this route takes.") from error


def _check(value: Any, depth: int = 0) -> None:
    if isinstance(value, str):
        if _NOT_TEXT.search(value):
            raise LentigoError("Text cannot hold a NUL character or half of a surrogate pair.")
    elif isinstance(value, dict | list | tuple):
        if depth >= MAX_NESTING:
            raise LentigoError(f"JSON can nest at most {MAX_NESTING} levels deep.")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, depth + 1)
