"""Checks of what the cloud keeps, which need none of its parts to run."""

from statistics import median

from cryptography import x509
from sqlalchemy import func, select, text
from sqlalchemy.exc import DatabaseError

from lentigo_cloud.backup import journal
from lentigo_cloud.fleet.models import serving
from lentigo_cloud.fleet.status import State, survey
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import DEVICES, INTERNAL, Authority
from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_cloud.store.schema import is_current
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared import doctor
from lentigo_shared.bundle import Bundle
from lentigo_shared.doctor import FaultError, mended_by
from lentigo_shared.errors import LentigoError

_RESTORE = "Stop Lentigo, and restore a backup. Devices then send what it lacks."


@mended_by("Restore a backup. Without one, run `lentigo-cloud rekey` and enrol all again.")
def check_certificates(home: Home) -> str:
    ends = []
    for name, file in ((DEVICES, server_file), (INTERNAL, internal_file)):
        Authority.open(home, name)
        held = x509.load_pem_x509_certificate(file(home).read_bytes())
        ends.append(held.not_valid_after_utc)
    return f"They hold until {min(ends):%Y-%m-%d}, and renew themselves."


@mended_by("Mount its disk, or change journal_folder. Until then nothing can be revoked.")
def check_journal(home: Home) -> str:
    path = journal.path_of(home)
    journal.append(path, home.secret, [])
    return f"{path} can be written."


@mended_by("Start PostgreSQL, and check database_url.")
def check_database(home: Home) -> str:
    kind = home.database.engine.name
    try:
        with home.database.read() as session:
            current = is_current(session.connection())
            sound = kind != "sqlite" or session.scalar(text("PRAGMA quick_check(1)")) == "ok"
    except DatabaseError as error:
        raise FaultError(f"It cannot be read: {error.orig}", fix=_RESTORE) from error
    if not sound:
        raise FaultError("Its file is damaged.", fix=_RESTORE)
    if not current:
        fix = "Start any part, which upgrades it. If it is empty, restore a backup."
        raise FaultError("Its tables are missing, or of an older release.", fix=fix)
    return f"It answers ({kind}), and has this release's tables."


@mended_by(doctor.SET_THE_CLOCK)
def check_clock(home: Home) -> str:
    tolerance = doctor.CLOCK_TOLERANCE_SECONDS
    with home.database.read() as session:
        newest = session.scalar(select(func.max(Device.heard_at))) or now()
        devices = [each for _, each in survey(session) if each.state is State.ONLINE]
    if (newest - now()).total_seconds() > tolerance:
        raise LentigoError(f"It has gone back: a record is of {newest:%Y-%m-%d %H:%M} UTC.")
    if len(devices) < 3:
        return f"{now():%Y-%m-%d %H:%M} UTC. Too few devices are online to compare it with."
    if (apart := abs(median(each.clock_skew or 0 for each in devices))) > tolerance:
        raise LentigoError(f"It is {apart / 60:,.0f} minutes from the clocks of most devices.")
    return "It agrees with the clocks of most devices."


@mended_by("Add the bundle again with `lentigo-cloud model add PATH`.")
def check_model(home: Home) -> str:
    with home.database.read() as session:
        versions = serving(session).values()
    for version in versions:
        Bundle.open(home.bundles / version)
    return f"The serving bundles are whole: {', '.join(versions)}."
