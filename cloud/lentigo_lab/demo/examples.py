"""What the demo replays when it is given no data: drawn lesions, and findings of real ones.

`examples.msgpack` holds what the shipped extractor finds in 100 test images of HAM10000 (Tschandl,
Rosendahl and Kittler 2018; ViDIR Group, Medical University of Vienna; CC BY-NC 4.0), and no
pictures. After a change of extractor, write it anew: `python -m lentigo_lab.demo.examples DATA`.
"""

import random
import sys
from pathlib import Path
from uuid import uuid4

from msgspec import msgpack

from lentigo_edge.device import Intake
from lentigo_lab.simulator.shots import Shot, run_tag, shots_of
from lentigo_shared.bundle import Bundle
from lentigo_shared.clinical import History, Sex, Side, Site
from lentigo_shared.findings import Findings

FILE = Path(__file__).with_name("examples.msgpack")
SHIPPED = 100
DRAWN = 25

_SITES = (Site.BACK, Site.BACK, Site.CHEST, Site.ABDOMEN, Site.ARM, Site.LEG, Site.FACE, Site.NECK)


def example_shots(limit: int | None) -> list[Shot]:
    """Drawn lesions come first: they have pictures, and the worklist puts the oldest on top."""
    tag, total = run_tag(), limit or SHIPPED + DRAWN
    real = [
        Shot(image, findings, Intake(patient=f"HAM10000-{tag}-{image.removeprefix('ISIC_')}"))
        for image, findings in shipped().items()
    ][: total * SHIPPED // (SHIPPED + DRAWN)]
    return [_drawn(seed, tag) for seed in range(total - len(real))] + real


def shipped() -> dict[str, Findings]:
    return msgpack.decode(FILE.read_bytes(), type=dict[str, Findings])


def _drawn(seed: int, tag: str) -> Shot:
    patient = seed * 2 // 3
    person, rng = random.Random(patient), random.Random(-1 - seed)
    history = History(
        age=person.randrange(16, 88),
        sex=person.choice((Sex.FEMALE, Sex.MALE)),
        earlier_skin_cancer=person.random() < 0.1,
        changing=rng.random() < 0.2,
        bleeding=rng.random() < 0.08,
        itching=rng.random() < 0.2,
    )
    intake = Intake(
        patient=f"SYNTHETIC-{tag}-{patient + 1:02}",
        lesion=uuid4(),
        site=rng.choice(_SITES),
        side=rng.choice((Side.LEFT, Side.RIGHT)),
        history=history,
        consent=True,
    )
    return Shot(f"synthetic-{seed}", seed, intake)


def _write(data: Path) -> None:
    from lentigo_edge.vision.examiner import Examiner

    bundle = Bundle.open()
    examiner = Examiner(bundle)
    lesions = {s.intake.lesion: s for s in shots_of(data, bundle, split="test", limit=None)}
    found = {
        shot.name: examiner.examine(shot.source.read_bytes()).findings
        for shot in list(lesions.values())[:SHIPPED]
        if isinstance(shot.source, Path)
    }
    FILE.write_bytes(msgpack.encode(found))


if __name__ == "__main__":
    _write(Path(sys.argv[1]))
