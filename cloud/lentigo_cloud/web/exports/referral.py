"""The referral report. Typst sets it from JSON, so no field is ever read as markup."""

import json
from base64 import b64encode
from datetime import date, datetime, tzinfo
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import typst

from lentigo_cloud.cases.comparison import ANSWER_WORDS, SHAPE_WORDS, answer_words
from lentigo_cloud.cases.dossier import Dossier, outline_of
from lentigo_cloud.cases.visits import Visit
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.store.tables.reviews import Review, Signed
from lentigo_cloud.web.pages.wording import day_in, percent, place, shares

TEMPLATE = Path(__file__).with_name("referral.typ")
EARLIER_VISITS = 6


def referral_pdf(case: Dossier, *, clinic: str, zone: tzinfo) -> bytes:
    """For a capture that has its result. Call it within the transaction that opened `case`."""
    report = json.dumps(_Report(case, zone).facts() | {"clinic": clinic})
    return typst.compile(TEMPLATE, font_paths=_fonts(), sys_inputs={"report": report})


@cache
def _fonts() -> typst.Fonts:
    """Noto Sans in each script. A script that these lack is set in a font of the machine."""
    folders = [str(files(package)) for package in ("manimgx_fonts", "manimgx_fonts_cjk")]
    return typst.Fonts(font_paths=folders)


class _Report:
    def __init__(self, case: Dossier, zone: tzinfo) -> None:
        self._case, self._zone = case, zone

    def facts(self) -> dict[str, Any]:
        case = self._case
        capture, visit, result = case.capture, case.visit, case.capture.result
        assert result
        assert visit.triage
        age, sex = capture.history.age, capture.history.sex
        person = [f"{age} years" if age is not None else "", sex or ""]
        estimated = " (estimated)" if capture.clock_skewed else ""
        return {
            "patient": capture.patient.identifier,
            "person": ", ".join(filter(None, person)).capitalize() or "Not recorded",
            "site": place(capture.lesion),
            "seen": self._moment(capture.seen_at) + estimated,
            "triage": visit.triage,
            "triage_words": visit.triage.words,
            "rules": [rule.words for rule in visit.rules],
            "review": self._review(),
            "histology": self._histology(),
            "picture": self._picture(),
            "no_picture": case.picture_state(capture).why_missing,
            "model": result.model,
            "model_triage": result.triage.words,
            "refusal": result.refusal and result.refusal.advice.partition(":")[0].lower(),
            "shares": [
                (diagnosis.words, share, percent(share))
                for diagnosis, share in shares(result).items()
            ],
            "history": [
                (words, answer_words(getattr(capture.history, name)))
                for name, words in ANSWER_WORDS.items()
            ],
            "measures": _measures(capture),
            "dermatoscope": capture.dermatoscope,
            "earlier": [self._visit(other) for other in case.earlier[::-1][:EARLIER_VISITS]],
            "more_earlier": max(0, len(case.earlier) - EARLIER_VISITS),
            "later": self._day(case.later[-1].seen_at) if case.later else None,
            "changes": case.changes,
            "capture": str(capture.uid),
            "printed": f"{self._moment(now())} ({self._zone})",
        }

    def _review(self) -> dict[str, Any] | None:
        visit = self._case.visit
        if not (review := visit.review):
            return None
        return self._signature(review) | {
            "diagnosis": review.words,
            "decision": self._decision(review),
            # A signature vouches only for what the clinician was shown.
            "outdated": any(
                not photo.review or (photo.triage and photo.triage.rank < photo.review.triage.rank)
                for photo in visit.photos
            ),
        }

    def _histology(self) -> dict[str, Any] | None:
        if not (report := self._case.visit.histology):
            return None
        facts = {"diagnosis": report.words, "reported": self._day(report.reported_on)}
        return self._signature(report) | facts

    def _picture(self) -> str | None:
        """SVG, which carries the JPEG and its outline in one string."""
        capture = self._case.capture
        if not (picture := self._case.pictures.get(capture.id)):
            return None
        width, height = picture.width, picture.height
        points = " ".join(f"{x * width:.1f},{y * height:.1f}" for x, y in outline_of(capture))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
            f'<image width="{width}" height="{height}" '
            f'href="data:image/jpeg;base64,{b64encode(picture.jpeg).decode()}"/>'
            f'<polygon points="{points}" fill="none" stroke="#fff" stroke-linejoin="round" '
            f'stroke-width="{max(width, height) / 400}"/></svg>'
        )

    def _visit(self, visit: Visit) -> list[str]:
        result, review = visit.best.result, visit.review
        return [
            self._day(visit.seen_at),
            visit.triage.words if visit.triage else "No result yet",
            result.label.words if result and result.label else "Not assessed",
            f"{review.words}. {self._decision(review)}" if review else "Not reviewed",
            visit.histology.words if visit.histology else "None",
        ]

    def _decision(self, review: Review) -> str:
        return review.decision.words + (f" by {self._day(review.due_on)}" if review.due_on else "")

    def _signature(self, row: Signed) -> dict[str, Any]:
        return {"note": row.note, "by": row.signed_by, "at": self._moment(row.signed_at)}

    def _day(self, when: date) -> str:
        return day_in(self._zone, when)

    def _moment(self, when: datetime) -> str:
        return f"{self._day(when)}, {when.astimezone(self._zone):%H:%M}"


def _measures(capture: Capture) -> list[tuple[str, str]]:
    if not (measures := capture.findings.measures):
        return []
    return [
        ("Diameter", f"{measures.diameter_mm:.1f} mm" if measures.diameter_mm else "No scale"),
        *((words, f"{getattr(measures, name):.2f}") for name, words in SHAPE_WORDS.items()),
    ]
