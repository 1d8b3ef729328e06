"""Scoring stored features again. It only adds results, and can be cut off and run again."""

import time
from dataclasses import dataclass

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from lentigo_cloud.fleet.models import scorer, serving
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.records import Capture, Lane, Result
from lentigo_cloud.worker.scoring import classifier, score
from lentigo_shared.diagnoses import Triage

BATCH = 200


@dataclass
class Rescored:
    """Counts of captures. Triage is the one that people see, with the safety rules applied."""

    rescored: int = 0
    rose: int = 0
    fell: int = 0
    returned: int = 0
    """Of those that rose, the reviewed ones that are on the worklist again."""


def rescore(home: Home, *which: ColumnElement[bool], dry_run: bool = False) -> Rescored:
    """Give the chosen captures the result of the model that would score them today.

    Devices hear of it at their next sync.
    """
    tally, after = Rescored(), 0
    while ids := _next_stale(home, after, *which):
        started = time.monotonic()
        with home.database.write() as session:
            before = _standings(session, ids)
            score(home, session, ids)
            for row, (triage, returned) in _standings(session, ids).items():
                rise = before[row][0].rank - triage.rank
                tally.rescored += 1
                tally.rose += rise > 0
                tally.fell += rise < 0
                tally.returned += rise > 0 and returned
            if dry_run:
                session.rollback()
        after = ids[-1]
        # SQLite has no queue for its write lock: without a gap, ingest would never get it.
        time.sleep(time.monotonic() - started)
    return tally


def _next_stale(home: Home, after: int, *which: ColumnElement[bool]) -> list[int]:
    with home.database.read() as session:
        model = scorer(serving(session))
        query = (
            select(Capture.id, model)
            .join(Result, Result.id == Capture.result_id)
            .where(Capture.id > after, Capture.withdrawn_at.is_(None), *which)
            .where(Result.model != model)
        )
        stale = dict(session.execute(query.order_by(Capture.id).limit(BATCH)).all())
    # Scoring passes over a model that it cannot load, and the operator must hear of that.
    for version in set(stale.values()):
        classifier(home, version)
    return list(stale)


def _standings(session: Session, ids: list[int]) -> dict[int, tuple[Triage, bool]]:
    """Each capture's triage, and whether it waits for a second review."""
    query = select(Capture.id, Capture.triage, Capture.review_id, Capture.lane)
    return {
        row: (triage, review is not None and lane == Lane[triage.name])
        for row, triage, review, lane in session.execute(query.where(Capture.id.in_(ids)))
        if triage
    }
