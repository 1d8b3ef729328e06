"""The wire format, against seeded random messages and random damage."""

import struct
import zlib
from contextlib import suppress
from datetime import date
from pathlib import Path
from uuid import UUID

import msgspec
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lentigo_cloud.fleet.outcomes import PER_REPLY
from lentigo_shared import messages, wire
from lentigo_shared.clinical import Decision, History, Rule, Sex, Side, Site
from lentigo_shared.diagnoses import Diagnosis, Triage
from lentigo_shared.findings import Assessment, Findings, Measures, Refusal
from lentigo_shared.messages import Capture, Outcome, Page, Receipt, Reply
from lentigo_shared.patients import MAX_LENGTH
from tests.support.records import capture_message

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def maybe(strategy):
    return st.none() | strategy


shares, clocks, counts = st.floats(0, 1), st.floats(0, 1e11), st.integers(0, 2**53)
words = st.text("abc019.+-_", min_size=1, max_size=64)
findings = st.builds(
    Findings,
    st.text("0123456789abcdef", min_size=16, max_size=16),
    st.binary(max_size=64),
    st.floats(0, 1e3),
    st.binary(max_size=32),
    maybe(st.builds(Measures, shares, shares, shares, shares, maybe(st.floats(0.1, 1000)))),
    maybe(st.sampled_from(Refusal)),
)
captures = st.builds(
    Capture,
    *(st.uuids(), counts, st.text(max_size=20), st.uuids(), st.uuids(), clocks, findings),
    site=st.sampled_from(Site),
    side=maybe(st.sampled_from(Side)),
    history=st.builds(
        History, maybe(st.integers(0, 130)), maybe(st.sampled_from(Sex)), maybe(st.booleans())
    ),
    consent=st.booleans(),
    heard_at=maybe(clocks),
)
outcomes = st.builds(
    Outcome,
    st.uuids(),
    counts,
    patient=maybe(st.text(max_size=20)),
    assessment=maybe(
        st.builds(
            Assessment, st.sampled_from(Triage), probabilities=maybe(st.tuples(*[shares] * 7))
        )
    ),
    due_on=maybe(st.dates()),
)
receipts = st.builds(Receipt, st.binary(min_size=16, max_size=16), maybe(st.text(max_size=20)))
any_message = st.one_of(
    captures,
    st.builds(messages.Withdrawal, st.uuids()),
    st.builds(messages.PicturePart, st.uuids(), st.just(0), st.just(1), st.binary(min_size=1)),
    st.builds(
        messages.Sync,
        counts,
        counts,
        st.builds(messages.Health, clocks, counts, words, words, counts),
    ),
    st.builds(
        Reply,
        counts,
        clocks,
        st.lists(receipts, max_size=3).map(tuple),
        st.lists(outcomes, max_size=3).map(tuple),
        maybe(st.builds(Page, counts, counts, st.booleans())),
    ),
)
values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def framed(body, *, version=wire.FORMAT):
    """With a right checksum, so that the body is read."""
    return struct.pack(">BI", version, zlib.crc32(body)) + body


def fields_of(message):
    return msgspec.msgpack.decode(wire.encode(message)[5:])


@seeded
@given(any_message)
def test_a_message_comes_back_as_it_was_sent_and_encodes_to_the_same_bytes(message):
    payload = wire.encode(message)
    decoded = wire.decode(payload, type(message))
    assert decoded == message
    assert wire.encode(decoded) == payload


@seeded
@given(any_message, st.data())
def test_a_flipped_bit_a_cut_or_an_added_byte_is_always_noticed(message, data):
    payload = wire.encode(message)
    at, bit = data.draw(st.integers(0, len(payload) - 1)), data.draw(st.integers(0, 7))
    flipped = payload[:at] + bytes([payload[at] ^ 1 << bit]) + payload[at + 1 :]
    for damaged in (flipped, payload[:at], payload + b"\0"):
        assert wire.digest(damaged) != wire.digest(payload)
        with pytest.raises(wire.MessageError):
            wire.decode(damaged, type(message))


