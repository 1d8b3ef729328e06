"""From stored features to stored results. Running it twice changes nothing."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from msgspec import structs
from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import current_epoch, lock_clinic
from lentigo_cloud.cases.standing import settle
from lentigo_cloud.fleet.models import kept_bundle, scorer, serving
from lentigo_cloud.fleet.outcomes import Post, outcomes, replies
from lentigo_cloud.home import Home
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import Change
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_shared.errors import UnavailableError
from lentigo_shared.findings import Assessment, Findings, Refusal

log = logging.getLogger(__name__)


def score_batch(home: Home, capture_ids: Sequence[int]) -> Post:
    """Score and commit. What cannot be scored is left to the sweep, and holds up nothing else."""
    try:
        with home.database.write() as session:
            return score(home, session, capture_ids)
    except UnavailableError as error:
        log.error("%d captures are left to the sweep. %s", len(capture_ids), error)
        return []
    except Exception:
        if len(capture_ids) <= 1:
            log.exception("Scoring failed for the capture in row %s", capture_ids)
            return []
    middle = len(capture_ids) // 2
    return score_batch(home, capture_ids[:middle]) + score_batch(home, capture_ids[middle:])


def score(home: Home, session: Session, capture_ids: Collection[int]) -> Post:
    """Make the serving model's result the current one of each capture, and tell their devices."""
    clinic_ids = select(Capture.clinic_id).where(Capture.id.in_(capture_ids)).distinct()
    epoch, models = current_epoch(session), serving(session)
    post: Post = []
    for clinic_id in sorted(session.scalars(clinic_ids)):
        clinic = lock_clinic(session, clinic_id)
        before = clinic.last_change
        _score_clinic(home, session, clinic, capture_ids, models)
        if clinic.last_change > before:
            changed = outcomes(session, Change.clinic_id == clinic_id, Change.number > before)
            for device, news in changed.items():
                post += [(device, reply) for reply in replies(epoch, news=news)]
    return post


@lru_cache(maxsize=16)
def classifier(home: Home, version: str) -> Classifier:
    return Classifier(kept_bundle(home, version))


def _score_clinic(
    home: Home, session: Session, clinic: Clinic, ids: Collection[int], models: dict[str, str]
) -> None:
    captures = session.execute(
        select(Capture.id, Capture.lesion_id, Capture.result_id, Capture.findings)
        .add_columns(scorer(models).label("model"))
        .where(Capture.id.in_(ids), Capture.clinic_id == clinic.id, Capture.extractor.in_(models))
    ).all()
    columns = Result.capture_id, Result.model, Result.id
    found = session.execute(select(*columns).where(Result.capture_id.in_(ids))).all()
    results = {(capture_id, model): result_id for capture_id, model, result_id in found}
    wanted = {row.id: (row.id, row.model) for row in captures}

    unscored: dict[str, dict[int, Findings]] = defaultdict(dict)
    for row in captures:
        if wanted[row.id] not in results:
            unscored[row.model][row.id] = row.findings
    for model, findings in unscored.items():
        answers = _assess(home, model, list(findings.values()))
        shared = {"model": model, "scored_at": now()}
        rows = [
            structs.asdict(answer) | shared | {"capture_id": capture_id}
            for capture_id, answer in zip(findings, answers, strict=True)
        ]
        adding = insert(Result).returning(*columns).execution_options(render_nulls=True)
        results |= {(row.capture_id, row.model): row.id for row in session.execute(adding, rows)}

    if changed := [row for row in captures if row.result_id != results[wanted[row.id]]]:
        current = [{"id": row.id, "result_id": results[wanted[row.id]]} for row in changed]
        session.execute(update(Capture), current)
        settle(
            session, clinic, {row.lesion_id for row in changed}, scored={row.id for row in changed}
        )


def _assess(home: Home, model: str, findings: Sequence[Findings]) -> list[Assessment]:
    # Ingest cannot count the features of an extractor that it does not know yet. A capture with
    # the wrong number is answered like a photo without a lesion, so that it fails no batch.
    count = kept_bundle(home, model).manifest.feature_count
    usable = [
        each if len(each.features) == count or each.refusal else _refused(each) for each in findings
    ]
    return classifier(home, model).assess(usable)


def _refused(findings: Findings) -> Findings:
    return Findings(findings.extractor, refusal=Refusal.NO_LESION)
