"""Write a sample of each present format: `python tests/formats/make_samples.py`.

A sample is named after its format's version, so those of earlier formats stay as they are.
Everything in them is made up, and their keys are made here and guard nothing.
"""

import io
import shutil
import sqlite3
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from unittest import mock
from uuid import UUID

import msgspec
import numpy as np
from PIL import Image
from safetensors.numpy import save_file

from lentigo_cloud.access import tokens, users
from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.access.sign_ins import user_caller
from lentigo_cloud.backup import archive, journal
from lentigo_cloud.backup.making import back_up
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.cases.reviewing import ReviewEntry, sign_review
from lentigo_cloud.cases.visits import visit_of
from lentigo_cloud.fleet.devices import find_device, revoke_device
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.schema import REVISIONS
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.worker.scoring import score
from lentigo_edge.device import Device, Intake
from lentigo_edge.outbox import database as outbox
from lentigo_edge.outbox import replies, sending
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared import bundle, messages, wire
from lentigo_shared.clinical import Decision, Side, Site
from lentigo_shared.findings import Findings, Measures

SAMPLES = Path(__file__).with_name("samples")
FEATURES = 8


def main():
    SAMPLES.mkdir(exist_ok=True)
    model = write_bundle(_emptied(SAMPLES / f"bundle-{bundle.FORMAT}"))
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.object(bundle, "DEFAULT_PATH", model.path),
    ):
        home = new_cloud(Path(scratch, "cloud"), clinic="Sample clinic")
        device = Device.open(new_device(home, Path(scratch, "device"), name="Room 1"))
        seen = exchange(home, device, model, "SAMPLE-1") | exchange(home, device, model, "SAMPLE-2")
        write_messages(_emptied(SAMPLES / f"messages-{wire.FORMAT}"), seen)
        device.keep(_findings(model), _picture(), Intake(patient="SAMPLE-3"))
        _compact(device.outbox.path, SAMPLES / f"outbox-{len(outbox.MIGRATIONS)}.sqlite")

        with home.database.write() as session:
            clinic = lock_clinic(session, 1)
            token = tokens.add_token(session, clinic, name="Record system", scopes=[Scope.READ])
            user = review(session, clinic, wire.decode(seen["capture"], messages.Capture).id)
        _compact(home.sqlite_path, SAMPLES / f"database-{REVISIONS[-1]}.sqlite")
        name = f"backup-{archive.FORMAT}-{REVISIONS[-1]}"
        back_up(home, SAMPLES / f"{name}.backup", overwrite=True)

        with home.database.write() as session:
            clinic = lock_clinic(session, 1)
            erase_patient(home, session, clinic, find_patient(session, clinic.id, "SAMPLE-1"))
            revoke_device(session, find_device(session, clinic.id, "Room 1"))
            tokens.revoke_token(session, clinic.id, tokens.token_of(session, token).id)
            users.change_user(session, session.merge(user), disabled=True)
        shutil.copyfile(journal.path_of(home), SAMPLES / f"{name}.journal")


def write_bundle(folder):
    """A classifier that answers "melanoma" to everything, beside an extractor that is none."""
    shapes = {
        "mean": FEATURES,
        "prototypes": (1, FEATURES),
        "hinge": (3, 2),
        "recurrent": (2, 2),
        "feedback": (2, FEATURES),
        "output": (2, 7),
        "direct": (FEATURES, 7),
        "shift": 7,
    }
    arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()} | {
        "selected": np.arange(FEATURES),
        "spread": np.ones(FEATURES, np.float32),
        "temperature": np.ones(1, np.float32),
        "bias": np.log([0.88 if each == "mel" else 0.02 for each in bundle.DIAGNOSES], dtype="f4"),
    }
    save_file(arrays, folder / "classifier.safetensors")
    (folder / bundle.EXTRACTOR).write_text("This stands in for a network.\n")
    fitted = bundle.Fitted(frozenset({"image-1"}), frozenset({"lesion-1"}), {"image-1": "train"})
    (folder / bundle.FITTED).write_bytes(msgspec.json.encode(fitted))
    return bundle.Bundle.seal(
        folder,
        feature_count=FEATURES,
        preprocessing=bundle.Preprocessing(height=32, width=48, patch=16),
        priors=(1 / 7,) * 7,
        thresholds=bundle.Thresholds(low_risk=0.05, urgent=0.3),
        figures={},
        recipe={},
    )


def exchange(home, device, model, patient):
    """Take a capture and its picture to the cloud, and its result back. Returns the messages."""
    intake = Intake(patient=patient, site=list(Site)[1], side=Side.LEFT, consent=True)
    device.keep(_findings(model), _picture(), intake)
    identity, seen = device.identity, {}
    while True:
        with device.outbox.read() as db:
            waiting = sending.next_messages(db, identity.clinic)
        if not waiting:
            return seen
        seen |= {message.kind: message.payload for message in waiting}
        done = take_in(home, [Envelope(identity.device, m.kind, m.payload) for m in waiting])
        with home.database.write() as session:
            post = done.post + score(home, session, done.to_score)
        with device.outbox.write() as db:
            for _, reply in post:
                replies.apply(db, identity.clinic, identity.device, reply)
                seen["reply-outcome" if reply.outcomes else "reply-receipt"] = wire.encode(reply)


def write_messages(folder, seen):
    health = messages.Health(clock=1.8e9, backlog=1, software="0.1.0", model="a1", disk_free=10**9)
    others = {
        "sync": messages.Sync(epoch=1, after=2, health=health),
        "withdrawal": messages.Withdrawal(UUID(int=1)),
        "gone": messages.Gone(),
    }
    for name, payload in (
        seen | {name: wire.encode(each) for name, each in others.items()}
    ).items():
        (folder / f"{name}.bin").write_bytes(payload)


def review(session, clinic, capture):
    user = users.add_user(
        session,
        clinic,
        name="Dermatologist",
        login="dermatologist",
        role=Role.CLINICIAN,
        password=None,
    )
    entry = ReviewEntry(
        version=visit_of(session, find_capture(session, clinic.id, capture)).version,
        diagnosis="nv",
        decision=Decision.FOLLOW_UP,
        due_on=now().date() + timedelta(days=90),
        note="Größe unverändert",
    )
    sign_review(session, user_caller(user), capture, entry)
    return user


def _findings(model):
    measures = Measures(asymmetry=0.2, border=0.3, colour=0.4, area=0.25)
    outline = bytes([80, 60, 180, 70, 170, 190, 75, 170])
    return Findings(model.manifest.extractor, bytes(range(FEATURES)), 0.1, outline, measures)


def _picture():
    Image.new("RGB", (16, 12), (150, 100, 80)).save(jpeg := io.BytesIO(), "JPEG")
    return jpeg.getvalue()


def _emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _compact(source, target):
    target.unlink(missing_ok=True)
    with closing(sqlite3.connect(source)) as db:
        db.execute("PRAGMA page_size=512")
        db.execute("VACUUM INTO ?", (str(target),))


if __name__ == "__main__":
    main()
