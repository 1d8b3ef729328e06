from dataclasses import replace
from datetime import timedelta
from queue import SimpleQueue
from types import SimpleNamespace

import pytest
from cryptography import x509

from lentigo_cloud.pki import servers
from lentigo_cloud.setup import set_up
from lentigo_cloud.store.tables.base import now
from lentigo_shared.errors import LentigoError
from tests.support.gateway import signed_at


def read(path):
    return x509.load_pem_x509_certificate(path.read_bytes())


@pytest.mark.parametrize(("age", "renewed"), [(200, False), (300, True), (900, True), (-30, True)])
def test_the_clouds_certificates_renew_when_due_or_not_yet_valid(sqlite_home, age, renewed):
    for file in (servers.server_file, servers.internal_file):
        file(sqlite_home).unlink()
        with signed_at(now() - timedelta(days=age)):
            before = read(file(sqlite_home))
        assert (read(file(sqlite_home)) != before) == renewed


def test_a_new_host_name_joins_the_former_ones(sqlite_home):
    for host in ("old.example.org", "new.example.org"):
        settings = sqlite_home.settings.model_copy(update={"public_host": host})
        shown = read(servers.server_file(replace(sqlite_home, settings=settings)))
    names = shown.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {"old.example.org", "new.example.org"} <= set(names.get_values_for_type(x509.DNSName))


def test_a_damaged_certificate_is_made_anew(sqlite_home):
    servers.server_file(sqlite_home).write_text("")
    assert read(servers.server_file(sqlite_home)).not_valid_after_utc > now()


def test_a_lost_authority_is_never_replaced_in_silence(sqlite_home):
    (sqlite_home.keys / "authority.pem").unlink()
    with pytest.raises(LentigoError, match="Restore a backup"):
        set_up(sqlite_home)


def test_a_running_api_is_given_the_renewed_certificate(sqlite_home, monkeypatch):
    monkeypatch.setattr(servers, "CHECK_SECONDS", 0.01)
    servers.server_file(sqlite_home).unlink()
    with signed_at(now() - timedelta(days=300)):
        servers.server_file(sqlite_home)
    loaded = SimpleQueue()
    servers.keep_fresh(sqlite_home, SimpleNamespace(load_cert_chain=loaded.put))
    assert (read(loaded.get(timeout=60)).not_valid_after_utc - now()).days == 364
