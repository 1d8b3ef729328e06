"""The nurses' ledgers, against the database and what the devices were told."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import isclose
from typing import Any

from sqlalchemy import func, select

from lentigo_cloud.home import Home
from lentigo_cloud.model import Classifier
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Lesion, Patient, Picture, Result
from lentigo_edge.identity import Identity
from lentigo_lab.drill.agent import Station
from lentigo_lab.drill.nurse import Line, Nurse
from lentigo_lab.drill.report import LOSSES
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Assessment
from lentigo_shared.messages import Outcome

_RESULTS = select(func.count()).where(Result.capture_id == Capture.id).correlate(Capture)
_STORED = (
    select(Capture.uid, Capture.device_id, Capture.findings, Capture.history, Capture.triage)
    .add_columns(Capture.withdrawn_at, Result.probabilities, Picture.jpeg)
    .add_columns(Clinic.uid.label("clinic"), Lesion.uid.label("lesion"), Patient.identifier)
    .add_columns(_RESULTS.scalar_subquery().label("results"))
    .add_columns(
        ((Patient.clinic_id == Clinic.id) & (Lesion.patient_id == Patient.id)).label("consistent")
    )
    .join(Clinic, Clinic.id == Capture.clinic_id)
    .join(Patient, Patient.id == Capture.patient_id)
    .join(Lesion, Lesion.id == Capture.lesion_id)
    .outerjoin(Result, Result.id == Capture.result_id)
    .outerjoin(Picture, Picture.capture_id == Capture.id)
)


def audit(home: Home, nurses: Sequence[Nurse]) -> dict[str, int]:
    """How many captures have each kind of loss."""
    copies = defaultdict(list)
    with home.database.read() as session:
        for row in session.execute(_STORED):
            copies[row.findings.features].append(row)
    counts, classifier = Counter[str](), Classifier(Bundle.open())
    for nurse in filter(lambda nurse: nurse.ledger, nurses):
        told = nurse.agent.call(Station.outcomes)
        answers = classifier.assess([line.findings for line in nurse.ledger])
        for line, answer in zip(nurse.ledger, answers, strict=True):
            rows = copies.pop(line.findings.features, [])
            if rows:
                outcome = told.get(rows[0].uid)
                counts.update(_losses(line, nurse.agent.identity, answer, rows, outcome))
            elif line.id:
                counts["lost"] += 1
    # What is left was made by nobody: a damaged message got in.
    counts["misfiled"] += sum(map(len, copies.values()))
    return {name: counts[name] for name in LOSSES}


def _losses(
    line: Line, device: Identity, answer: Assessment, rows: Sequence[Any], outcome: Outcome | None
) -> Iterator[str]:
    row, intake = rows[0], line.intake
    withdrawn = row.withdrawn_at is not None
    # A withdrawal calls off the picture.
    if not withdrawn if line.withdrawn else intake.consent and row.jpeg is None:
        yield "lost"
    if len(rows) > 1 or row.results > 1:
        yield "duplicated"
    as_made = (
        row.consistent
        and line.id in (None, row.uid)
        and (row.device_id, row.clinic) == (device.device, device.clinic)
        and (row.identifier, row.lesion) == (intake.patient, intake.lesion)
        and (row.findings, row.history) == (line.findings, intake.history)
        and row.jpeg in (None, line.picture)
        and withdrawn <= line.withdrawn
        and (row.triage is None or _agree(row.probabilities, answer.probabilities))
    )
    if not as_made:
        yield "misfiled"
    if row.triage is None:
        yield "unscored"
    elif not (
        outcome
        and outcome.assessment
        and outcome.assessment.triage == row.triage
        and outcome.assessment.probabilities == row.probabilities
    ):
        yield "undelivered"


def _agree(stored: Sequence[float] | None, expected: Sequence[float] | None) -> bool:
    if stored is None or expected is None:
        return stored == expected
    # In float32 the last decimals depend on the batch. Two captures differ by far more.
    return all(isclose(a, b, abs_tol=1e-5) for a, b in zip(stored, expected, strict=True))
