"""What a replay sent, and what came back to its devices."""

import csv
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from uuid import UUID

import numpy as np
from msgspec import Struct

from lentigo_cloud.model.triage import at_equal_priors
from lentigo_lab.evaluation import metrics
from lentigo_lab.machine import whole_file
from lentigo_lab.simulator.crew import Event, Failed, Heard, Kept
from lentigo_lab.simulator.shots import Shot
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, TRIAGES, Triage
from lentigo_shared.findings import Assessment
from lentigo_shared.spreadsheet import safe_cell


class Answer(Struct, frozen=True):
    assessment: Assessment
    model: str | None
    at: float


class Summary(Struct, frozen=True):
    sent: int
    results: int
    unreadable: int
    seconds: float
    triage: dict[Triage, int]
    largest_message_bytes: int
    latency_p50_ms: float | None
    """From the capture in the outbox to its result in the outbox."""
    latency_p95_ms: float | None
    accuracy_images: int
    """Labelled, assessed, and new to the model."""
    accuracy: float | None
    balanced_accuracy: float | None
    """At equal priors."""


class Tally:
    def __init__(
        self, shots: Sequence[Shot], on_error: Callable[[str], None], *, started_at: float
    ) -> None:
        self.started_at = self._moved_at = started_at
        self._shots, self._on_error = shots, on_error
        self._kept: dict[UUID, Kept] = {}
        # An answer can overtake the news that its capture was kept.
        self._answers: dict[UUID, Answer] = {}
        self._unreadable = self._set_aside = 0

    @property
    def settled(self) -> int:
        return len(self._answers) + self._unreadable + self._set_aside

    @property
    def complete(self) -> bool:
        return min(len(self._kept) + self._unreadable, self.settled) >= len(self._shots)

    @property
    def idle_seconds(self) -> float:
        return time.monotonic() - self._moved_at

    def note(self, event: Event) -> None:
        before = len(self._kept), self.settled
        match event:
            case Kept():
                self._kept[event.capture] = event
            case Failed(number, cause):
                self._unreadable += 1
                self._on_error(f"{self._shots[number].source}: {cause}")
            case Heard(reply, at):
                for outcome in reply.outcomes:
                    if outcome.assessment:
                        answer = Answer(outcome.assessment, outcome.model, at)
                        self._answers.setdefault(outcome.capture, answer)
                for refusal in filter(None, (receipt.refusal for receipt in reply.receipts)):
                    self._set_aside += 1
                    self._on_error(f"The cloud set a message aside. {refusal}")
        if (len(self._kept), self.settled) != before:
            self._moved_at = time.monotonic()

    def summary(self, bundle: Bundle) -> Summary:
        pairs = [
            (kept, self._answers[id]) for id, kept in self._kept.items() if id in self._answers
        ]
        waits = [1000 * max(answer.at - kept.at, 0) for kept, answer in pairs]
        median, slow = np.percentile(waits, (50, 95)).round(1).tolist() if waits else (None, None)
        levels = Counter(answer.assessment.triage for _, answer in pairs)
        # What another model was fitted on is not known here.
        judged = [
            (DIAGNOSES.index(truth), answer.assessment.probabilities)
            for kept, answer in pairs
            if (truth := self._shots[kept.number].truth)
            and answer.assessment.probabilities
            and answer.model == bundle.manifest.version
        ]
        accuracy = balanced = None
        if judged:
            truths, chances = map(np.array, zip(*judged, strict=True))
            evened = at_equal_priors(chances, bundle.manifest.priors)
            accuracy = metrics.accuracy(truths, chances.argmax(axis=1))
            balanced = metrics.balanced_accuracy(truths, evened.argmax(axis=1))
        return Summary(
            sent=len(self._kept),
            results=len(pairs),
            unreadable=self._unreadable,
            seconds=round(self._moved_at - self.started_at, 2),
            triage={level: levels[level] for level in TRIAGES},
            largest_message_bytes=max((kept.size for kept in self._kept.values()), default=0),
            latency_p50_ms=median,
            latency_p95_ms=slow,
            accuracy_images=len(judged),
            accuracy=accuracy,
            balanced_accuracy=balanced,
        )

    def write(self, path: Path) -> None:
        """Which capture each image became."""
        with whole_file(path) as file:
            writer = csv.writer(file)
            writer.writerow(["image", "patient_id", "capture_id"])
            for kept in sorted(self._kept.values(), key=lambda kept: kept.number):
                shot = self._shots[kept.number]
                writer.writerow([safe_cell(shot.name), shot.intake.patient, kept.capture])
