"""A clinic's webhooks. Only the server's operator sets them, since they make it call out."""

import secrets
from collections.abc import Sequence

import httpx
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.store.tables.webhooks import Notice, Webhook
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError
from lentigo_shared.ports import is_loopback


def add_webhook(session: Session, caller: Caller, url: str) -> Webhook:
    """It is told of results from now on."""
    url = _checked(url.strip())
    clinic = lock_clinic(session, caller.clinic_id)
    if any(other.url == url for other in list_webhooks(session, clinic.id)):
        raise ConflictError("The clinic already has a webhook with this address.")
    salt = secrets.token_bytes(16)
    webhook = Webhook(clinic_id=clinic.id, url=url, salt=salt, cursor=clinic.last_change)
    session.add(webhook)
    session.flush()
    note(session, caller, Action.ADD, webhook)
    return webhook


def remove_webhook(session: Session, caller: Caller, webhook_id: int) -> None:
    lock_clinic(session, caller.clinic_id)
    webhook = find_webhook(session, caller.clinic_id, webhook_id)
    note(session, caller, Action.REVOKE, webhook)
    session.delete(webhook)


def find_webhook(session: Session, clinic_id: int, webhook_id: int) -> Webhook:
    webhook = session.get(Webhook, webhook_id)
    if webhook is None or webhook.clinic_id != clinic_id:
        raise NotFoundError("No such webhook.")
    return webhook


def list_webhooks(session: Session, clinic_id: int) -> Sequence[Webhook]:
    query = select(Webhook).where(Webhook.clinic_id == clinic_id)
    return session.scalars(query.order_by(Webhook.id)).all()


def count_notices(session: Session, webhook: Webhook) -> tuple[int, int]:
    """How many have been delivered, and how many wait."""
    query = select(func.count(), func.count(Notice.due_at)).where(Notice.webhook_id == webhook.id)
    total, waiting = session.execute(query).one()
    return total - waiting, waiting


def _checked(url: str) -> str:
    try:
        address = httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError) as error:
        raise LentigoError(f"That is no address: {error}") from error
    if address.scheme not in ("http", "https") or not address.host or " " in url:
        raise LentigoError("Give a whole address, such as https://records.example.org/lentigo.")
    if not 0 < (address.port or 443) < 65536:
        raise LentigoError("A port is a number from 1 to 65535.")
    if address.scheme == "http" and not is_loopback(address.host):
        raise LentigoError("A webhook on another machine needs https://.")
    if address.userinfo:
        raise LentigoError("Leave the password out of the address: each call is signed.")
    return str(address)
