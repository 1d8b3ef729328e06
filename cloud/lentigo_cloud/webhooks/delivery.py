"""Each urgent result reaches each webhook at least once, whatever crashes in between."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from sqlalchemy import and_, func, select, update

from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.delivery import Change, ChangeKind
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.store.tables.webhooks import Notice, Webhook
from lentigo_cloud.webhooks.calls import TIMEOUT_SECONDS, call
from lentigo_shared.diagnoses import Triage

CHANGES_AT_ONCE = 5000
CALLS_AT_ONCE = 200
LONGEST_WAIT = timedelta(minutes=5)
LEASE = timedelta(seconds=3 * TIMEOUT_SECONDS)
"""How long other workers leave a notice to the one that is sending it."""

log = logging.getLogger(__name__)


def notify(home: Home) -> None:
    """One round for every webhook, side by side."""
    with home.database.read() as session:
        rows = session.execute(select(Webhook, Clinic.last_change).join(Clinic)).all()
    for webhook, last_change in rows:
        if webhook.cursor < last_change:
            _collect(home, webhook)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(partial(_deliver, home), [webhook for webhook, _ in rows]))


def _collect(home: Home, seen: Webhook) -> None:
    """Notices come from the numbered changes, so scoring never waits for a webhook."""
    with home.database.write() as session:
        clinic = lock_clinic(session, seen.clinic_id)
        if (webhook := session.get(Webhook, seen.id)) is None:
            return
        upto = min(clinic.last_change, webhook.cursor + CHANGES_AT_ONCE)
        told = select(Notice).where(Notice.capture_id == Capture.id, Notice.webhook_id == seen.id)
        changed = and_(Capture.uid == Change.capture_uid, Capture.clinic_id == Change.clinic_id)
        urgent = session.execute(
            select(Capture.id, func.min(Change.at))
            .join(Change, changed)
            .where(Change.clinic_id == clinic.id, Change.number.between(webhook.cursor + 1, upto))
            .where(Change.kind == ChangeKind.RESULT, Capture.triage == Triage.URGENT)
            .where(Capture.withdrawn_at.is_(None), ~told.exists())
            .group_by(Capture.id)
        )
        session.add_all(
            [Notice(capture_id=row, webhook_id=seen.id, at=at, due_at=now()) for row, at in urgent]
        )
        webhook.cursor = upto


def _deliver(home: Home, webhook: Webhook) -> None:
    """Stops at the first failure. That notice then goes to the back, so it blocks no other."""
    with home.database.read() as session:
        due = session.execute(
            select(Notice, Capture.uid)
            .join(Capture)
            .where(Notice.webhook_id == webhook.id, Notice.due_at <= now())
            .order_by(Notice.due_at)
            .limit(CALLS_AT_ONCE)
        ).all()
    for notice, capture in due:
        this = update(Notice).filter_by(webhook_id=webhook.id, capture_id=notice.capture_id)
        with home.database.write() as session:
            claim = this.where(Notice.due_at == notice.due_at).returning(Notice.attempts)
            attempts = session.scalar(
                claim.values(due_at=now() + LEASE, attempts=Notice.attempts + 1)
            )
        if attempts is None:
            continue
        data = {"capture_id": capture, "url": f"{home.settings.api_url}/cases/{capture}"}
        event = {"type": "result.urgent", "timestamp": notice.at, "data": data}
        failure = call(home, webhook, f"urgent_{capture.hex}", event)
        wait = min(timedelta(seconds=2 ** min(attempts, 20)), LONGEST_WAIT)
        with home.database.write() as session:
            session.execute(update(Webhook).filter_by(id=webhook.id).values(failure=failure))
            session.execute(this.values(due_at=now() + wait if failure else None))
        if failure:
            log.warning("Webhook %d will be called again: %s", webhook.id, failure)
            return
