"""All that is held about one patient, in a form that can be handed to them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.captures import IN_FULL
from lentigo_cloud.cases.dossier import outline_of, pictures_of
from lentigo_cloud.store.database import Database
from lentigo_cloud.store.tables import records, reviews
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Patient, Picture
from lentigo_cloud.web.api.shapes import Histology, Result, Review
from lentigo_shared.diagnoses import DIAGNOSES

Row = TypeVar("Row", records.Result, reviews.Review, reviews.Histology, reviews.Correction)


def patient_files(
    database: Database, session: Session, patient: Patient
) -> Iterator[tuple[str, bytes]]:
    """The record is read now. Each picture is read when its turn comes, after `session` ends."""
    query = IN_FULL.where(Capture.patient_id == patient.id).order_by(Capture.seen_at, Capture.id)
    captures = session.scalars(query).all()
    # A withdrawn photo may show someone else.
    stored = pictures_of(session, [capture for capture in captures if not capture.withdrawn_at])
    names = {each.id: f"pictures/{each.uid}.jpg" for each in captures if each.id in stored}
    answers = _by_capture(session, patient, records.Result)
    signed = _by_capture(session, patient, reviews.Review)
    reports = _by_capture(session, patient, reviews.Histology)
    corrections = _by_capture(session, patient, reviews.Correction)
    record = {
        "patient_id": patient.identifier,
        "clinic": session.get_one(Clinic, patient.clinic_id).name,
        "exported_at": now(),
        "captures": [
            dict(Result.of(capture).model_dump(), **_taken(capture))
            | {
                "picture": names.get(capture.id),
                "results": [_answer(row) for row in answers[capture.id]],
                "reviews": [dict(Review.model_validate(row)) for row in signed[capture.id]],
                "histology_reports": [
                    dict(Histology.model_validate(row)) for row in reports[capture.id]
                ],
                "corrections": [_correction(row) for row in corrections[capture.id]],
            }
            for capture in captures
        ],
    }

    def files() -> Iterator[tuple[str, bytes]]:
        yield "record.json", msgspec.json.format(msgspec.json.encode(record))
        for capture_id, name in names.items():
            if jpeg := read_jpeg(database, capture_id):
                yield name, jpeg

    return files()


def read_jpeg(database: Database, capture_id: int) -> bytes | None:
    """In a transaction of its own, which a slow download cannot hold open. None once erased."""
    with database.read() as session:
        return session.scalar(select(Picture.jpeg).where(Picture.capture_id == capture_id))


def _by_capture(session: Session, patient: Patient, table: type[Row]) -> dict[int, list[Row]]:
    query = select(table).join(Capture, Capture.id == table.capture_id).order_by(table.id)
    rows = defaultdict(list)
    for row in session.scalars(query.where(Capture.patient_id == patient.id)):
        rows[row.capture_id].append(row)
    return rows


def _taken(capture: Capture) -> dict[str, Any]:
    findings = capture.findings
    return {
        "history": msgspec.structs.asdict(capture.history),
        "dermatoscope": capture.dermatoscope,
        "consent": capture.consent,
        "measures": findings.measures,
        "outline": [(round(x, 4), round(y, 4)) for x, y in outline_of(capture)],
        "features": {
            "extractor": findings.extractor,
            "int8": findings.features,
            "scale": findings.scale,
        },
    }


def _answer(result: records.Result) -> dict[str, Any]:
    shares = result.probabilities
    return {
        "model_version": result.model,
        "scored_at": result.scored_at,
        "model_triage": result.triage,
        "label": result.label,
        "probabilities": shares and dict(zip(DIAGNOSES, shares, strict=True)),
        "reason": result.refusal,
    }


def _correction(row: reviews.Correction) -> dict[str, Any]:
    """Without its reason and the patient that it came from, which name someone else."""
    return {"withdrawal": row.withdrawal, "signed_by": row.signed_by, "signed_at": row.signed_at}
