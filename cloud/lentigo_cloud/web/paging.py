"""Keyset paging: a cursor holds the last row's place, so a deep page costs what the first does."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

import msgspec
from fastapi import Depends, Query, Request

from lentigo_shared.errors import LentigoError

MAX_LIMIT = 500

T = TypeVar("T")
Row = Annotated[int, msgspec.Meta(ge=0, le=2**53)]
Key = Annotated[str, msgspec.Meta(pattern=r"^[^\x00]*\Z")]
Limit = Annotated[int, Query(ge=1, le=MAX_LIMIT, description="The most items in one answer.")]


@dataclass(frozen=True)
class Pager:
    request: Request
    cursor: str
    limit: int

    @property
    def one_more(self) -> int:
        """How many rows to fetch: the extra one shows that there is a next page."""
        return self.limit + 1

    def after(self, shape: Any) -> Any:
        """The place in the cursor, as a value of that type, or None on the first page."""
        if not self.cursor:
            return None
        try:
            return msgspec.json.decode(base64.urlsafe_b64decode(self.cursor + "=="), type=shape)
        except (ValueError, msgspec.DecodeError, RecursionError):
            raise LentigoError("after: this is not a cursor of this list.") from None

    def cut(self, rows: Sequence[T], place: Callable[[T], object]) -> tuple[list[T], str | None]:
        """The page's rows, and the address of the next page."""
        page = list(rows[: self.limit])
        if len(rows) <= self.limit:
            return page, None
        return page, address_after(self.request, write_place(place(page[-1])))


def write_place(place: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("=")


def address_after(request: Request, cursor: str) -> str:
    """Without scheme or host, which a proxy hides from us. The raw path keeps an id's escapes."""
    query = dict(request.query_params) | {"after": cursor}
    return f"{request.scope['raw_path'].decode('latin-1').partition('?')[0]}?{urlencode(query)}"


async def _pager(
    request: Request,
    after: Annotated[str, Query(max_length=1000, description="Taken from `next`.")] = "",
    limit: Limit = 50,
) -> Pager:
    return Pager(request, after, limit)


Paging = Annotated[Pager, Depends(_pager)]
