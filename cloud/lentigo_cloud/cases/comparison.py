"""What differs between two visits of one lesion."""

from collections.abc import Iterator
from typing import NamedTuple

from lentigo_cloud.cases.visits import Visit

SHAPE_WORDS = {
    "asymmetry": "Asymmetry",
    "border": "Border irregularity",
    "colour": "Colour variation",
}
ANSWER_WORDS = {
    "changing": "Changing",
    "bleeding": "Bleeding",
    "itching": "Itching",
    "earlier_skin_cancer": "Earlier skin cancer",
}
# These only keep the summary short. They are not clinical thresholds, and pages show every value.
NOTABLE_SHAPE = 0.1
NOTABLE_MM = 0.5


class Difference(NamedTuple):
    what: str
    before: str
    after: str


def differences(earlier: Visit, later: Visit) -> Iterator[Difference]:
    """The share of the photo that a lesion covers is left out: it depends on the camera."""
    old, new = earlier.best, later.best
    if earlier.triage and later.triage and earlier.triage != later.triage:
        yield Difference("Triage", earlier.triage.words, later.triage.words)
    old_label, new_label = (photo.result.label if photo.result else None for photo in (old, new))
    if old_label and new_label and old_label != new_label:
        yield Difference("Most likely", old_label.words, new_label.words)
    if (was := old.findings.measures) and (measures := new.findings.measures):
        start, end = was.diameter_mm, measures.diameter_mm
        if start and end and round(abs(end - start), 1) >= NOTABLE_MM:
            yield Difference("Diameter", f"{start:.1f} mm", f"{end:.1f} mm")
        for name, words in SHAPE_WORDS.items():
            before, after = getattr(was, name), getattr(measures, name)
            if round(abs(after - before), 2) >= NOTABLE_SHAPE:
                yield Difference(words, f"{before:.2f}", f"{after:.2f}")
    for name, words in ANSWER_WORDS.items():
        before, after = getattr(old.history, name), getattr(new.history, name)
        if after is not None and after != bool(before):
            yield Difference(words, answer_words(before), answer_words(after))


def answer_words(answer: bool | None) -> str:
    return {True: "Yes", False: "No", None: "Not recorded"}[answer]
