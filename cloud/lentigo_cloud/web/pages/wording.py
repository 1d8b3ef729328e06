"""How times and figures read on a page."""

from collections.abc import Callable
from datetime import date, datetime, timedelta, tzinfo
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from lentigo_cloud.cases.comparison import ANSWER_WORDS, SHAPE_WORDS, answer_words
from lentigo_cloud.cases.rules import is_overdue
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Lane, Lesion, Result
from lentigo_shared.browsers import day_words
from lentigo_shared.clinical import Decision, place_words
from lentigo_shared.diagnoses import DIAGNOSES, Diagnosis


def day_in(zone: tzinfo, when: date) -> str:
    return day_words(when.astimezone(zone) if isinstance(when, datetime) else when)


@pass_context
def day(context: Context, when: date) -> str:
    return day_in(context["zone"], when)


@pass_context
def moment(context: Context, when: datetime) -> Markup:
    """4 Jan 2027, 08:55."""
    return Markup('<time datetime="{}">{}, {:%H:%M}</time>').format(
        when.isoformat(timespec="seconds"), day(context, when), when.astimezone(context["zone"])
    )


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def span(length: timedelta) -> str:
    """In the unit that a person would use."""
    minutes = int(length.total_seconds() // 60)
    if minutes < 1:
        return "<1 min"
    if minutes < 60:
        return f"{minutes} min"
    if length.days < 2:
        return f"{minutes // 60} h"
    if length.days < 61:
        return plural(length.days, "day")
    months = round(length.days / 30.4)
    return plural(months, "month") if months < 24 else plural(months // 12, "year")


def since(when: datetime) -> str:
    return span(now() - when)


def skew(seconds: float) -> str:
    """How far a clock is ahead. Under a minute, the link's own delay could explain it."""
    if abs(seconds) < 60:
        return "On time"
    return f"{span(timedelta(seconds=abs(seconds)))} {'ahead' if seconds > 0 else 'behind'}"


def percent(share: float) -> str:
    """Rounding never makes a probability look like a certainty."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def place(lesion: Lesion) -> str:
    return place_words(lesion.site, lesion.side)


def shares(result: Result | None) -> dict[Diagnosis, float]:
    """The probabilities by diagnosis, highest first. Empty without an assessment."""
    pairs = zip(DIAGNOSES, (result and result.probabilities) or (), strict=False)
    return dict(sorted(pairs, key=lambda pair: -pair[1]))


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (day, moment, plural, span, since, skew, percent, place, shares, answer_words)
}
VOCABULARY: dict[str, Any] = {
    "now": now,
    "is_overdue": is_overdue,
    "Lane": Lane,
    "DIAGNOSES": DIAGNOSES,
    "DECISIONS": tuple(Decision),
    "SHAPE_WORDS": SHAPE_WORDS,
    "ANSWER_WORDS": ANSWER_WORDS,
}
