"""What the cloud's replies do to the outbox. Any of them may come twice, late or never."""

import sqlite3
from typing import NamedTuple
from uuid import UUID

from msgspec import msgpack, structs

from lentigo_edge.outbox.entries import drop_picture
from lentigo_shared.findings import Findings
from lentigo_shared.messages import Capture, Outcome, Receipt, Reply
from lentigo_shared.patients import patient_key
from lentigo_shared.topics import Kind


class Cursor(NamedTuple):
    epoch: int = 0
    number: int = 0
    heard_at: float | None = None
    """The cloud's time in its last reply."""


def cursor(db: sqlite3.Connection, device: str) -> Cursor:
    query = "SELECT epoch, number, heard_at FROM cursors WHERE device = ?"
    return Cursor(*db.execute(query, (device,)).fetchone() or ())


def apply(db: sqlite3.Connection, clinic: UUID, device: str, reply: Reply) -> None:
    epoch, number, _ = cursor(db, device)
    if reply.epoch != epoch:
        _offer_again(db, clinic)
        number = 0
    for receipt in reply.receipts:
        note_receipt(db, receipt, reply.clock)
    for outcome in reply.outcomes:
        _note_outcome(db, outcome, reply.clock)
    if reply.page and reply.page.after <= number:
        number = max(number, reply.page.upto)
    db.execute(
        "REPLACE INTO cursors VALUES (?, ?, ?, ?)", (device, reply.epoch, number, reply.clock)
    )


def removes_something(reply: Reply) -> bool:
    """Whether `Outbox.purge` should follow the reply."""
    erased = any(receipt.erased for receipt in reply.receipts)
    return erased or any(outcome.erased or outcome.withdrawn for outcome in reply.outcomes)


def note_receipt(db: sqlite3.Connection, receipt: Receipt, clock: float) -> None:
    query = "SELECT entry, kind FROM messages WHERE digest = ? AND state = 'waiting'"
    if (row := db.execute(query, (receipt.digest,)).fetchone()) is None:
        return
    entry, kind = row
    if receipt.erased:
        _erase(db, entry, clock)
    elif kind == Kind.CAPTURE and receipt.refusal:
        # Its picture has nothing to join.
        refuse = "UPDATE messages SET state = 'refused' WHERE entry = ? AND kind <> 'withdrawal'"
        db.execute(refuse, (entry,))
        db.execute("UPDATE entries SET refusal = ? WHERE id = ?", (receipt.refusal, entry))
    else:
        state = "refused" if receipt.refusal else "stored"
        db.execute("UPDATE messages SET state = ? WHERE digest = ?", (state, receipt.digest))
        if kind == Kind.CAPTURE:
            _note_stored(db, entry, clock)


def _offer_again(db: sqlite3.Connection, clinic: UUID) -> None:
    """The database was restored, so its earlier receipts and numbers prove nothing."""
    kept = "id IN (SELECT entry FROM messages WHERE kind = 'capture')"
    db.execute(
        "UPDATE messages SET state = 'waiting' WHERE clinic = ? AND state <> 'waiting'",
        (clinic.hex,),
    )
    db.execute(
        f"UPDATE entries SET stored_at = NULL, refusal = NULL WHERE clinic = ? AND {kept}",
        (clinic.hex,),
    )
    # Below every number, but not 0, which would make the device poll for a result that it has.
    db.execute(
        "UPDATE entries SET outcome_number = -1 WHERE clinic = ? AND outcome_number > 0",
        (clinic.hex,),
    )


def _note_stored(db: sqlite3.Connection, entry: str, clock: float) -> None:
    db.execute(
        "UPDATE entries SET stored_at = coalesce(stored_at, ?), refusal = NULL WHERE id = ?",
        (clock, entry),
    )


def _note_outcome(db: sqlite3.Connection, outcome: Outcome, clock: float) -> None:
    entry = outcome.capture.hex
    query = (
        "SELECT capture, refusal FROM entries"
        " WHERE id = ? AND outcome_number < ? AND patient_key IS NOT NULL"
    )
    if (row := db.execute(query, (entry, outcome.number)).fetchone()) is None:
        return
    if outcome.erased or outcome.patient is None or outcome.lesion is None:
        _erase(db, entry, clock)
        return
    packed, refusal = row
    if refusal:
        # It got in after all, as by the operator's retry, so its picture can follow.
        _note_stored(db, entry, clock)
        db.execute("UPDATE messages SET state = 'waiting' WHERE entry = ?", (entry,))
    if outcome.withdrawn:
        drop_picture(db, outcome.capture)
    capture = msgpack.decode(packed, type=Capture)
    capture = structs.replace(capture, patient=outcome.patient, lesion=outcome.lesion)
    db.execute(
        "UPDATE entries SET capture = ?, patient_key = ?, withdrawn = withdrawn OR ?, outcome = ?,"
        " outcome_number = ? WHERE id = ?",
        (
            msgpack.encode(capture),
            patient_key(capture.patient),
            outcome.withdrawn,
            msgpack.encode(outcome),
            outcome.number if outcome.assessment else 0,
            entry,
        ),
    )


def _erase(db: sqlite3.Connection, entry: str, clock: float) -> None:
    """Leave only that there was a capture, and when, so that the day's list can say so."""
    for table in ("messages", "pictures"):
        db.execute(f"DELETE FROM {table} WHERE entry = ?", (entry,))
    for (packed,) in db.execute("SELECT capture FROM entries WHERE id = ?", (entry,)).fetchall():
        old = msgpack.decode(packed, type=Capture)
        findings = Findings(old.findings.extractor)
        blank = Capture(old.id, old.sequence, "", old.id, old.id, old.taken_at, findings)
        db.execute(
            "UPDATE entries SET capture = ?, patient_key = NULL, outcome = NULL WHERE id = ?",
            (msgpack.encode(blank), entry),
        )
        _note_stored(db, entry, clock)
