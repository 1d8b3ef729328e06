import csv
from types import SimpleNamespace
from uuid import uuid4

import pytest

from lentigo_edge.device import Intake
from lentigo_lab.simulator.crew import Failed, Heard, Kept
from lentigo_lab.simulator.shots import Shot, shots_of
from lentigo_lab.simulator.tally import Tally
from lentigo_shared.bundle import Fitted
from lentigo_shared.clinical import Site
from lentigo_shared.diagnoses import Diagnosis, Triage
from lentigo_shared.findings import Assessment
from lentigo_shared.messages import Outcome, Reply

BUNDLE = SimpleNamespace(
    manifest=SimpleNamespace(version="ours", priors=(0.1, 0.65, 0.05, 0.05, 0.05, 0.05, 0.05)),
    fitted=Fitted(images=frozenset({"a"}), lesions=frozenset({"L1"}), split={}),
)
# A naevus as it stands, and a melanoma at equal priors.
CHANCES = (0.3, 0.7, 0, 0, 0, 0, 0)


def heard(capture, at, model="ours"):
    assessment = Assessment(Triage.REVIEW, Diagnosis.NV, CHANCES)
    return Heard(
        Reply(1, 0, outcomes=(Outcome(capture, 1, assessment=assessment, model=model),)), at
    )


def tally_of(*truths, on_error=pytest.fail):
    shots = [Shot(f"={n}", n, Intake(patient="P"), truth) for n, truth in enumerate(truths)]
    return Tally(shots, on_error, started_at=0)


def test_accuracy_leaves_out_fitted_images_and_other_models():
    tally = tally_of(Diagnosis.MEL, Diagnosis.NV, Diagnosis.NV, None, Diagnosis.NV)
    for number, model in enumerate(["ours"] * 4 + ["theirs"]):
        tally.note(Kept(number, capture := uuid4(), 1000 + number, at=1))
        tally.note(heard(capture, at=1 + number, model=model))

    summary = tally.summary(BUNDLE)

    assert (summary.results, summary.accuracy_images) == (5, 3)
    assert (summary.accuracy, summary.balanced_accuracy) == (pytest.approx(2 / 3), 0.5)
    assert (summary.latency_p50_ms, summary.largest_message_bytes) == (2000, 1004)


def test_an_early_or_doubled_answer_counts_once_and_does_not_end_the_run(tmp_path):
    errors, capture = [], uuid4()
    tally = tally_of(None, None, on_error=errors.append)
    for event in (heard(capture, 2), heard(capture, 3), Failed(1, "damaged")):
        tally.note(event)
    assert not tally.complete

    tally.note(Kept(0, capture, 900, at=1))

    assert tally.complete
    assert (tally.summary(BUNDLE).results, errors) == (1, ["1: damaged"])
    tally.write(tmp_path / "sent.csv")
    rows = list(csv.reader((tmp_path / "sent.csv").read_text().splitlines()))
    assert rows[1:] == [["'=0", "P", str(capture)]]


def test_a_lesion_stays_with_one_patient_and_a_fitted_one_has_no_truth(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.jpg").write_bytes(name.encode())
    (tmp_path / "labels.csv").write_text(
        "image_id,lesion_id,dx,age,sex,localization\n"
        "a,L1,nv,40,male,back\nb,L1,nv,40,male,back\n"
        "c,L2,mel,70,female,lower extremity\nd,L2,mel,70,female,lower extremity\n"
    )

    c, d, a, b = shots_of(tmp_path, BUNDLE, split="all", limit=None)

    assert [(s.name, s.truth) for s in (c, d, a, b)] == [
        ("c", "mel"),
        ("d", "mel"),
        ("a", None),
        ("b", None),
    ]
    assert a.intake == b.intake
    assert c.intake == d.intake
    assert a.intake.patient != c.intake.patient
    assert (c.intake.site, c.intake.history.age) == (Site.LEG, 70)
