"""Whoever makes the captures at one device, and keeps a ledger of those that it accepted."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from uuid import UUID

from msgspec import structs

from lentigo_edge.device import Intake
from lentigo_edge.vision.examiner import Examiner
from lentigo_edge.vision.photo import review_picture
from lentigo_lab.drill.agent import Station
from lentigo_lab.drill.fleet import Agent, KilledError
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.bundle import Bundle
from lentigo_shared.clinical import History
from lentigo_shared.findings import Findings

PATIENTS = 2000
"""Both clinics use the same ids."""
WITH_PICTURE = 0.03
WITHDRAWN = 0.03
RETAKEN = 0.1

Photo = tuple[Findings, bytes]


def examined_photos() -> list[Photo]:
    """The drill tries delivery, so it runs the extractor a few times and not for every capture."""
    examiner = Examiner(Bundle.open())
    photos = map(synthetic_photo, range(3))
    return [(examiner.examine(photo).findings, review_picture(photo)) for photo in photos]


@dataclass
class Line:
    """One capture in the ledger."""

    findings: Findings
    """No two captures have the same features, so a copy is known under any id."""
    picture: bytes
    intake: Intake
    id: UUID | None = None
    """None if the agent was killed before it accepted the capture. It may still arrive, once."""
    withdrawn: bool = False


class Nurse:
    def __init__(self, agent: Agent, photos: Sequence[Photo], random: Random) -> None:
        self.agent = agent
        self.ledger: list[Line] = []
        self._photos, self._random = photos, random

    def capture(self) -> None:
        """Go on until the device has accepted one more."""
        while (line := self._try()).id is None:
            pass
        if self._random.random() < WITHDRAWN:
            # Often the one just made, whose withdrawal can then overtake it.
            line = self._random.choice([line, self._random.choice(self.ledger)])
            if line.id:
                self.agent.call(Station.withdraw, line.id)
                line.withdrawn = True

    def _try(self) -> Line:
        random = self._random
        (findings, picture), mark = random.choice(self._photos), random.randbytes(8)
        findings = structs.replace(
            findings,
            features=mark + findings.features[len(mark) :],
            scale=findings.scale * random.uniform(0.5, 1.5),
        )
        patient, lesion = f"P-{random.randrange(PATIENTS):04}", UUID(bytes=random.randbytes(16))
        intake = Intake(patient=patient, lesion=lesion)
        if self.ledger and random.random() < RETAKEN:
            intake = self.ledger[-1].intake
        intake = Intake(
            patient=intake.patient,
            lesion=intake.lesion,
            history=History(age=random.randint(10, 95)),
            consent=random.random() < WITH_PICTURE,
        )
        # Bytes after a JPEG's end change nothing in the picture.
        line = Line(findings, picture + mark if intake.consent else b"", intake)
        self.ledger.append(line)
        with suppress(KilledError):
            line.id = self.agent.call_once(Station.keep, findings, line.picture, intake)
        return line
