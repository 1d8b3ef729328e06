"""The questions, and the reading of their answers. Silence is never taken for a no."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from lentigo_edge.device import Device
from lentigo_edge.station import records
from lentigo_edge.station.drafts import Draft
from lentigo_shared.clinical import History, Sex, Side, Site
from lentigo_shared.errors import LentigoError

T = TypeVar("T")
Answer = Callable[[str], str]

SITES = {site.value: site for site in Site if site is not Site.NOT_RECORDED}
SIDES = {side.value: side for side in Side}
AGES = {str(age): age for age in range(121)}
SEXES: dict[str, Sex | None] = {sex.value: sex for sex in Sex}
QUESTIONS = {
    "changing": "Is the lesion changing?",
    "bleeding": "Has it bled?",
    "itching": "Does it itch?",
    "earlier_skin_cancer": "Any earlier skin cancer?",
}

_YES_NO = {"yes": True, "no": False}
_REPLIES = _YES_NO | {"unknown": None}
_PAIRED = (Site.EAR, Site.ARM, Site.HAND, Site.LEG, Site.FOOT, Site.NAIL)


def read_place(answer: Answer) -> tuple[Site, Side]:
    site = _one_of(SITES, answer("site"), "Choose the body site.")
    side = _one_of(SIDES, answer("side"), "Choose the side.")
    if side is Side.MIDLINE and site in _PAIRED:
        raise LentigoError(f"Choose the left or the right {site}.")
    return site, side


def read_history(answer: Answer) -> tuple[History, bool]:
    """With the consent. The age is required, because a safety rule depends on it."""
    age = _one_of(AGES, answer("age"), "Choose the age, or your best estimate.")
    sex = _one_of(SEXES | {"": None}, answer("sex"), "Choose the sex, or leave it open.")
    replies = {
        name: _one_of(_REPLIES, answer(name), f"Answer the question “{question}”")
        for name, question in QUESTIONS.items()
    }
    consent = _one_of(_YES_NO, answer("consent"), "Record whether the picture may be sent.")
    return History(age=age, sex=sex, **replies), consent


def known_answers(device: Device, draft: Draft) -> dict[str, str]:
    """The draft's own, or what need not be asked again. Consent is asked for every lesion."""
    if history := draft.history:
        return _spelt(history) | {"consent": "yes" if draft.consent else "no"}
    for last in records.of_patient(device, draft.patient)[:1]:
        lasting = ["sex"]
        if records.is_fresh(device, last):
            lasting += ["age", "earlier_skin_cancer"]
        elif last.capture.history.earlier_skin_cancer:
            lasting += ["earlier_skin_cancer"]
        spelt = _spelt(last.capture.history)
        return {name: spelt[name] for name in lasting if spelt[name] != "unknown"}
    return {}


def _spelt(history: History) -> dict[str, str]:
    spellings = {reply: spelling for spelling, reply in _REPLIES.items()}
    return {name: spellings[getattr(history, name)] for name in QUESTIONS} | {
        "age": "" if history.age is None else str(history.age),
        "sex": history.sex or "",
    }


def _one_of(choices: Mapping[str, T], answer: str, complaint: str) -> T:
    if answer not in choices:
        raise LentigoError(complaint)
    return choices[answer]