@settings(seeded, max_examples=300)
@given(st.binary(max_size=40))
@example(b"\x91" * 60_000)
@example(b"\x81\xa1a" * 20_000)
@example(b"\x81\xa8findings\x81\xa1x" + b"\x91" * 60_000)
@example(b"\xdd\xff\xff\xff\xff")
@example(b"\x81\xa8outcomes\xdd\xff\xff\xff\xff")
@example(b"\x81\x80\x01")
@example(b"\xc7\x0c\xff\x00\x00\x00\x00\x7f" + b"\xff" * 7)
@example(b"\x81\xa7patient\xa2\xff\xfe")
def test_any_body_is_refused_in_one_printable_line_and_can_still_be_shown(body):
    for kind in (Capture, messages.Sync, Reply):
        with pytest.raises(wire.MessageError) as refusal:
            wire.decode(framed(body), kind)
        assert str(refusal.value).isprintable()
        assert len(str(refusal.value)) <= 300
    assert isinstance(repr(wire.inspect(framed(body))), str)


@seeded
@given(captures, st.data())
def test_a_capture_with_any_value_in_any_field_is_refused_or_within_its_limits(capture, data):
    body = fields_of(capture)
    within = data.draw(st.sampled_from([body, body["findings"]]))
    within[data.draw(st.sampled_from(sorted(within)))] = data.draw(values)
    with suppress(wire.MessageError):
        read = wire.decode(framed(msgspec.msgpack.encode(body)), Capture)
        assert 0 <= read.taken_at <= 1e11
        assert 0 <= read.sequence <= 2**53
        assert 0 <= read.findings.scale <= 1e3
        assert wire.decode(wire.encode(read), Capture) == read


@pytest.mark.parametrize("path", [[], ["findings"], ["findings", "measures"], ["history"]])
def test_an_unknown_field_is_refused_at_every_level_so_nothing_can_nest_deeper(path):
    within = body = fields_of(capture_message(history=History(age=40)))
    for name in path:
        within = within[name]
    within["extra"] = [[[]]]
    with pytest.raises(wire.MessageError, match="unknown field `extra`"):
        wire.decode(framed(msgspec.msgpack.encode(body)), Capture)


@pytest.mark.parametrize("number", [float("nan"), float("inf"), -1.0])
def test_a_scale_that_is_no_scale_is_refused(number):
    capture = capture_message(findings=Findings("0" * 16, b"\1", number))
    with pytest.raises(wire.MessageError, match="scale"):
        wire.decode(wire.encode(capture), Capture)


def test_a_message_past_the_size_limit_or_of_a_later_format_says_so():
    with pytest.raises(wire.MessageError, match="65,537 bytes; the limit is 65,536"):
        wire.decode(bytes(wire.MAX_BYTES + 1), Capture)
    with pytest.raises(wire.MessageError, match="format 2; this release reads 1"):
        wire.decode(framed(b"\x80", version=2), Capture)


def test_the_largest_reply_fits_the_limit():
    outcome = Outcome(
        *(UUID(int=1), 2**53, True, True, "𠮷" * MAX_LENGTH, UUID(int=2)),
        Assessment(Triage.CANNOT_ASSESS, Diagnosis.AKIEC, (0.1,) * 7, Refusal.WASHED_OUT),
        *(tuple(Rule), "m" * 64, Decision.FOLLOW_UP, date.max),
    )
    receipt = Receipt(bytes(16), refusal="x" * 300, erased=True)
    for content in ({"outcomes": (outcome,) * PER_REPLY}, {"receipts": (receipt,) * PER_REPLY}):
        reply = Reply(2**53, 1e11, page=Page(2**53, 2**53, True, "m" * 64), **content)
        assert wire.decode(wire.encode(reply), Reply) == reply


def test_the_protocol_document_has_the_right_bytes_and_every_field_and_word():
    text = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    payload = wire.encode(messages.Withdrawal(UUID("00112233-4455-6677-8899-aabbccddeeff")))
    assert f"{payload.hex(' ')}\n{wire.digest(payload).hex()}" in text

    shapes = (Capture, Findings, Measures, History, messages.PicturePart, messages.Sync)
    shapes += (messages.Health, Reply, Receipt, Outcome, Assessment, Page)
    names = [name for shape in shapes for name in shape.__struct_fields__]
    names += [*Site, *Side, *Sex, *Rule, *Decision, *Refusal, *Triage, *Diagnosis]
    assert [name for name in names if f"`{name}`" not in text] == []
