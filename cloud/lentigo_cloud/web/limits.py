"""What no route accepts, refused in one place so that no route can forget to."""

import inspect
import re
from collections.abc import AsyncIterator
from typing import Any

from anyio import Semaphore
from anyio.lowlevel import RunVar
from fastapi import HTTPException, Request
from starlette.types import Message, Receive

from lentigo_shared.errors import LentigoError

MAX_BODY_BYTES = 262_144
MAX_NESTING = 16
AT_ONCE = 16
"""Requests being worked on. Well below both the 40 threads and the 45 database connections."""

TOO_DEEP = f"JSON can nest at most {MAX_NESTING} levels deep."

# PostgreSQL cannot store a NUL, and half of a surrogate pair is not UTF-8.
_NOT_TEXT = re.compile("[\x00\ud800-\udfff]")
_turns = RunVar[Semaphore]("turns")


def bounded(receive: Receive) -> Receive:
    """Stops reading a body at the limit, whatever length it claimed."""
    size = 0

    async def receive_within_limit() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > MAX_BODY_BYTES:
            raise HTTPException(413, f"A request's body has at most {MAX_BODY_BYTES:,} bytes.")
        return message

    return receive_within_limit


async def take_turn(request: Request) -> AsyncIterator[None]:
    """Make a crowd wait here, where it holds nothing.

    A request needs a thread again for each step. Were all threads waiting for the database, the
    request that holds it could never finish.
    """
    if inspect.iscoroutinefunction(request.scope["endpoint"]):
        yield
        return
    if (turns := _turns.get(None)) is None:
        _turns.set(turns := Semaphore(AT_ONCE))
    async with turns:
        yield


async def storable(request: Request) -> None:
    """Refuse input that a database or an encoder would fail on later."""
    _check([request.scope["path"], request.query_params.multi_items()])
    if not getattr(request.scope["route"], "body_field", None):
        return
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind.endswith("json"):
            _check(await request.json())
        elif "form" in kind:
            _check((await request.form()).multi_items())
    except (ValueError, RuntimeError) as error:
        raise LentigoError("The body is not what this route takes.") from error


def _check(value: Any, depth: int = 0) -> None:
    if isinstance(value, str):
        if _NOT_TEXT.search(value):
            raise LentigoError("Text cannot hold a NUL character or half of a surrogate pair.")
    elif isinstance(value, dict | list | tuple):
        if depth >= MAX_NESTING:
            raise LentigoError(TOO_DEEP)
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check(item, depth + 1)
