"""The cloud's baseline: one insert and one Celery task for each capture.

It has the same broker, TLS, message and classifier as we have. It keeps no patients, rules or
worklist, and answers no device. Run as a module, this is its `ingest` or its `worker`.
"""

import sys
from pathlib import Path

import numpy as np
from celery import Celery
from sqlalchemy import JSON, Column, Integer, LargeBinary, MetaData, String, Table, Uuid, select

from lentigo_cloud.broker.access import endpoint, ingest_subscription
from lentigo_cloud.home import Home
from lentigo_cloud.model.classifier import calibrated_probabilities
from lentigo_lab.machine import core_count
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.link import Link
from lentigo_shared.messages import Capture
from lentigo_shared.service import stop_signal

TABLES = MetaData()
CAPTURES = Table(
    "plain_captures",
    TABLES,
    Column("id", Integer, primary_key=True),
    Column("uid", Uuid, unique=True),
    Column("patient", String, index=True),
    Column("message", LargeBinary),
)
RESULTS = Table(
    "plain_results",
    TABLES,
    Column("capture_id", Integer, primary_key=True),
    Column("probabilities", JSON),
)


def serve(role: str, home: Home) -> None:
    engine, arrays = home.database.engine, Bundle.open().arrays("classifier")
    # A queue of its own, on the same Redis.
    app = Celery("baseline", broker=f"{home.settings.queue_url}/1", task_ignore_result=True)

    def score(row: int) -> None:
        with engine.begin() as db:
            message = db.scalars(select(CAPTURES.c.message).where(CAPTURES.c.id == row)).one()
            findings = wire.decode(message, Capture).findings
            features = np.frombuffer(findings.features, np.int8) * np.float32(findings.scale)
            [shares] = calibrated_probabilities(arrays, features[None]).tolist()
            db.execute(RESULTS.insert(), {"capture_id": row, "probabilities": shares})

    task = app.task(name="score")(score)

    def store(topic: str, payload: bytes) -> None:
        capture = wire.decode(payload, Capture)
        values = {"uid": capture.id, "patient": capture.patient, "message": payload}
        with engine.begin() as db:
            row = db.scalar(CAPTURES.insert().returning(CAPTURES.c.id), values)
        task.delay(row)

    if role == "worker":
        app.worker_main(["worker", f"--concurrency={core_count()}", "--loglevel=WARNING"])
    else:
        subscription = ingest_subscription(home)
        Link(lambda: endpoint(home, role), subscription=subscription, on_message=store).start()
        stop_signal().wait()


if __name__ == "__main__":
    serve(sys.argv[1], Home.at(Path(sys.argv[2])))
