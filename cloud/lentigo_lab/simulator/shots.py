"""What the simulated nurses photograph, and the patients that are invented for it."""

import random
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from uuid import uuid4

from lentigo_edge.device import Intake
from lentigo_lab.data import Sample, read_dataset, unseen
from lentigo_lab.data.files import group
from lentigo_shared.bundle import Bundle
from lentigo_shared.clinical import History, Sex, Site
from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Findings

_SITES = {site.words.lower(): site for site in Site} | {
    "lower extremity": Site.LEG,
    "upper extremity": Site.ARM,
    "genital": Site.GENITAL_SKIN,
}


@dataclass(frozen=True)
class Shot:
    name: str
    source: Path | int | Findings
    """A photo, the seed of a synthetic one, or what was found in a photo that is not at hand."""
    intake: Intake
    truth: Diagnosis | None = None
    """Only for a photo that the model was not fitted on."""


def shots_of(folder: Path, bundle: Bundle, *, split: str, limit: int | None) -> list[Shot]:
    """A seeded shuffle by lesion, with photos that are new to the model first."""
    samples = [sample for sample in read_dataset(folder) if split in ("all", sample.split)]
    if not samples:
        raise LentigoError(f"{folder} has no photos in the {split} split")
    new = set(unseen(samples, bundle))
    lesions = list(group(samples, lambda sample: sample.lesion).values())
    random.Random(0).shuffle(lesions)
    lesions.sort(key=lambda views: views[0] not in new)
    shots = [
        Shot(view.image, view.path, intake, view.label if view in new else None)
        for views, intake in zip(lesions, _intakes([views[0] for views in lesions]), strict=True)
        for view in views
    ]
    return shots[:limit]


def run_tag() -> str:
    """Part of each invented id, so that two runs never share a patient."""
    return secrets.token_hex(2).upper()


def _intakes(lesions: Sequence[Sample]) -> list[Intake]:
    """Lesions that agree in age and sex are sometimes given to one patient."""
    tag, numbers, rng = run_tag(), count(1), random.Random(0)
    patients: dict[History, str] = {}
    intakes = []
    for lesion in lesions:
        history = History(age=lesion.age, sex=Sex(lesion.sex) if lesion.sex else None)
        if history not in patients or rng.random() < 0.7:
            patients[history] = f"SIM-{tag}-{next(numbers):05}"
        site = _SITES.get(lesion.site or "", Site.NOT_RECORDED)
        intakes.append(
            Intake(
                patient=patients[history], lesion=uuid4(), site=site, history=history, consent=True
            )
        )
    return intakes
