"""One clinic's share of a batch, and the answers that it earns."""

import logging
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lentigo_cloud.fleet.models import releases
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_shared import wire
from lentigo_shared.messages import Receipt

MAX_SET_ASIDE = 1000
"""Per device. Past it, unusable messages stay on the device until the operator clears some."""

log = logging.getLogger(__name__)


@dataclass
class Desk:
    session: Session
    clinic: Clinic
    """Its arrivals are locked. To change a stored capture, call `lock_standings` first."""
    devices: Mapping[str, Device]
    receipts: dict[str, list[Receipt]] = field(default_factory=lambda: defaultdict(list))
    to_score: list[int] = field(default_factory=list)

    @cached_property
    def fleet_model(self) -> str:
        return releases(self.session)[0]

    def accept(self, envelope: Envelope, *, erased: bool = False) -> None:
        self.receipts[envelope.device].append(Receipt(envelope.digest, erased=erased))

    def refuse(self, envelope: Envelope, reason: str, *, keep_payload: bool = True) -> None:
        """Set a message aside for the operator, and tell the device why."""
        of_device = RejectedMessage.device_id == envelope.device
        same = select(RejectedMessage).where(of_device, RejectedMessage.digest == envelope.digest)
        if kept := self.session.scalar(same):
            kept.reason = reason
        elif (self.session.scalar(select(func.count()).where(of_device)) or 0) >= MAX_SET_ASIDE:
            return
        else:
            log.warning("Set aside a message of device %s", envelope.device)
            self.session.add(
                RejectedMessage(
                    clinic_id=self.clinic.id,
                    device_id=envelope.device,
                    kind=ascii(envelope.kind)[1:-1][:32],
                    digest=envelope.digest,
                    payload=envelope.payload[: wire.MAX_BYTES + 1] if keep_payload else b"",
                    reason=reason,
                )
            )
        self.receipts[envelope.device].append(Receipt(envelope.digest, refusal=reason))
