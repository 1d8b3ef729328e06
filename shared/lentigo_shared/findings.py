"""What a device finds in one photo, and what the classifier makes of it."""

from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from lentigo_shared.diagnoses import Diagnosis, Triage

Share = Annotated[float, Meta(ge=0, le=1)]
Millimetres = Annotated[float, Meta(gt=0, le=1000)]
ExtractorId = Annotated[str, Meta(pattern=r"^[0-9a-f]{16}\Z")]


class Refusal(StrEnum):
    """Why a photo cannot be assessed."""

    TINY = "tiny"
    DARK = "dark"
    WASHED_OUT = "washed_out"
    BLURRED = "blurred"
    NO_LESION = "no_lesion"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Refusal.TINY: "Too small: retake at a higher resolution",
    Refusal.DARK: "Too dark: switch the light on and retake",
    Refusal.WASHED_OUT: "Washed out: lower the light, avoid glare and retake",
    Refusal.BLURRED: "Out of focus: hold still and retake",
    Refusal.NO_LESION: "No skin lesion found: centre the lesion under the dermatoscope and retake",
}


class Measures(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The outlined lesion. Asymmetry, border and colour run from 0 (regular) to 1."""

    asymmetry: Share
    border: Share
    colour: Share
    area: Share
    """The share of the photo that the lesion covers."""
    diameter_mm: Millimetres | None = None
    """The longest diameter, where the device knows its scale."""


class Findings(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """All that leaves the device about a photo's content. A refused photo may lack features."""

    extractor: ExtractorId
    features: Annotated[bytes, Meta(max_length=4096)] = b""
    """int8 values; multiply by `scale` for the extractor's output."""
    scale: Annotated[float, Meta(ge=0, le=1e3)] = 0.0
    outline: Annotated[bytes, Meta(max_length=256)] = b""
    """A polygon as uint8 x, y pairs, from 0 to 255 across the upright photo's width and height."""
    measures: Measures | None = None
    refusal: Refusal | None = None


class Assessment(Struct, frozen=True):
    """The model's answer for one photo, before any clinical rule."""

    triage: Triage
    label: Diagnosis | None = None
    probabilities: tuple[float, ...] | None = None
    """Calibrated, in the order of `DIAGNOSES`. None for a refused photo."""
    refusal: Refusal | None = None
