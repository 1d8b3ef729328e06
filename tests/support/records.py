"""Stored, scored captures in milliseconds: through the real ingest, with a chosen result."""

import itertools
import time
from uuid import uuid4

from sqlalchemy import select

from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.standing import Scored, settle
from lentigo_cloud.fleet.devices import register
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_shared import messages, wire
from lentigo_shared.diagnoses import DIAGNOSES, Diagnosis, Triage
from lentigo_shared.findings import Findings, Measures, Refusal

EXTRACTOR = "0123456789abcdef"
"""No bundle has it, so no worker scores these captures."""
OUTLINE = bytes([80, 60, 130, 50, 180, 70, 190, 130, 170, 190, 120, 200, 75, 170, 65, 115])
FINDINGS = Findings(EXTRACTOR, bytes(8), 0.1, OUTLINE, Measures(0.2, 0.3, 0.4, 0.25))
LABELS = {Triage.URGENT: Diagnosis.MEL, Triage.REVIEW: Diagnosis.BCC, Triage.LOW_RISK: Diagnosis.NV}

_sequence = itertools.count(1)


def add_device(home, *, name=None, clinic_id=None):
    with home.database.write() as session:
        clinic = session.get(Clinic, clinic_id) if clinic_id else _first(session, Clinic)
        return register(session, clinic, name or f"Room {next(_sequence)}")


def capture_message(**fields):
    """A new lesion of patient P-1, taken now through a dermatoscope, unless `fields` differ."""
    usual = {
        "id": uuid4(),
        "sequence": next(_sequence),
        "patient": "P-1",
        "lesion": uuid4(),
        "visit": uuid4(),
        "taken_at": time.time(),
        "findings": FINDINGS,
        "dermatoscope": True,
    }
    return messages.Capture(**usual | fields)


def deliver(home, device, *sent):
    """Take in messages, or (kind, bytes) pairs, as one batch, and return the device's replies."""
    kinds = {"PicturePart": "picture"}
    pairs = [
        each
        if isinstance(each, tuple)
        else (kinds.get(name := type(each).__name__, name.lower()), wire.encode(each))
        for each in sent
    ]
    post = take_in(home, [Envelope(device.id, kind, payload) for kind, payload in pairs]).post
    return [reply for _, reply in post]


def add_capture(home, *, device=None, triage=Triage.LOW_RISK, label=None, picture=None, **fields):
    """The stored row. `triage` is the model's, or None for no result; `picture` is a JPEG."""
    if device is None:
        with home.database.read() as session:
            device = _first(session, Device)
        device = device or add_device(home)
    refusal = Refusal.BLURRED if triage == Triage.CANNOT_ASSESS else None
    if refusal:
        fields = {"findings": Findings(EXTRACTOR, refusal=refusal)} | fields
    message = capture_message(**{"consent": picture is not None} | fields)
    deliver(home, device, message, *parts_of(message.id, picture or b""))
    with home.database.write() as session:
        clinic = lock_clinic(session, device.clinic_id)
        same = Capture.uid == message.id, Capture.clinic_id == clinic.id
        capture = session.scalars(select(Capture).where(*same)).one()
        if triage:
            label = None if refusal else Diagnosis(label or LABELS[triage])
            result = Result(
                capture_id=capture.id,
                model="test-model",
                triage=Triage(triage),
                label=label,
                probabilities=label and tuple(0.88 if d is label else 0.02 for d in DIAGNOSES),
                refusal=refusal,
            )
            session.add(result)
            session.flush()
            scored = {capture.id: Scored(result.id, result.triage)}
            settle(session, clinic, [capture.lesion_id], scored=scored)
            session.refresh(capture)
    return capture


def parts_of(capture_id, jpeg):
    starts = range(0, len(jpeg), messages.PART_BYTES)
    return [
        messages.PicturePart(capture_id, index, len(starts), jpeg[at : at + messages.PART_BYTES])
        for index, at in enumerate(starts)
    ]


def _first(session, table):
    query = select(table).order_by(table.added_at if table is Device else table.id)
    return session.scalar(query.limit(1))
