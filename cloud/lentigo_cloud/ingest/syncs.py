"""Answering a device that asks what has changed."""

from time import time

from lentigo_cloud.fleet.outcomes import PER_REPLY, device_outcomes
from lentigo_cloud.ingest.desk import Desk
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from lentigo_shared.messages import Page, Reply, Sync


def answer_sync(desk: Desk, device: Device, sync: Sync, *, epoch: int) -> Reply:
    model = device.wanted_model or desk.fleet_model
    device.online, device.heard_at, device.health = True, now(), sync.health
    after = sync.after if sync.epoch == epoch else 0
    news = []
    if after < desk.clinic.last_change:
        # The device's row, just changed, is written once with the rest of the batch.
        with desk.session.no_autoflush:
            news = device_outcomes(desk.session, device.id, after=after)
    more = len(news) == PER_REPLY
    upto = news[-1].number if more else desk.clinic.last_change
    page = Page(after, upto, more, model)
    return Reply(epoch, time(), outcomes=tuple(news), page=page)
