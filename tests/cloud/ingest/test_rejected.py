"""`lentigo-cloud rejected`."""

import json

import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from lentigo_cloud.cli.rejected import app
from lentigo_cloud.store.tables.people import AuditEntry
from lentigo_cloud.store.tables.records import Capture
from tests.support.records import add_device, capture_message, deliver
from tests.support.triggers import failing_inserts


@pytest.fixture
def rejected(sqlite_home):
    return lambda *words: CliRunner().invoke(app, [*words, "--home", str(sqlite_home.path)])


def test_the_operator_lists_shows_retries_and_discards(sqlite_home, rejected):
    assert rejected("list").stdout == "No message is set aside.\n"
    device, capture = add_device(sqlite_home, name="Room 1"), capture_message(patient="Zoë-7")
    with failing_inserts(sqlite_home, "captures"):
        deliver(sqlite_home, device, capture, ("capture", b"\xff" * 40))

    table = rejected("list").stdout
    assert "Room 1" in table
    assert "checksum is wrong" in table
    assert "Zoë" not in table
    assert "'patient': 'Zoë-7'" in rejected("show", "1").stdout
    assert "\\xff" in rejected("show", "2").stdout

    retried = rejected("retry", "--all")
    assert (retried.exit_code, retried.stdout) == (1, "Message 1 is taken in.\n")
    assert "Message 2 stays set aside. The message is damaged" in retried.stderr
    with sqlite_home.database.read() as session:
        assert session.scalars(select(Capture.uid)).all() == [capture.id]
        assert "rejectedmessage 1" in session.scalars(select(AuditEntry.subject)).all()
    assert [each["id"] for each in json.loads(rejected("list", "--json").stdout)["messages"]] == [2]

    assert rejected("discard", "2").exit_code == 0
    assert str(rejected("show", "2").exception) == "No message 2 is set aside."
    assert str(rejected("discard").exception) == "Give either a message's ID or --all."
