import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lentigo_lab.data import download, read_dataset
from tests.support.datasets import run_lab


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        if self.path not in server.files:
            return self.send_error(404)
        asked = self.headers.get("Range", "bytes=0-")
        start = int(asked[6:-1]) if server.ranges else 0
        server.asked.append((self.path, asked))
        body = server.files[self.path][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: server.cuts.pop(0)] if server.cuts else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        for name in ("inner/a.jpg", "../../b.jpg", "__MACOSX/._a.jpg"):
            packed.writestr(name, name * 100)
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files = {"/1": archive.getvalue(), "/2": b"image,dx\na,mel\nb,nv\n"}
    server.ranges, server.cuts, server.asked = True, [], []
    remotes = [
        download.Remote(name, address, hashlib.md5(server.files[f"/{address}"]).hexdigest())
        for name, address in (("images.zip", "1"), ("metadata.csv", "2"))
    ]
    monkeypatch.setattr(download, "HAM10000", remotes)
    monkeypatch.setattr(download, "DATAVERSE", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(download, "RETRY_AFTER_S", (0,))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def fetch(server, tmp_path, capsys):
    return lambda: run_lab(capsys, "data", "download", tmp_path / "in/set")


def test_it_shows_the_licence_unpacks_inside_the_folder_and_fetches_once(server, fetch, tmp_path):
    assert "CC BY-NC 4.0" in fetch().err
    assert fetch().status == 0
    assert len(server.asked) == 2
    assert sorted(str(p.relative_to(tmp_path / "in/set")) for p in tmp_path.rglob("*.*")) == [
        "LICENCE.md",
        "images/a.jpg",
        "images/b.jpg",
        "metadata.csv",
    ]
    assert [sample.label for sample in read_dataset(tmp_path / "in/set")] == ["mel", "nv"]


def test_it_resumes_after_a_drop_and_after_giving_up(server, fetch):
    server.cuts = [100, 200, 0]
    assert "Run again to resume" in fetch().err
    assert fetch().status == 0
    assert [asked for _, asked in server.asked[:4]] == [f"bytes={n}-" for n in (0, 100, 300, 300)]


def test_a_server_without_ranges_starts_the_file_again(server, fetch):
    server.ranges, server.cuts = False, [100]
    assert fetch().status == 0


def test_a_wrong_checksum_keeps_nothing(server, fetch, tmp_path):
    server.files["/1"] += b"x"
    assert "images.zip does not match its published checksum" in fetch().err
    assert list((tmp_path / "in/set").iterdir()) == []


def test_a_missing_file_names_the_status(server, fetch):
    del server.files["/1"]
    assert fetch().err.endswith("/1 answers 404\n")


def test_an_archive_that_swells_is_refused(fetch, monkeypatch):
    monkeypatch.setattr(download, "MAX_UNPACKED_BYTES", 1000)
    assert "unpacks to more than it should" in fetch().err
