"""The checks of `lentigo-edge doctor`. They can run beside the agent."""

import time
from contextlib import closing
from email.utils import parsedate_to_datetime
from functools import cached_property, partial
from pathlib import Path

from lentigo_edge.identity import Identity
from lentigo_edge.outbox import replies, rescue, sending
from lentigo_edge.outbox.database import FILE_NAME, Outbox
from lentigo_edge.presence import link_line
from lentigo_edge.settings import Settings
from lentigo_edge.updates import shelf
from lentigo_edge.updates.trial import try_bundle
from lentigo_shared import doctor
from lentigo_shared.doctor import Check, FaultError, comes_true, mended_by
from lentigo_shared.enrolment import AUTHORITY_PATH
from lentigo_shared.errors import DeniedError, LentigoError

_ENROL = "Get a code with `lentigo-cloud device add NAME`, and run `lentigo-edge enrol`."
_RESTART = "`lentigo-edge run`, or on a Pi `sudo systemctl restart lentigo-edge`."
_RESCUE = f"Start the agent again, which rescues a damaged outbox: {_RESTART}"


class Doctor:
    def __init__(self, home: Path) -> None:
        self._home = home = home.expanduser()
        free_space = "Free some space, or lower the setting keep_photos_days."
        self.checks = {
            "home": Check(partial(doctor.check_home, home, first_step="lentigo-edge enrol")),
            "disk": Check(partial(doctor.check_disk, home, fix=free_space), "home"),
            "settings": Check(self._settings, "home"),
            "camera": Check(self._camera, "settings"),
            "model": Check(self._model, "home"),
            "database": Check(self._database, "home"),
            "certificates": Check(self._certificates, "home"),
            "cloud": Check(self._cloud, "certificates"),
            "clock": Check(self._clock, "cloud"),
            "broker": Check(self._broker, "certificates"),
            "queue": Check(self._queue, "broker", "database"),
        }

    @cached_property
    def _identity(self) -> Identity:
        return Identity.load(self._home)

    @mended_by("Correct it, or take it out to get the default.")
    def _settings(self) -> str:
        if Settings.load(self._home).dermatoscope:
            return "A dermatoscope is declared."
        return "No dermatoscope is declared, so every case goes to a clinician."

    @mended_by("Close the station's preview, and check the cable and the setting camera.")
    def _camera(self) -> str:
        from lentigo_edge.camera import open_camera

        setting = Settings.load(self._home).camera
        if (camera := open_camera(setting)) is None:
            if setting == "none":
                return "None is used: photos come from files."
            fix = 'Connect one. If photos come only from files, set camera = "none".'
            raise FaultError("No camera is found.", fix=fix)
        with closing(camera):
            height, width, _ = camera.read().shape
        return f"{camera.name} gives {width} × {height} pixels."

    @mended_by("Delete the home's folder models, and install Lentigo again.")
    def _model(self) -> str:
        bundle = next(shelf.bundles(self._home))
        try_bundle(bundle)
        return f"Model {bundle.manifest.version} gives the known answer."

    @mended_by(_RESCUE)
    def _database(self) -> str:
        if not rescue.is_sound(self._home / FILE_NAME):
            raise LentigoError("The outbox is damaged.")
        return "The outbox is sound."

    @mended_by(_ENROL)
    def _certificates(self) -> str:
        identity = self._identity
        identity.credentials.client_tls()
        return f"{identity.name} of {identity.clinic_name}, until {identity.expires_at:%Y-%m-%d}."

    @mended_by("Check the network, and that the cloud runs and its firewall opens that port.")
    def _cloud(self) -> str:
        try:
            self._identity.renew()
        except DeniedError as error:
            raise FaultError(str(error), fix=_ENROL) from error
        return f"{self._identity.credentials.url} has renewed the certificate."

    @mended_by(doctor.SET_THE_CLOCK)
    def _clock(self) -> str:
        with self._identity.signed_get(AUTHORITY_PATH) as answer:
            ahead = time.time() - parsedate_to_datetime(answer.headers["date"]).timestamp()
        if abs(ahead) > doctor.CLOCK_TOLERANCE_SECONDS:
            way = "ahead of" if ahead > 0 else "behind"
            raise LentigoError(f"It is {abs(ahead) / 60:,.0f} minutes {way} the cloud's.")
        return "It agrees with the cloud's."

    def _broker(self) -> str:
        # A connection of our own would take the place of the agent's.
        comes_true(lambda: link_line(self._home) in (None, "connected"))
        if (line := link_line(self._home)) is None:
            raise FaultError("The agent is not running.", fix=f"Start it: {_RESTART}")
        grant = self._identity.credentials.grant
        where = f"{grant.broker_host} port {grant.broker_port}"
        if line != "connected":
            fix = f"Check that the broker runs, and that firewalls let this device reach {where}."
            raise FaultError(f"The agent is {line}", fix=fix)
        return f"The agent is connected to {where}."

    @mended_by(_RESCUE)
    def _queue(self) -> str:
        identity = self._identity
        with closing(Outbox(self._home / FILE_NAME)) as outbox:

            def state() -> tuple[sending.Backlog, float | None]:
                with outbox.read() as db:
                    heard_at = replies.cursor(db, identity.device).heard_at
                    return sending.backlog(db, identity.clinic), heard_at

            backlog, heard_at = state()
            if backlog.captures and not comes_true(lambda: state()[1] != heard_at):
                cause = f"{backlog.captures:,} captures wait, and the cloud sends no receipts."
                raise FaultError(cause, fix="Run `lentigo-cloud doctor` on the server.")
        aside = f" The cloud has set {backlog.refused:,} aside." if backlog.refused else ""
        return f"{backlog.captures:,} captures are on their way.{aside}"
