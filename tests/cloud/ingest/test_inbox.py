"""Fair shares, on a clock that the test moves."""

from collections import Counter
from threading import Condition

from lentigo_cloud.ingest import inbox as limits
from lentigo_cloud.ingest.inbox import MAX_WAITING, RATE, Envelope, Inbox


def flood(inbox, device, count, *, payload=None):
    for number in range(count):
        inbox.put(Envelope(device, "capture", payload or str(number).encode()))


def test_a_quiet_device_is_in_the_next_batch_however_much_a_noisy_one_has_sent():
    inbox = Inbox(clock=lambda: 0.0)
    flood(inbox, "noisy", 10_000)
    flood(inbox, "quiet", 3)
    assert Counter(each.device for each in inbox.take(6, timeout=0)) == {"noisy": 3, "quiet": 3}


def test_messages_past_the_rate_wait_in_order_and_hold_up_no_other_device():
    now = 0.0
    inbox = Inbox(clock=lambda: now)
    for _ in range(RATE // 100):
        flood(inbox, "noisy", 100)
        assert len(inbox.take(500, timeout=0)) == 100
    flood(inbox, "noisy", 200)
    flood(inbox, "quiet", 1)
    assert [each.device for each in inbox.take(500, timeout=0)] == ["quiet"]

    now = 0.25
    taken = inbox.take(500, timeout=0)
    assert len(taken) == RATE / 4
    now = 1.0
    assert [int(each.payload) for each in taken + inbox.take(500, timeout=0)] == list(range(200))


def test_noisy_devices_fill_no_more_than_the_limit_and_lock_nobody_out():
    inbox, large = Inbox(clock=lambda: 0.0), bytes(2**17)
    for device in "abcdefgh":
        flood(inbox, device, 2 * MAX_WAITING, payload=large)
    flood(inbox, "quiet", 1)
    taken = inbox.take(10_000, timeout=0)
    assert "quiet" in {each.device for each in taken}
    assert sum(len(each.payload) for each in taken) < limits.MAX_WAITING_BYTES + 8 * len(large)


def test_a_routine_report_waits_for_company_and_nothing_else_does(monkeypatch):
    waits = []
    monkeypatch.setattr(Condition, "wait", lambda _, timeout: waits.append(timeout))
    inbox = Inbox(clock=lambda: 100.0)
    for device, kind, expected in [
        ("idle", "sync", [7]),
        ("busy", "capture", []),
        ("busy", "sync", []),
    ]:
        waits.clear()
        inbox.put(message := Envelope(device, kind, b""))
        assert (inbox.take(500, timeout=7), waits) == ([message], expected)
