"""A capture's answers before it has a photo. They live in memory, and not for long."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from uuid import UUID

from lentigo_edge.device import Intake
from lentigo_shared.clinical import History, Side, Site
from lentigo_shared.errors import NotFoundError

LIFE_SECONDS = 30 * 60
"""After so long without an answer, whoever stands at the station is likely someone else."""
STEPS = ("patient", "lesion", "site", "history", "photo")


@dataclass(kw_only=True)
class Draft:
    patient: str
    confirmed: bool
    lesion: UUID | None = None
    site: Site | None = None
    side: Side | None = None
    history: History | None = None
    consent: bool = False
    file: str | None = None
    """The photo in the watched folder that the nurse started from."""
    capture: UUID | None = None
    """What it became. A second tap on the shutter leads there, and saves nothing."""
    key: str = field(default_factory=lambda: secrets.token_hex(16))
    answered_at: float = field(default_factory=time.monotonic)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def address(self, step: str) -> str:
        return f"/new/{self.key}/{step}"

    def detour(self, step: str) -> str | None:
        """Where to go instead of `step`, if an earlier one is open or the capture is made."""
        if self.capture:
            return f"/captures/{self.capture}"
        needs = {
            "patient": self.confirmed,
            "site": self.site is not None,
            "history": self.history is not None,
        }
        earlier = STEPS[: STEPS.index(step)]
        return next((self.address(each) for each in earlier if not needs.get(each, True)), None)

    def choose(self, lesion: UUID | None, site: Site | None, side: Side | None) -> None:
        if lesion != self.lesion:
            # The answers were about another lesion.
            self.history = None
        self.lesion, self.site, self.side = lesion, site, side

    def intake(self) -> Intake:
        assert self.site is not None
        assert self.history is not None
        return Intake(
            patient=self.patient,
            lesion=self.lesion,
            site=self.site,
            side=self.side,
            history=self.history,
            consent=self.consent,
        )


class Drafts:
    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}

    def add(self, draft: Draft) -> Draft:
        self._expire()
        self._drafts[draft.key] = draft
        return draft

    def find(self, key: str) -> Draft:
        self._expire()
        if draft := self._drafts.get(key):
            return draft
        raise NotFoundError("This capture was left unfinished for too long. Start it again.")

    def drop(self, key: str) -> None:
        self._drafts.pop(key, None)

    def _expire(self) -> None:
        for draft in list(self._drafts.values()):
            if time.monotonic() - draft.answered_at > LIFE_SECONDS:
                self.drop(draft.key)
