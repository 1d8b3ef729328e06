"""The safety rules. They only ever raise the model's triage."""

from collections.abc import Iterable
from datetime import datetime

from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Lane
from lentigo_shared.clinical import OVERDUE_AFTER, History, Rule, Site
from lentigo_shared.diagnoses import Triage

ADULT_AGE = 18

Verdict = tuple[Triage, tuple[Rule, ...]]


def apply_rules(
    model: Triage,
    *,
    history: History,
    sites: Iterable[Site],
    dermatoscope: bool,
    known_minor: bool = False,
    earlier: Iterable[Verdict] = (),
) -> Verdict:
    """The triage to act on, and the rules that hold.

    `sites` are those recorded for the photo and for its lesion. `known_minor` stands in for an age
    that was not recorded. `earlier` are the visit's earlier photos.
    """
    holds = {
        Rule.CHANGING: history.changing,
        Rule.BLEEDING: history.bleeding,
        Rule.SPECIAL_SITE: any(site in (Site.NAIL, Site.MUCOSA) for site in sites),
        Rule.UNDER_18: known_minor if history.age is None else history.age < ADULT_AGE,
        Rule.NO_DERMATOSCOPE: not dermatoscope,
    }
    rules = tuple(rule for rule, applies in holds.items() if applies)
    triage = Triage.REVIEW if rules and model is Triage.LOW_RISK else model
    for before, its_rules in earlier:
        if before is Triage.CANNOT_ASSESS:
            # A refused photo says nothing about the lesion, but what the nurse recorded does.
            before = Triage.REVIEW if its_rules and triage is Triage.LOW_RISK else triage
        if before.rank < triage.rank:
            triage, rules = before, tuple(dict.fromkeys([*rules, Rule.RETAKE]))
    return triage, rules


def concern(model: Triage) -> tuple[bool, int]:
    """Of a visit's photos, the one with the least of this speaks for it: the worst assessed."""
    return model is Triage.CANNOT_ASSESS, model.rank


def is_overdue(lane: int | None, listed_at: datetime | None) -> bool:
    """Whether an urgent case has waited too long for its review."""
    return lane == Lane.URGENT and listed_at is not None and now() - listed_at > OVERDUE_AFTER
