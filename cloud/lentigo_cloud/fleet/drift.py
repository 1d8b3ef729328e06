"""Comparing each device's latest photos with its first ones.

The baseline does not slide: a lens that clouds slowly would carry a sliding one along with it.
"""

import logging
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from lentigo_cloud.fleet.contrast import rise_by_chance, separation
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared.findings import Findings

RECENT = 40
SHORTEST_PAST = 60
LONGEST_PAST = 200
"""All three count patients, by one photo each: a patient's photos resemble one another."""
CHECK_EVERY = 10
"""Captures."""
MAX_CHANCE = 1e-4
MIN_RISE = 0.15
MAX_SEPARATION = 0.85

_MOST_ROWS = 2000

log = logging.getLogger(__name__)


def judge(past: Sequence[Findings], recent: Sequence[Findings]) -> str | None:
    """How the recent photos differ, if they do. All are from one extractor."""
    if len(past) < SHORTEST_PAST or len(recent) < RECENT:
        return None
    before, since = (sum(bool(each.refusal) for each in part) for part in (past, recent))
    if (
        since / len(recent) - before / len(past) >= MIN_RISE
        and rise_by_chance(before, len(past), since, len(recent)) < MAX_CHANCE
    ):
        return f"It refuses {since / len(recent):.0%} of photos, up from {before / len(past):.0%}."
    # The commonest length: until its bundle is added, nobody counts an extractor's features.
    count = int(np.bincount([len(each.features) for each in past]).argmax())
    old, new = (
        [_features(each) for each in part if len(each.features) == count] for part in (past, recent)
    )
    if count and len(new) >= RECENT / 2 and separation(old, new) > MAX_SEPARATION:
        return "Its photos no longer look like its earlier ones."
    return None


def watch_drift(home: Home) -> None:
    """Judge each device that has made enough captures since it was last judged."""
    unjudged = select(Capture.id).where(
        Capture.device_id == Device.id, Capture.id > Device.drift_judged_upto
    )
    enough = unjudged.order_by(Capture.id).offset(CHECK_EVERY - 1).limit(1).scalar_subquery()
    with home.database.read() as session:
        due = session.scalars(
            select(Device.id).where(Device.revoked_at.is_(None), enough.is_not(None))
        ).all()
    for device_id in due:
        _judge_device(home, device_id)


def restart_baseline(session: Session, device: Device) -> None:
    last = session.scalar(select(func.max(Capture.id)).where(Capture.device_id == device.id)) or 0
    device.drift, device.baseline_after, device.drift_judged_upto = None, last, last


def _judge_device(home: Home, device_id: str) -> None:
    with home.database.read() as session:
        device = session.get_one(Device, device_id)
        own = select(Capture).where(Capture.device_id == device_id)
        last = session.scalar(own.order_by(Capture.id.desc()).limit(1))
        if last is None or last.id == device.drift_judged_upto:
            # Another worker has just judged it.
            return
        usable = own.where(Capture.id > device.baseline_after, Capture.extractor == last.extractor)
        recent = _first_photos(session, usable.order_by(Capture.id.desc()), RECENT)
        earlier = usable.where(Capture.id < min(recent, default=0)).order_by(Capture.id)
        past = _first_photos(session, earlier, LONGEST_PAST)
        query = select(Capture.id, Capture.findings).where(Capture.id.in_(past | recent))
        findings = dict(session.execute(query).all())
    drift = judge(*([findings[row] for row in part & findings.keys()] for part in (past, recent)))
    if drift and not device.drift:
        log.warning("Device %s has drifted. %s", device_id, drift)
    with home.database.write() as session:
        session.execute(
            update(Device)
            .where(Device.id == device_id, Device.baseline_after == device.baseline_after)
            .values(drift=drift, drift_judged_upto=last.id)
        )


def _first_photos(session: Session, captures: Select[Capture], patients: int) -> set[int]:
    """The earliest capture of each of the first patients met. A retake would hide a refusal."""
    firsts: dict[int, int] = {}
    query = captures.with_only_columns(Capture.patient_id, Capture.id).limit(_MOST_ROWS)
    for patient, row in session.execute(query).all():
        if patient not in firsts and len(firsts) == patients:
            break
        firsts[patient] = min(row, firsts.get(patient, row))
    return set(firsts.values())


def _features(findings: Findings) -> np.ndarray:
    return np.frombuffer(findings.features, np.int8) * findings.scale
