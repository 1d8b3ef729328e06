"""A device's parts, and the way of a photo into its outbox."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import UUID, uuid4

from lentigo_edge.identity import Identity
from lentigo_edge.outbox import entries, replies, retention
from lentigo_edge.outbox.database import FILE_NAME, Outbox
from lentigo_edge.outbox.entries import Entry
from lentigo_edge.settings import Settings
from lentigo_edge.updates import shelf
from lentigo_shared.bundle import Bundle
from lentigo_shared.clinical import History, Side, Site
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Capture
from lentigo_shared.patients import clean_patient_id

if TYPE_CHECKING:
    from lentigo_edge.vision.examiner import Examiner

VISIT_SECONDS = 12 * 3600


@dataclass(frozen=True, kw_only=True)
class Intake:
    """What the nurse records with a photo."""

    patient: str
    lesion: UUID | None = None
    """None starts a new lesion. One that the device knows keeps its site and side."""
    site: Site = Site.NOT_RECORDED
    side: Side | None = None
    history: History = field(default_factory=History)
    consent: bool = False


@dataclass
class Device:
    home: Path
    settings: Settings
    identity: Identity
    outbox: Outbox
    clock: Callable[[], float] = time.time
    stirred: threading.Event = field(default_factory=threading.Event)
    """Set when the uplink has something new to do."""
    update_fault: str | None = None
    _loaded: "tuple[Bundle, Examiner] | None" = None

    @classmethod
    def open(cls, home: Path) -> "Device":
        home = home.expanduser()
        return cls(home, Settings.load(home), Identity.load(home), Outbox(home / FILE_NAME))

    @cached_property
    def bundle(self) -> Bundle:
        """An update replaces it, and the examiner follows."""
        return next(shelf.bundles(self.home))

    @property
    def examiner(self) -> "Examiner":
        from lentigo_edge.vision.examiner import Examiner

        bundle, loaded = self.bundle, self._loaded
        if loaded is None or loaded[0] is not bundle:
            self._loaded = loaded = bundle, Examiner(bundle, threads=self.settings.threads)
        return loaded[1]

    def capture(self, photo: bytes, intake: Intake) -> Entry:
        """Examine a photo and keep it. When this returns, the capture survives a power cut."""
        from lentigo_edge.vision.photo import review_picture

        examination = self.examiner.examine(photo, field_width_mm=self.settings.field_width_mm)
        return self.keep(examination.findings, review_picture(photo), intake)

    def keep(self, findings: Findings, picture: bytes, intake: Intake) -> Entry:
        """The second half of `capture`, for a photo that is already examined."""
        patient = clean_patient_id(intake.patient)
        clinic, capture_id, taken_at = self.identity.clinic, uuid4(), max(self.clock(), 0)
        with self.outbox.write() as db:
            retention.check_room(db, self.home)
            heard_at = replies.cursor(db, self.identity.device).heard_at
            earlier = (entry.capture for entry in entries.of_patient(db, clinic, patient))
            last = next((other for other in earlier if other.lesion == intake.lesion), None)
            capture = Capture(
                id=capture_id,
                # Tied to the cloud's time, so that it keeps rising even in a replaced outbox.
                sequence=max(entries.last_sequence(db) + 1, int((heard_at or 0) * 1000)),
                patient=patient,
                lesion=intake.lesion or uuid4(),
                visit=last.visit if last and _is_retake(last, taken_at, heard_at) else capture_id,
                taken_at=taken_at,
                findings=findings,
                site=last.site if last else intake.site,
                side=last.side if last else intake.side,
                history=intake.history,
                dermatoscope=self.settings.dermatoscope,
                consent=intake.consent,
                heard_at=heard_at,
            )
            entries.add(db, clinic, capture, picture)
            entry = entries.find(db, clinic, capture_id)
        self.stirred.set()
        return entry

    def entry(self, capture_id: UUID) -> Entry:
        with self.outbox.read() as db:
            return entries.find(db, self.identity.clinic, capture_id)

    def withdraw(self, capture_id: UUID) -> None:
        with self.outbox.write() as db:
            entries.withdraw(db, self.identity.clinic, capture_id)
        self.outbox.purge()
        self.stirred.set()


def _is_retake(last: Capture, taken_at: float, heard_at: float | None) -> bool:
    """Whether the lesion's last photo is of the same visit. In doubt it is, to be safe."""
    if abs(taken_at - last.taken_at) < VISIT_SECONDS:
        return True
    # The clock may have been set in between. The cloud's times tell, if it has answered since.
    return bool(heard_at and last.heard_at and 0 < heard_at - last.heard_at < VISIT_SECONDS)
