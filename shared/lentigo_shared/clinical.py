"""What the nurse records about a lesion, and what the clinic does about it."""

from datetime import timedelta
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

OVERDUE_AFTER = timedelta(hours=24)
"""How long an urgent case may wait for its review."""


class Term(StrEnum):
    """A code that reads as plain words."""

    @property
    def words(self) -> str:
        return self.replace("_", " ").capitalize()


class Site(Term):
    SCALP = "scalp"
    FACE = "face"
    EAR = "ear"
    NECK = "neck"
    CHEST = "chest"
    ABDOMEN = "abdomen"
    BACK = "back"
    TRUNK = "trunk"
    ARM = "arm"
    HAND = "hand"
    LEG = "leg"
    FOOT = "foot"
    GENITAL_SKIN = "genital_skin"
    NAIL = "nail"
    MUCOSA = "mucosa"
    NOT_RECORDED = "not_recorded"


class Side(Term):
    LEFT = "left"
    RIGHT = "right"
    MIDLINE = "midline"


def place_words(site: Site, side: Side | None) -> str:
    """Arm, left."""
    words = "Site not recorded" if site is Site.NOT_RECORDED else site.words
    return f"{words}, {side}" if side else words


class Sex(Term):
    FEMALE = "female"
    MALE = "male"
    OTHER = "other"


class History(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The nurse's answers. None means that the question was not answered."""

    age: Annotated[int, Meta(ge=0, le=130)] | None = None
    sex: Sex | None = None
    changing: bool | None = None
    bleeding: bool | None = None
    itching: bool | None = None
    earlier_skin_cancer: bool | None = None


class Rule(StrEnum):
    """A safety rule that keeps a capture from a lower triage than the clinic should give it."""

    CHANGING = "changing"
    BLEEDING = "bleeding"
    SPECIAL_SITE = "nail_or_mucosa"
    UNDER_18 = "under_18"
    NO_DERMATOSCOPE = "no_dermatoscope"
    RETAKE = "retake"

    @property
    def words(self) -> str:
        return _RULE_WORDS[self]


_RULE_WORDS = {
    Rule.CHANGING: "A changing lesion is never low risk",
    Rule.BLEEDING: "A bleeding lesion is never low risk",
    Rule.SPECIAL_SITE: "A lesion on a nail or mucosa is never low risk",
    Rule.UNDER_18: "A lesion in a patient under 18 is never low risk",
    Rule.NO_DERMATOSCOPE: "A photo taken without a declared dermatoscope is never low risk",
    Rule.RETAKE: "A retake never lowers the triage of a visit",
}


class Decision(Term):
    REFER = "refer"
    BIOPSY = "biopsy"
    FOLLOW_UP = "follow_up"
    DISCHARGE = "discharge"
