"""What an operator can do with messages that were set aside."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import operator
from lentigo_cloud.home import Home
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.delivery import RejectedMessage
from lentigo_shared import wire
from lentigo_shared.errors import NotFoundError


def find_rejected(session: Session, number: int) -> RejectedMessage:
    if (rejected := session.get(RejectedMessage, number)) is None:
        raise NotFoundError(f"No message {number} is set aside.")
    return rejected


def all_numbers(home: Home) -> list[int]:
    with home.database.read() as session:
        return list(session.scalars(select(RejectedMessage.id).order_by(RejectedMessage.id)))


def retry(home: Home, number: int) -> str | None:
    """Offer a message again, and return why it still cannot be used, if so.

    The sweep scores a capture that gets in, and its device hears of it at the next sync.
    """
    with home.database.read() as session:
        rejected = find_rejected(session, number)
    if wire.digest(rejected.payload) != rejected.digest:
        return f"Its content was not kept. {rejected.reason}"
    post = take_in(home, [Envelope(rejected.device_id, rejected.kind, rejected.payload)]).post
    receipts = [receipt for _, reply in post for receipt in reply.receipts]
    if not receipts:
        return "It got no receipt: its device is revoked, or its capture is not stored."
    if receipts[0].refusal is None:
        with home.database.write() as session:
            session.execute(delete(RejectedMessage).filter_by(id=number))
    return receipts[0].refusal


def discard(home: Home, number: int) -> None:
    with home.database.write() as session:
        rejected = find_rejected(session, number)
        note(session, operator(rejected.clinic_id), Action.ERASE, rejected)
        session.delete(rejected)
