"""A device against the real API. Whatever goes wrong, it keeps the bundle that it has."""

import os
from dataclasses import replace
from types import SimpleNamespace

import pytest

from lentigo_cloud.fleet.models import keep_bundle
from lentigo_cloud.store.tables.fleet import Model
from lentigo_cloud.web.app import create_app
from lentigo_edge.device import Device
from lentigo_edge.updates import download as downloading
from lentigo_edge.updates import shelf, updater
from lentigo_edge.updates.download import download
from lentigo_edge.updates.trial import try_bundle
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared import keys
from lentigo_shared.bundle import EXTRACTOR, Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.messages import Page, Reply
from lentigo_shared.releases import FILE_PATH, RELEASE_PATH, Release
from tests.support.browser import serving
from tests.support.bundles import ALL_URGENT, damage, derive
from tests.support.stack import eventually
from tests.support.web import with_token


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    folder = tmp_path_factory.mktemp("updates")
    home = new_cloud(folder / "cloud")
    bundle = derive(folder / "bundle", thresholds=ALL_URGENT, extractor_tail=bytes(16))
    with home.database.write() as session:
        keep_bundle(home, session, bundle)
    with serving(create_app(home)) as url:
        yield SimpleNamespace(home=home, url=url, bundle=bundle, version=bundle.manifest.version)
    home.database.engine.dispose()


@pytest.fixture
def device(cloud, tmp_path):
    device = Device.open(new_device(cloud.home, tmp_path / "device", name=tmp_path.name))
    device.identity.credentials = replace(device.identity.credentials, url=cloud.url)
    return device


def fetch(cloud, device):
    return download(device.home, device.identity, cloud.version)


def left_behind(cloud, device, content):
    (shelf.make_room(device.home, cloud.version) / f"{EXTRACTOR}.part").write_bytes(content)


def test_a_download_that_was_cut_after_its_last_byte_ends(cloud, device):
    left_behind(cloud, device, cloud.bundle.file(EXTRACTOR).read_bytes())
    assert fetch(cloud, device).manifest == cloud.bundle.manifest


def test_what_a_power_cut_garbled_is_thrown_away(cloud, device):
    left_behind(cloud, device, bytes(4096))
    with pytest.raises(LentigoError, match="arrived damaged"):
        fetch(cloud, device)
    assert fetch(cloud, device).manifest == cloud.bundle.manifest


def test_a_download_leaves_room_for_the_outbox(cloud, device, monkeypatch):
    monkeypatch.setattr(downloading, "RESERVE_BYTES", 10**18)
    with pytest.raises(LentigoError, match="MB more free space"):
        fetch(cloud, device)


@pytest.mark.parametrize(
    ("swap", "cause"),
    [
        (lambda own, _: Release.sign(own.manifest, keys.new_key()), "not signed"),
        (lambda own, _: Release(own.manifest + b" ", own.signature), "not signed"),
        (lambda _, other: other, "in its place"),
    ],
)
def test_only_the_signed_bundle_that_was_asked_for_is_taken(cloud, device, swap, cause):
    with cloud.home.database.write() as session:
        model = session.get(Model, cloud.version)
        own, other = model.release, session.get(Model, device.bundle.manifest.version).release
        model.release = swap(own, other)
    try:
        with pytest.raises(LentigoError, match=cause):
            fetch(cloud, device)
    finally:
        with cloud.home.database.write() as session:
            session.get(Model, cloud.version).release = own
    assert not (device.home / shelf.FOLDER).exists()


def test_only_devices_get_bundles_and_only_the_listed_files(cloud, device):
    path = FILE_PATH.format(version=cloud.version, name=EXTRACTOR)
    administrator = with_token(cloud.home)
    assert administrator.get(path).status_code == 401
    assert administrator.get(RELEASE_PATH.format(version=cloud.version)).status_code == 401
    (cloud.home.bundles / cloud.version / "notes.txt").write_text("The operator's own")
    with device.identity.signed_get(path.replace(EXTRACTOR, "notes.txt")) as answer:
        assert answer.status_code == 404


def test_a_whole_bundle_that_answers_wrongly_or_not_at_all_fails_its_trial(tmp_path):
    features = Bundle.open().arrays("trial")["features"]
    with pytest.raises(LentigoError, match="other features than in training"):
        try_bundle(derive(tmp_path / "wrong", trial={"features": features[::-1].copy()}))
    with pytest.raises(LentigoError, match="failed its trial"):
        try_bundle(derive(tmp_path / "noise", files={EXTRACTOR: os.urandom(1000)}))


def test_a_damaged_bundle_gives_way_to_the_one_before_and_old_ones_go(tmp_path):
    default, versions = Bundle.open().manifest.version, ["none"]
    for size in (4, 8, 12):
        bundle = derive(tmp_path / "new", files={EXTRACTOR: bytes(size)})
        versions.append(bundle.manifest.version)
        bundle.path.replace(shelf.make_room(tmp_path, versions[-1]))
        shelf.choose(tmp_path, versions[-1], former=versions[-2])
    folder = tmp_path / shelf.FOLDER
    assert {each.name for each in folder.iterdir()} == {*versions[-2:], "running"}
    for damaged, next_best in ((versions[3], versions[2]), (versions[2], default)):
        damage(folder / damaged / EXTRACTOR)
        assert next(shelf.bundles(tmp_path)).manifest.version == next_best


def test_a_bundle_rolled_back_on_its_way_is_never_run(cloud, device, monkeypatch):
    old = device.bundle.manifest.version
    uplink = SimpleNamespace(listeners=[], sync_now=lambda: None)

    def name(version):
        uplink.listeners[0](Reply(0, 0, page=Page(0, 0, model=version)))

    monkeypatch.setattr(updater, "try_bundle", lambda _: name(old))
    device.update_fault = "An earlier attempt failed."
    with updater.Updater(device, uplink):
        name(cloud.version)
        eventually(lambda: device.update_fault is None)
    assert device.bundle.manifest.version == Device.open(device.home).bundle.manifest.version == old
