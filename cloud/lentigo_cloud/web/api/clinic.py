"""The clinic as a whole: its worklist, its figures and its changes."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases.feed import Position, changes_after, read_cursor, write_cursor
from lentigo_cloud.cases.figures import Figures
from lentigo_cloud.cases.worklist import View, count_cases, place_of
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.web import listings
from lentigo_cloud.web.api.shapes import Listing, Result, Shape
from lentigo_cloud.web.guards import Reader, Reading
from lentigo_cloud.web.pages.zones import asked_zone
from lentigo_cloud.web.paging import Limit, Paging, address_after

router = APIRouter(prefix="/api/v1", tags=["Clinic"])


class Waiting(Result):
    lane: str
    """`urgent`, `follow_up`, `review`, `cannot_assess` or `low_risk`."""
    listed_at: datetime
    """When the wait began. For a follow-up, the start of its due date in UTC."""


class Worklist(Listing[Waiting], Shape):
    search_too_wide: bool
    """Over 200 patients' ids start with `q`, and only the first 200 were searched."""


class Change(Shape):
    cursor: str
    kind: ChangeKind
    capture_id: UUID
    at: datetime


class Changes(Listing[Change], Shape):
    cursor: str
    """Keep it, and send it as `after` next time."""
    restarted: bool
    """A backup was restored since `after`, so the feed starts again: read each capture anew."""


@router.get("/worklist")
def read_worklist(
    caller: Reader, session: Reading, wanted: listings.Filtering, pager: Paging
) -> Worklist:
    """What waits for a clinician, one photo for each visit: urgent and overdue first."""
    cases = listings.cases(session, caller, wanted, pager)
    items = [
        Waiting.of(case, lane=place_of(case).lane.name.lower(), listed_at=case.listed_at)
        for case in cases.items
    ]
    return Worklist(items=items, next=cases.next, search_too_wide=cases.search_too_wide)


@router.get("/worklist/unscored")
def list_unscored(caller: Reader, session: Reading, pager: Paging) -> Listing[Result]:
    """Captures with no result two minutes after they arrived, the longest wait first."""
    captures, address = listings.unscored(session, caller, pager)
    return Listing[Result](items=[Result.of(capture) for capture in captures], next=address)


@router.get("/worklist/counts")
def count_worklist(caller: Reader, session: Reading, device: str = "") -> dict[View, int]:
    """How many cases each view of the worklist holds. A count stops at 1,000."""
    return count_cases(session, caller.clinic_id, device=device)


@router.get("/clinic")
def read_figures(
    caller: Reader, session: Reading, days: listings.Days = 30, zone: str = "UTC"
) -> Figures:
    """Volume, time to review, and the model against reviews and histology. Days are in `zone`."""
    return listings.figures(session, caller, days=days, zone=asked_zone(zone))


@router.get("/changes")
def list_changes(
    request: Request,
    caller: Reader,
    session: Reading,
    after: Annotated[str, Query(description="A `cursor`, or 0 for the beginning.")] = "0",
    limit: Limit = 100,
) -> Changes:
    """Every change to a capture, in order and with none skipped. Read the capture for its state."""
    stretch = changes_after(session, caller.clinic_id, read_cursor(after), limit)
    note(session, caller, Action.LIST, session.get_one(Clinic, caller.clinic_id))
    items = [
        Change(
            cursor=write_cursor(Position(stretch.end.epoch, change.number)),
            kind=change.kind,
            capture_id=change.capture_uid,
            at=change.at,
        )
        for change in stretch.changes
    ]
    cursor = write_cursor(stretch.end)
    address = address_after(request, cursor) if stretch.more else None
    return Changes(items=items, next=address, cursor=cursor, restarted=stretch.restarted)
