"""The outbox under seeded random histories, in which replies come late, twice or never."""

import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from lentigo_edge.outbox import entries, replies, retention
from lentigo_edge.outbox.database import FILE_NAME, Outbox
from lentigo_edge.outbox.entries import State
from lentigo_shared import wire
from lentigo_shared.diagnoses import Triage
from lentigo_shared.findings import Assessment
from lentigo_shared.messages import PART_BYTES, Capture, Outcome, Page, Receipt, Reply
from lentigo_shared.topics import Kind
from tests.support.outbox import CLINIC, DEVICE, keep, listed, next_messages

picks = st.integers(0, 1000)


class Cloud:
    """The least that `docs/protocol.md` asks of a cloud."""

    def __init__(self):
        self.epoch, self.stored, self.changes = 1, {}, []

    def take(self, message):
        if message.digest not in self.stored and message.kind == Kind.CAPTURE:
            self.change(wire.decode(message.payload, Capture), Triage.REVIEW)
        self.stored[message.digest] = message.kind
        return Reply(self.epoch, 1000.0, receipts=(Receipt(message.digest),))

    def change(self, capture, triage):
        outcome = Outcome(
            capture.id,
            len(self.changes) + 1,
            patient=capture.patient,
            lesion=capture.lesion,
            assessment=Assessment(triage),
        )
        self.changes.append(outcome)
        return Reply(self.epoch, 1000.0, outcomes=(outcome,))

    def sync(self, cursor):
        after = cursor.number if cursor.epoch == self.epoch else 0
        news = tuple(self.changes[after:][:3])
        page = Page(after, after + len(news), more=len(news) == 3)
        return Reply(self.epoch, 1000.0, outcomes=news, page=page)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.outbox = Outbox(Path(self.folder.name, FILE_NAME))
        self.cloud, self.on_the_way = Cloud(), []
        self.kept, self.withdrawn = [], set()

    @rule(consent=st.booleans())
    def capture(self, consent):
        self.kept.append(keep(self.outbox, picture=bytes(PART_BYTES + 1), consent=consent))

    @precondition(lambda self: self.kept)
    @rule(pick=picks)
    def withdraw(self, pick):
        capture = self.kept[pick % len(self.kept)]
        with self.outbox.write() as db:
            entries.withdraw(db, CLINIC, capture.id)
        self.withdrawn.add(capture.id)

    @rule(losses=st.lists(st.booleans(), min_size=1, max_size=6))
    def send(self, losses):
        for message, lost in zip(next_messages(self.outbox), losses, strict=False):
            if not lost:
                self.on_the_way.append(self.cloud.take(message))

    @rule()
    def sync(self):
        self.on_the_way.append(self.cloud.sync(self._cursor()))

    @precondition(lambda self: self.cloud.changes)
    @rule(pick=picks, triage=st.sampled_from(Triage))
    def change_a_result(self, pick, triage):
        changed = self.cloud.changes[pick % len(self.cloud.changes)].capture
        capture = next(each for each in self.kept if each.id == changed)
        self.on_the_way.append(self.cloud.change(capture, triage))

    @precondition(lambda self: self.on_the_way)
    @rule(order=st.lists(picks, min_size=1, max_size=4))
    def hear(self, order):
        """Replies stay on the way, so that any of them can come again."""
        for pick in order:
            self._apply(self.on_the_way[-1 - pick % len(self.on_the_way)])

    @rule()
    def restore_an_empty_cloud(self):
        self.cloud.epoch, self.cloud.stored, self.cloud.changes = self.cloud.epoch + 1, {}, []

    @rule()
    def restart(self):
        self.outbox.close()
        self.outbox = Outbox(self.outbox.path)

    @invariant()
    def the_harshest_retention_would_spare_all_that_lacks_a_receipt(self):
        with self.outbox.write() as db:
            waiting = "SELECT digest FROM messages WHERE state = 'waiting'"
            unconfirmed = "SELECT id FROM entries WHERE stored_at IS NULL"
            before = [set(db.execute(query)) for query in (waiting, unconfirmed)]
            while retention.prune(db, now=1e11, photo_days=1, lesion_days=1):
                pass
            assert [set(db.execute(query)) for query in (waiting, unconfirmed)] == before
            db.rollback()

    @invariant()
    def only_a_receipt_ends_the_sending(self):
        with self.outbox.read() as db:
            ended = {
                row[0] for row in db.execute("SELECT digest FROM messages WHERE state = 'stored'")
            }
        if self._cursor().epoch == self.cloud.epoch:
            assert ended <= set(self.cloud.stored)

    def teardown(self):
        """Once the link is good, the cloud gets everything and the device its last word."""
        with self.folder:
            self._apply(self.cloud.sync(self._cursor()))
            while window := next_messages(self.outbox):
                for message in window:
                    self._apply(self.cloud.take(message))
            # So that every history has an outcome that comes after a newer one.
            for capture in self.kept[:1]:
                self.on_the_way.append(self.cloud.change(capture, Triage.LOW_RISK))
                self.cloud.change(capture, Triage.URGENT)
            while (reply := self.cloud.sync(self._cursor())).outcomes:
                self._apply(reply)
            for late in reversed(self.on_the_way):
                if late.epoch == self.cloud.epoch:
                    self._apply(late)
            shown = listed(self.outbox)
            self.outbox.close()
        kinds = list(self.cloud.stored.values())
        assert kinds.count(Kind.CAPTURE) == len(self.kept)
        assert kinds.count(Kind.WITHDRAWAL) == len(self.withdrawn)
        pictured = [each for each in self.kept if each.consent and each.id not in self.withdrawn]
        assert kinds.count(Kind.PICTURE) >= 2 * len(pictured)
        last = {outcome.capture: outcome for outcome in self.cloud.changes}
        assert {capture: entry.outcome for capture, entry in shown.items()} == last
        for capture, entry in shown.items():
            assert entry.state is (State.WITHDRAWN if capture in self.withdrawn else State.ANSWERED)

    def _apply(self, reply):
        with self.outbox.write() as db:
            replies.apply(db, CLINIC, DEVICE, reply)

    def _cursor(self):
        with self.outbox.read() as db:
            return replies.cursor(db, DEVICE)


TestHistory = History.TestCase
TestHistory.settings = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, stateful_step_count=40
)
