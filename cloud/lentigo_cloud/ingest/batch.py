"""One transaction for many messages. No message can fail the others."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from msgspec import structs
from sqlalchemy import exc, select
from sqlalchemy.orm import Session

from lentigo_cloud.cases.changes import current_epoch, lock_arrivals
from lentigo_cloud.fleet.models import kept_bundle, serving
from lentigo_cloud.fleet.outcomes import Post, replies
from lentigo_cloud.home import Home
from lentigo_cloud.ingest.captures import apply_withdrawals, store_captures, store_withdrawals
from lentigo_cloud.ingest.desk import Desk
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.ingest.pictures import store_part
from lentigo_cloud.ingest.syncs import answer_sync
from lentigo_cloud.store.bulk import among, look_up_by_key
from lentigo_cloud.store.tables.fleet import Clinic, Device
from lentigo_shared import messages, wire
from lentigo_shared.errors import LentigoError, UnavailableError
from lentigo_shared.patients import clean_patient_id
from lentigo_shared.topics import Kind

SHAPES: dict[str, type[messages.Request]] = {
    Kind.CAPTURE: messages.Capture,
    Kind.WITHDRAWAL: messages.Withdrawal,
    Kind.PICTURE: messages.PicturePart,
    Kind.SYNC: messages.Sync,
    Kind.GONE: messages.Gone,
}

_SENDERS = select(Device).where(among(Device.id, "names"), Device.revoked_at.is_(None))

log = logging.getLogger(__name__)


@dataclass
class Committed:
    """What is left to do after the commit."""

    post: Post = field(default_factory=list)
    to_score: list[int] = field(default_factory=list)


def take_in(home: Home, envelopes: Sequence[Envelope]) -> Committed:
    """Commit a batch. While the database is away, raise `UnavailableError` and answer nothing."""
    try:
        return _commit(home, envelopes, _store)
    except UnavailableError:
        raise
    except Exception as error:
        if _can_pass(error):
            log.exception("The batch could not be stored")
            raise UnavailableError("The database or its machine is not in order.") from error
        if len(envelopes) == 1:
            log.exception("A message of device %s could not be stored", envelopes[0].device)
            return _commit(home, envelopes, _give_up)
    middle = len(envelopes) // 2
    first, second = take_in(home, envelopes[:middle]), take_in(home, envelopes[middle:])
    return Committed(first.post + second.post, first.to_score + second.to_score)


def _can_pass(error: Exception) -> bool:
    """Whether it is no message's fault, such as a database that is read-only for a failover."""
    of_the_data = isinstance(error, exc.DataError | exc.IntegrityError)
    return isinstance(error, exc.DBAPIError | OSError | MemoryError) and not of_the_data


def _commit(
    home: Home,
    envelopes: Sequence[Envelope],
    handle: Callable[[Home, Desk, Sequence[Envelope], int], Post],
) -> Committed:
    done = Committed()
    with home.database.write() as session:
        look_up_by_key(session)
        devices = _senders(session, envelopes)
        by_clinic = defaultdict(list)
        for envelope in envelopes:
            if envelope.device in devices:
                by_clinic[devices[envelope.device].clinic_id].append(envelope)
        epoch = current_epoch(session)
        for clinic_id in sorted(by_clinic):
            lock_arrivals(session, clinic_id)
            desk = Desk(session, session.get_one(Clinic, clinic_id), devices)
            done.post += handle(home, desk, by_clinic[clinic_id], epoch)
            done.to_score += desk.to_score
            for device, receipts in desk.receipts.items():
                done.post += [(device, reply) for reply in replies(epoch, receipts=receipts)]
    return done


def _senders(session: Session, envelopes: Sequence[Envelope]) -> dict[str, Device]:
    """The topic names the device, and the device its clinic. A revoked one gets no answer."""
    names = list({envelope.device for envelope in envelopes})
    return {device.id: device for device in session.scalars(_SENDERS, {"names": names})}


def _store(home: Home, desk: Desk, envelopes: Sequence[Envelope], epoch: int) -> Post:
    feature_count = cache(partial(_feature_count, home, desk.session))
    read: dict[str, list[tuple[Envelope, Any]]] = defaultdict(list)
    for envelope in envelopes:
        try:
            message = _read(envelope)
        except LentigoError as error:
            desk.refuse(envelope, str(error))
            continue
        if isinstance(message, messages.Capture) and (fault := _misfit(message, feature_count)):
            desk.refuse(envelope, fault)
            continue
        # A will and a sync must keep their order.
        read[Kind.SYNC if envelope.kind == Kind.GONE else envelope.kind].append((envelope, message))

    if captures := read[Kind.CAPTURE]:
        store_captures(desk, captures, secret=home.secret)
    store_withdrawals(desk, withdrawals := read[Kind.WITHDRAWAL])
    if named := {each.id for _, each in captures} | {each.capture for _, each in withdrawals}:
        apply_withdrawals(desk, named)
    for envelope, part in read[Kind.PICTURE]:
        store_part(desk, envelope, part)
    desk.session.flush()
    answers = {}
    for envelope, message in read[Kind.SYNC]:
        device = desk.devices[envelope.device]
        if isinstance(message, messages.Sync):
            answers[device.id] = answer_sync(desk, device, message, epoch=epoch)
        else:
            device.online = False
    return list(answers.items())


def _give_up(home: Home, desk: Desk, envelopes: Sequence[Envelope], epoch: int) -> Post:
    desk.refuse(envelopes[0], "The cloud failed on this message; its log has the details.")
    return []


def _read(envelope: Envelope) -> messages.Request:
    if envelope.kind not in SHAPES:
        raise wire.MessageError("The topic names no known kind of message.")
    message = wire.decode(envelope.payload, SHAPES[envelope.kind])
    if isinstance(message, messages.Capture):
        return structs.replace(message, patient=clean_patient_id(message.patient))
    return message


def _misfit(capture: messages.Capture, feature_count: Callable[[str], int | None]) -> str | None:
    """Why the features can never be scored. Those without a usable bundle wait for one."""
    findings = capture.findings
    if findings.refusal or (expected := feature_count(findings.extractor)) is None:
        return None
    if len(findings.features) != expected:
        return f"The capture has {len(findings.features)} features; its extractor gives {expected}."
    return None


def _feature_count(home: Home, session: Session, extractor: str) -> int | None:
    models = serving(session)
    with suppress(UnavailableError):
        if extractor in models:
            return kept_bundle(home, models[extractor]).manifest.feature_count
    return None
