"""A backup under load, the loss of the cloud, and a restore with nothing lost."""

import json
import random
import shutil
import threading
from contextlib import ExitStack

import pytest
from sqlalchemy import func, select

from lentigo_cloud.backup.journal import path_of
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.erasure import erase_patient
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.records import Capture, Picture, Result
from lentigo_cloud.supervisor import Supervisor
from lentigo_edge.device import Intake
from lentigo_edge.outbox import sending
from lentigo_edge.uplink import Uplink
from lentigo_edge.vision.photo import review_picture
from lentigo_lab.stack import servers
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.findings import Findings
from tests.support.backups import patients_by_capture
from tests.support.stack import eventually, run, running


class Clinic:
    """Devices at work, and the record of what they made."""

    def __init__(self):
        self.made, self.with_picture = {}, 0
        self.picture = review_picture(synthetic_photo(1))

    def capture(self, device, patient, *, consent=False):
        manifest = device.bundle.manifest
        findings = Findings(manifest.extractor, random.randbytes(manifest.feature_count), 0.02)
        entry = device.keep(findings, self.picture, Intake(patient=patient, consent=consent))
        self.made[entry.capture.id] = patient
        self.with_picture += consent
        return entry.capture.id

    def work(self, devices, stop):
        """As fast as the cloud answers. Any faster, and pictures would never get their turn."""
        while not stop.wait(0.1):
            for device in filter(delivered, devices):
                count = len(self.made)
                self.capture(device, f"P-{count}", consent=count % 5 == 1)


def counts(home):
    with home.database.read() as session:
        return [session.scalar(select(func.count()).select_from(t)) for t in (Result, Picture)]


def delivered(device):
    with device.outbox.read() as db:
        return not sending.next_messages(db, device.identity.clinic)


def command(*arguments):
    done = run("cloud", *arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("kind", ["embedded", "servers"])
def test_a_backup_under_load_is_restored_with_nothing_lost(kind, tmp_path, postgresql):
    clinic, stop, on_servers = Clinic(), threading.Event(), kind == "servers"
    with ExitStack() as lasting:
        with running(tmp_path, postgresql if on_servers else None) as stack:
            old, devices = stack.home, [stack.device() for _ in range(3)]
            for device in devices:
                lasting.enter_context(Uplink(device))
            erased = clinic.capture(devices[0], "Erased")
            eventually(lambda: devices[0].entry(erased).state == "answered")

            load = threading.Thread(target=clinic.work, args=(devices, stop))
            load.start()
            try:
                eventually(lambda: counts(old)[1] > 1)
                saved = command("backup", tmp_path / "nightly", "--home", old.path)
            finally:
                stop.set()
                load.join()

            devices.append(newcomer := stack.device())
            lasting.enter_context(Uplink(newcomer))
            for device in devices:
                clinic.capture(device, "After the backup", consent=True)
            with old.database.write() as session:
                locked = lock_clinic(session, 1)
                erase_patient(old, session, locked, find_patient(session, 1, "Erased"))
            del clinic.made[erased]
            # With every receipt in, only the new epoch can make a device send again.
            eventually(lambda: all(map(delivered, devices)))

        journal = shutil.copy(path_of(old), tmp_path / "journal-copy")
        shutil.rmtree(old.path)
        options = ["--home", tmp_path / "new", "--journal", journal]
        if on_servers:
            queue = lasting.enter_context(servers.redis())
            options += ["--database-url", postgresql.new_database(), "--queue-url", queue.url]
        restored = command("restore", tmp_path / "nightly", *options)
        assert 1 < saved["captures"] == restored["captures"] < len(clinic.made)
        assert (restored["applied"]["patients_erased"], restored["warnings"]) == (1, [])

        new = Home.open(tmp_path / "new")
        lasting.callback(new.database.engine.dispose)
        with Supervisor(new, log_file=tmp_path / "new.log"):
            eventually(lambda: counts(new) == [len(clinic.made), clinic.with_picture])
            eventually(lambda: devices[0].entry(erased).state == "erased")
            eventually(lambda: all(map(delivered, devices)))

        assert patients_by_capture(new) == clinic.made
        with new.database.read() as session:
            assert set(session.scalars(select(Picture.jpeg))) == {clinic.picture}
            assert None not in set(session.scalars(select(Capture.triage)))
