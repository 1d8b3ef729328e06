"""All that an evaluation finds, in the shape of its JSON file."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from msgspec import Struct

from lentigo_lab.data import Sample
from lentigo_lab.evaluation import metrics
from lentigo_lab.evaluation.cases import REFUSED, Cases
from lentigo_lab.evaluation.figures import FIGURES, GROUP_FIGURES, class_figures
from lentigo_lab.evaluation.intervals import Estimate, estimates
from lentigo_shared.diagnoses import DIAGNOSES, TRIAGES, Diagnosis, Triage

MISTAKES = 12
MAX_GROUPS = 20
AGE_BANDS = {30: "under 30", 45: "30 to 44", 60: "45 to 59", 75: "60 to 74", 200: "75 and over"}


class Group(Struct):
    images: int
    figures: dict[str, Estimate | None]


class Mistake(Struct):
    image: str
    truth: Diagnosis
    label: Diagnosis
    triage: Triage
    truth_probability: float
    cancer_probability: float


class LeftOut(Struct):
    fitted: int
    """The bundle was fitted or calibrated on the image, or on another of its lesion."""
    unlabelled: int
    other_split: int
    unreadable: int


class Summary(Struct):
    data: str
    bundle: str
    seed: int
    images: int
    lesions: int
    left_out: LeftOut
    figures: dict[str, Estimate | None]
    methods: dict[str, str]
    classes: dict[Diagnosis, Group]
    confusion: dict[Diagnosis, dict[str, int]]
    """By true class, then by label or `cannot_assess`."""
    triage: dict[Diagnosis, dict[Triage, int]]
    groups: dict[str, dict[str, Group]]
    mistakes: list[Mistake]
    errors: list[str]


def summarise(
    samples: Sequence[Sample],
    cases: Cases,
    *,
    data: str,
    bundle: str,
    left_out: LeftOut,
    errors: list[str],
    seed: int,
) -> Summary:
    confusion = metrics.confusion(cases.truth, cases.called, columns=REFUSED + 1).tolist()
    triage = metrics.confusion(cases.truth, cases.triage, columns=len(TRIAGES)).tolist()
    answers = (*DIAGNOSES, Triage.CANNOT_ASSESS)
    details: dict[str, Callable[[Sample], str | None]] = {
        "age": lambda sample: _age_band(sample.age),
        "sex": lambda sample: sample.sex,
        "site": lambda sample: sample.site,
    }
    return Summary(
        data=data,
        bundle=bundle,
        seed=seed,
        images=len(samples),
        lesions=len(np.unique(cases.lesion)),
        left_out=left_out,
        figures=estimates(FIGURES, cases, seed=seed),
        methods={name: figure.method for name, figure in FIGURES.items()},
        classes={
            diagnosis: Group(sum(confusion[row]), estimates(class_figures(row), cases, seed=seed))
            for row, diagnosis in enumerate(DIAGNOSES)
        },
        confusion={
            d: dict(zip(answers, confusion[row], strict=True)) for row, d in enumerate(DIAGNOSES)
        },
        triage={d: dict(zip(TRIAGES, triage[row], strict=True)) for row, d in enumerate(DIAGNOSES)},
        groups={
            detail: _groups([value(sample) for sample in samples], cases, seed)
            for detail, value in details.items()
            if any(map(value, samples))
        },
        mistakes=_mistakes(samples, cases),
        errors=errors,
    )


def _age_band(age: int | None) -> str | None:
    return None if age is None else next(band for end, band in AGE_BANDS.items() if age < end)


def _groups(values: list[str | None], cases: Cases, seed: int) -> dict[str, Group]:
    """Age bands in order, and others by size. Sites can be free text, so the rarest are pooled."""
    common = [value for value, _ in Counter(filter(None, values)).most_common(MAX_GROUPS)]
    names = np.array([v if v in common else "other" if v else "unknown" for v in values])
    return {
        name: Group(int(rows.sum()), estimates(GROUP_FIGURES, cases[rows], seed=seed))
        for name in dict.fromkeys([*AGE_BANDS.values(), *common, "other", "unknown"])
        if (rows := names == name).any()
    }


def _mistakes(samples: Sequence[Sample], cases: Cases) -> list[Mistake]:
    """By harm, then by how little the truth was given. One for each lesion."""
    cleared = cases.cancer & cases.triaged(Triage.LOW_RISK)
    missed = cases.cancer & ~np.isin(cases.called, np.flatnonzero(metrics.IS_CANCER))
    belief = cases.probabilities[np.arange(len(samples)), cases.truth]
    wrong = (cases.called != cases.truth) & ~cases.refused
    risk = cases.risk
    worst: dict[int, int] = {}
    for row in np.lexsort((belief, ~missed, ~cleared)):
        if wrong[row]:
            worst.setdefault(cases.lesion[row], row)
    return [
        Mistake(
            image=samples[row].image,
            truth=DIAGNOSES[cases.truth[row]],
            label=DIAGNOSES[cases.called[row]],
            triage=TRIAGES[cases.triage[row]],
            truth_probability=float(belief[row]),
            cancer_probability=float(risk[row]),
        )
        for row in list(worst.values())[:MISTAKES]
    ]
