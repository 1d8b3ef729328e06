"""A clinic's results as CSV, in bounded memory and with no long transaction."""

import csv
import io
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time

from msgspec import structs

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.audit_search import day_edge
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.captures import IN_FULL
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.scans import in_clinic
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.web.api.shapes import Result
from lentigo_shared.clinical import History
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.findings import Measures
from lentigo_shared.spreadsheet import safe_cell

BATCH = 500

_OF_RESULT = (
    *("id", "patient_id", "lesion_id", "visit_id", "site", "side", "seen_at", "device_id"),
    *("status", "triage", "rules", "model_triage", "label", "reason", "model_version"),
)
_OF_REVIEW = ("diagnosis", "decision", "due_on", "signed_by", "signed_at", "note")
_OF_HISTOLOGY = ("diagnosis", "malignant", "reported_on", "note")
HEADER = [
    *_OF_RESULT,
    *(f"p_{diagnosis}" for diagnosis in DIAGNOSES),
    *History.__struct_fields__,
    *Measures.__struct_fields__,
    *(f"review_{name}" for name in _OF_REVIEW),
    *(f"histology_{name}" for name in _OF_HISTOLOGY),
]


def results_csv(
    database: Database, caller: Caller, *, since: date | None, until: date | None, withdrawn: bool
) -> Iterator[bytes]:
    """One row for each capture, in order of arrival."""
    own = in_clinic(database.engine, Capture.clinic_id, caller.clinic_id)
    query = IN_FULL.where(own).order_by(Capture.id).limit(BATCH)
    if since:
        query = query.where(Capture.seen_at >= day_edge(since, time.min))
    if until:
        query = query.where(Capture.seen_at <= day_edge(until, time.max))
    if not withdrawn:
        query = query.where(Capture.withdrawn_at.is_(None))
    # Without the byte order mark, Excel misreads every letter beyond ASCII.
    yield _lines([HEADER]).encode("utf-8-sig")
    last, noted = 0, set[int]()
    while True:
        with database.read() as session:
            captures = session.scalars(query.where(Capture.id > last)).all()
            new = {
                each.patient_id: each.patient for each in captures if each.patient_id not in noted
            }
            note(session, caller, Action.EXPORT, *new.values())
        if not captures:
            return
        last = captures[-1].id
        noted.update(new)
        yield _lines(map(_row, captures)).encode()


def _row(capture: Capture) -> list[object]:
    result, shares = Result.of(capture), capture.result and capture.result.probabilities
    return [
        *(getattr(result, name) for name in _OF_RESULT),
        *(shares or [None] * len(DIAGNOSES)),
        *structs.astuple(capture.history),
        *(getattr(capture.findings.measures, name, None) for name in Measures.__struct_fields__),
        *(getattr(capture.review, name, None) for name in _OF_REVIEW),
        *(getattr(capture.histology, name, None) for name in _OF_HISTOLOGY),
    ]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    match value:
        case str():
            # To a spreadsheet that expects semicolons, a quoted line break starts a new cell.
            return safe_cell(" ".join(value.splitlines()))
        case bool():
            return "yes" if value else "no"
        case float():
            return round(value, 6)
        case datetime():
            return value.isoformat(timespec="seconds")
        case tuple():
            return " ".join(value)
    return value
