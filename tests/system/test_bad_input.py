"""Each mistake gets one line that names its cause."""

import socket

import pytest

from lentigo_cloud.settings import Settings
from lentigo_edge.device import Device
from lentigo_edge.outbox import sending
from lentigo_lab.stack.local import new_device
from lentigo_shared.errors import LentigoError
from tests.support.stack import run


def only_line(done):
    assert (done.returncode, done.stdout) == (1, "")
    (line,) = done.stderr.splitlines()
    return line


def test_a_port_in_use(sqlite_home):
    port = sqlite_home.settings.api_port
    with socket.create_server(("127.0.0.1", port)):
        line = only_line(run("cloud", "up", "--home", sqlite_home.path))

    assert f"{port}: address already in use" in line
    assert "api_port" in line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wokers = 2", "wokers: no such setting"),
        ("api_port = 70000", "api_port: Input should be less than"),
        ("queue_url = 'amqp://queue'", "queue_url: must start with redis://"),
        ("listen = ", "not valid TOML"),
    ],
)
def test_a_wrong_setting(tmp_path, text, cause):
    (tmp_path / "settings.toml").write_text(text)

    with pytest.raises(LentigoError, match=cause):
        Settings.load(tmp_path)


def test_a_device_that_is_not_enrolled(tmp_path):
    assert "enrol" in only_line(run("edge", "status", "--home", tmp_path))


def test_a_file_that_is_no_photo_leaves_the_outbox_empty(sqlite_home, tmp_path):
    folder = new_device(sqlite_home, tmp_path / "device", name="Room 1")
    (notes := tmp_path / "notes.jpg").write_text("not a photo")

    line = only_line(run("edge", "capture", notes, "--patient", "P-1", "--home", folder))

    assert "photo" in line
    device = Device.open(folder)
    with device.outbox.read() as db:
        assert sending.backlog(db, device.identity.clinic).captures == 0
