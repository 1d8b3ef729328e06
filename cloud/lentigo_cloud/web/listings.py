"""The lists that both the API and the pages show, paged and audited."""

from datetime import tzinfo
from typing import Annotated, NamedTuple

from fastapi import Depends, Query
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases import directory, worklist
from lentigo_cloud.cases.cards import Card
from lentigo_cloud.cases.figures import Figures, clinic_figures
from lentigo_cloud.cases.unscored import late_captures
from lentigo_cloud.cases.worklist import Filter, Place, View
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Patient
from lentigo_cloud.web.paging import Key, Pager, Row
from lentigo_shared.clinical import Site
from lentigo_shared.messages import Clock

Search = Annotated[str, Query(max_length=200, description="The start of a patient id.")]
Days = Annotated[int, Query(ge=1, le=366, description="The period, which ends today.")]


async def _filter(
    view: View = View.ALL,
    device: Annotated[str, Query(max_length=200, description="A device's id.")] = "",
    q: Search = "",
) -> Filter:
    return Filter(view, device, q.strip())


Filtering = Annotated[Filter, Depends(_filter)]


class Cases(NamedTuple):
    items: list[Card]
    next: str | None
    search_too_wide: bool


def cases(session: Session, caller: Caller, wanted: Filter, pager: Pager) -> Cases:
    rows = worklist.list_cases(
        session, caller.clinic_id, wanted, after=pager.after(Place), limit=pager.one_more
    )
    items, address = pager.cut(rows, worklist.place_of)
    note(session, caller, Action.LIST, *items)
    return Cases(items, address, worklist.is_too_wide(session, caller.clinic_id, wanted.search))


def unscored(session: Session, caller: Caller, pager: Pager) -> tuple[list[Capture], str | None]:
    after = pager.after(tuple[Clock, Row])
    rows = late_captures(session, caller.clinic_id, after=after, limit=pager.one_more)
    items, address = pager.cut(rows, lambda capture: (capture.received_at.timestamp(), capture.id))
    note(session, caller, Action.LIST, *items)
    return items, address


def patients(
    session: Session, caller: Caller, search: str, pager: Pager
) -> tuple[list[directory.Summary], str | None]:
    rows = directory.list_patients(
        session, caller.clinic_id, search=search, after=pager.after(Key), limit=pager.one_more
    )
    items, address = pager.cut(rows, lambda summary: summary.patient.key)
    note(session, caller, Action.LIST, *(summary.patient for summary in items))
    return items, address


def lesions(
    session: Session, caller: Caller, patient: Patient, pager: Pager
) -> tuple[list[directory.Timeline], str | None]:
    after = pager.after(tuple[Site, Row])
    rows = directory.list_lesions(session, patient, after=after, limit=pager.one_more)
    note(session, caller, Action.READ, patient)
    return pager.cut(rows, lambda timeline: (timeline.lesion.site, timeline.lesion.id))


def figures(session: Session, caller: Caller, *, days: int, zone: tzinfo) -> Figures:
    note(session, caller, Action.READ, session.get_one(Clinic, caller.clinic_id))
    return clinic_figures(session, caller.clinic_id, days=days, zone=zone)
