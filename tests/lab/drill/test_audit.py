"""The audit counts each kind of loss, made here by hand in a database that was in order."""

from contextlib import closing
from random import Random
from uuid import uuid4

import pytest
from msgspec import structs
from sqlalchemy import delete, update

from lentigo_cloud.fleet.clinics import add_clinic
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.records import Capture, Patient, Picture
from lentigo_cloud.worker.scoring import score_batch
from lentigo_edge.device import Device
from lentigo_edge.outbox import replies, sending
from lentigo_lab.drill import nurse as nurses
from lentigo_lab.drill.agent import Station
from lentigo_lab.drill.audit import audit
from lentigo_lab.stack.local import new_device
from lentigo_shared import messages, wire


class AgentAtHand:
    """A device in this process, whose messages the test carries."""

    def __init__(self, device):
        self.device, self.identity, self._station = device, device.identity, Station(device)

    def call(self, method, *arguments):
        return method(self._station, *arguments)

    call_once = call

    def deliver(self, home):
        clinic, name = self.identity.clinic, self.identity.device
        with self.device.outbox.write() as db:
            while window := sending.next_messages(db, clinic):
                done = take_in(home, [Envelope(name, kind, sent) for _, kind, sent in window])
                for _, reply in done.post + score_batch(home, done.to_score):
                    replies.apply(db, clinic, name, reply)


@pytest.fixture(scope="module")
def photos():
    return nurses.examined_photos()


@pytest.fixture
def nurse(sqlite_home, tmp_path, photos, monkeypatch):
    """Has made two captures with pictures, which are stored, scored and answered."""
    for name, share in {"WITH_PICTURE": 1, "WITHDRAWN": 0, "RETAKEN": 0}.items():
        monkeypatch.setattr(nurses, name, share)
    device = Device.open(new_device(sqlite_home, tmp_path / "device", name="Room"))
    with closing(device.outbox):
        nurse = nurses.Nurse(AgentAtHand(device), photos, Random(0))
        nurse.capture()
        nurse.capture()
        nurse.agent.deliver(sqlite_home)
        assert found(sqlite_home, nurse) == {}
        yield nurse


def found(home, nurse):
    return {name: count for name, count in audit(home, [nurse]).items() if count}


@pytest.mark.parametrize(
    ("harm", "losses"),
    [
        (delete(Capture).where(Capture.id == 1), {"lost": 1}),
        (delete(Picture), {"lost": 2}),
        (update(Picture).values(jpeg=b"another"), {"misfiled": 2}),
        (update(Patient).where(Patient.id == 1).values(identifier="P-x"), {"misfiled": 1}),
        (update(Capture).values(patient_id=1), {"misfiled": 1}),
        (update(Capture).values(clinic_id=2), {"misfiled": 2}),
        (update(Capture).values(result_id=1), {"misfiled": 1, "undelivered": 1}),
        (update(Capture).values(result_id=None, triage=None), {"unscored": 2}),
    ],
)
def test_harm_to_the_database(sqlite_home, nurse, harm, losses):
    with sqlite_home.database.write() as session:
        add_clinic(session, "Another")
        session.execute(harm)
    assert found(sqlite_home, nurse) == losses


def test_a_copy_under_a_new_id_and_a_withdrawal_or_result_that_never_arrived(sqlite_home, nurse):
    device = nurse.agent.device
    with device.outbox.write() as db:
        query = "SELECT payload FROM messages WHERE kind = 'capture'"
        original = wire.decode(db.execute(query).fetchone()[0], messages.Capture)
        db.execute("UPDATE entries SET outcome = NULL")
    copy = wire.encode(structs.replace(original, id=uuid4()))
    take_in(sqlite_home, [Envelope(device.identity.device, "capture", copy)])
    nurse.ledger[1].withdrawn = True
    assert found(sqlite_home, nurse) == {"duplicated": 1, "lost": 1, "undelivered": 2}
