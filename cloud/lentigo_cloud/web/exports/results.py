"""A clinic's results as CSV, in bounded memory and with no long transaction."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from enum import StrEnum
from itertools import starmap
from operator import attrgetter
from uuid import UUID

from sqlalchemy import ColumnElement, func, select

from lentigo_cloud.access.audit import Action, PatientRow, note
from lentigo_cloud.access.audit_search import day_edge
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.cards import CARDS, Card, card
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.scans import BY_PERIOD, in_clinic
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.web.api.shapes import Result
from lentigo_shared.clinical import History
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.findings import Measures
from lentigo_shared.spreadsheet import safe_cell

BATCH = 500

_DECIMALS = 6
_PLAIN = StrEnum | UUID | None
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
    period = []
    if since:
        period.append(Capture.seen_at >= day_edge(since, time.min))
    if until:
        period.append(Capture.seen_at <= day_edge(until, time.max))
    own = in_clinic(database.engine, Capture.clinic_id, caller.clinic_id)
    query = (
        CARDS.add_columns(Capture.findings).where(own, *period).order_by(Capture.id).limit(BATCH)
    )
    if not withdrawn:
        query = query.where(Capture.withdrawn_at.is_(None))
    # Without the byte order mark, Excel misreads every letter beyond ASCII.
    yield _lines([HEADER]).encode("utf-8-sig")
    after, noted = 0, set[int]()
    if period:
        first, last = _span(database, caller.clinic_id, period)
        query, after = query.where(Capture.id <= last), first - 1
    while True:
        with database.read() as session:
            rows = session.execute(query.where(Capture.id > after)).all()
            captures = [(card(row[:-1]), row[-1].measures) for row in rows]
            new = sorted({capture.patient_id for capture, _ in captures} - noted)
            note(session, caller, Action.EXPORT, *map(PatientRow, new))
        if not captures:
            return
        after = captures[-1][0].id
        noted.update(new)
        yield _lines(starmap(_row, captures)).encode()


def _span(database: Database, clinic_id: int, period: list[ColumnElement[bool]]) -> tuple[int, int]:
    """The period's first and last row ids, so that a day's export does not walk all the years."""
    # The sum keeps the planner from looking for each end by walking the ids.
    ids = Capture.id + 0
    query = select(func.min(ids), func.max(ids)).where(
        Capture.clinic_id == clinic_id, BY_PERIOD, *period
    )
    with database.read() as session:
        first, last = session.execute(query).one()
    return first or 0, last or 0


def _row(capture: Card, measures: Measures | None) -> list[object]:
    shares = capture.result and capture.result.probabilities
    return [
        *_cells(Result.of(capture), _OF_RESULT),
        *([round(share, _DECIMALS) for share in shares] if shares else [None] * len(DIAGNOSES)),
        *_cells(capture.history, History.__struct_fields__),
        *_cells(measures, Measures.__struct_fields__),
        *_cells(capture.review, _OF_REVIEW),
        *_cells(capture.histology, _OF_HISTOLOGY),
    ]


def _lines(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _cells(record: object, names: Sequence[str]) -> Iterable[object]:
    return [None] * len(names) if record is None else map(_cell, attrgetter(*names)(record))


def _cell(value: object) -> object:
    if isinstance(value, _PLAIN):
        return value
    match value:
        case str():
            # To a spreadsheet that expects semicolons, a quoted line break starts a new cell.
            return safe_cell(" ".join(value.splitlines()))
        case bool():
            return "yes" if value else "no"
        case float():
            return round(value, _DECIMALS)
        case datetime():
            return value.isoformat(timespec="seconds")
        case tuple():
            return " ".join(value)
    return value
