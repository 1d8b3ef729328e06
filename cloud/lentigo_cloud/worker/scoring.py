"""From stored features to stored results. Running it twice changes nothing."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from msgspec import structs
from sqlalchemy import Executable, bindparam, select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import current_epoch, lock_standings
from lentigo_cloud.cases.standing import Scored, settle
from lentigo_cloud.fleet.models import kept_bundle, scorer, serving
from lentigo_cloud.fleet.outcomes import Post, clinic_outcomes, replies
from lentigo_cloud.home import Home
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.bulk import among, insert_rows, look_up_by_key
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_shared.errors import UnavailableError
from lentigo_shared.findings import Assessment, Findings, Refusal

_CLINICS = select(Capture.clinic_id).where(among(Capture.id, "ids")).distinct()
_RESULTS = select(Result.capture_id, Result.model, Result.id, Result.triage).where(
    among(Result.capture_id, "ids")
)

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
    look_up_by_key(session)
    ids = list(capture_ids)
    epoch, models = current_epoch(session), serving(session)
    post: Post = []
    for clinic_id in sorted(session.scalars(_CLINICS, {"ids": ids})):
        clinic = lock_standings(session, clinic_id)
        before = clinic.last_change
        _score_clinic(home, session, clinic, ids, models)
        if clinic.last_change > before:
            for device, news in clinic_outcomes(session, clinic_id, after=before).items():
                post += [(device, reply) for reply in replies(epoch, news=news)]
    return post


@lru_cache(maxsize=16)
def classifier(home: Home, version: str) -> Classifier:
    return Classifier(kept_bundle(home, version))


def _score_clinic(
    home: Home, session: Session, clinic: Clinic, ids: list[int], models: dict[str, str]
) -> None:
    captures = session.execute(_scorable(*models.items()), {"clinic": clinic.id, "ids": ids}).all()
    found = session.execute(_RESULTS, {"ids": ids})
    results = {(row.capture_id, row.model): Scored(row.id, row.triage) for row in found}

    unscored: dict[str, dict[int, Findings]] = defaultdict(dict)
    for capture_id, model, findings, _, _ in captures:
        if (capture_id, model) not in results:
            unscored[model][capture_id] = findings
    for model, waiting in unscored.items():
        answers = _assess(home, model, list(waiting.values()))
        shared = {"model": model, "scored_at": now()}
        rows = [
            structs.asdict(answer) | shared | {"capture_id": capture_id}
            for capture_id, answer in zip(waiting, answers, strict=True)
        ]
        added = insert_rows(session, Result, rows, "capture_id", "id", "triage").all()
        results |= {(of, model): Scored(row_id, triage) for of, row_id, triage in added}

    scored, lesion_ids = {}, set()
    for capture_id, model, _, lesion_id, current in captures:
        if (result := results[capture_id, model]).result_id != current:
            scored[capture_id] = result
            lesion_ids.add(lesion_id)
    if scored:
        settle(session, clinic, lesion_ids, scored=scored)


@lru_cache(maxsize=4)
def _scorable(*serving: tuple[str, str]) -> Executable:
    """Built once for each set of models: building it takes longer than running it."""
    models = dict(serving)
    return (
        select(Capture.id, scorer(models), Capture.findings, Capture.lesion_id, Capture.result_id)
        # The sum leaves the planner no index but that of the ids.
        .where(among(Capture.id, "ids"), Capture.clinic_id + 0 == bindparam("clinic"))
        .where(Capture.extractor.in_(models))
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
