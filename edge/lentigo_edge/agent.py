"""The long-running process of a device."""

import logging
import threading
from contextlib import closing
from pathlib import Path

from lentigo_edge import presence, station
from lentigo_edge.device import Device
from lentigo_edge.identity import Identity
from lentigo_edge.outbox import rescue
from lentigo_edge.outbox.database import FILE_NAME
from lentigo_edge.updates.updater import Updater
from lentigo_edge.uplink import Uplink

log = logging.getLogger(__name__)


def run(home: Path, stop: threading.Event) -> None:
    identity = Identity.load(home)
    with presence.claim(home) as tell:
        rescue.mend(home / FILE_NAME)
        device = Device.open(home)
        with (
            closing(device.outbox),
            Uplink(device) as uplink,
            Updater(device, uplink),
            station.serving(device, uplink) as address,
        ):
            log.info("Device %s of %s is running", identity.name, identity.clinic_name)
            log.info("The station is at %s", address)
            told = ""
            while not stop.wait(0.2):
                line = f"offline: {uplink.link.fault}" if uplink.link.fault else "connected"
                if line != told:
                    tell(told := line)
