"""The model commands, on a cloud whose devices and worker the test plays."""

import json
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import select
from typer.testing import CliRunner

from lentigo_cloud.cli import app
from lentigo_cloud.store.tables.records import Result
from lentigo_cloud.worker.scoring import score_batch
from lentigo_shared.bundle import EXTRACTOR, Bundle, Thresholds
from lentigo_shared.errors import LentigoError
from tests.support.bundles import ALL_URGENT, damage, derive, findings_of


@pytest.fixture(scope="module")
def default():
    return Bundle.open()


@pytest.fixture(scope="module")
def alarming(tmp_path_factory):
    """Another classifier for the same features."""
    return derive(tmp_path_factory.mktemp("bundle") / "alarming", thresholds=ALL_URGENT)


@pytest.fixture(scope="module")
def successor(tmp_path_factory):
    return derive(tmp_path_factory.mktemp("bundle") / "successor", extractor_tail=bytes(16))


def model(clinic, *arguments):
    words = ["model", *map(str, arguments), "--home", str(clinic.home.path), "--json"]
    return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)


def try_out(clinic, bundle):
    version = model(clinic, "add", bundle.path)["version"]
    name = clinic.name
    model(clinic, "rollout", version.upper(), "--device", "room 1", "--clinic", name)
    return version


def release(clinic, bundle):
    version = try_out(clinic, bundle)
    clinic.report(clinic.device, model=version)
    model(clinic, "rollout", version, "--all")
    return version


def scored(clinic, bundle, **fields):
    photo = clinic.photo(None, findings=findings_of(bundle), **fields)
    score_batch(clinic.home, [photo.id])
    return photo


def model_of(clinic, photo):
    return clinic.case(photo)["model_version"]


def history(clinic, photo):
    with clinic.home.database.read() as session:
        query = select(Result.model).where(Result.capture_id == photo.id).order_by(Result.id)
        return list(session.scalars(query))


def test_a_model_goes_to_chosen_devices_and_only_then_to_all(only_clinic, default, alarming):
    clinic, old, new = only_clinic, default.manifest.version, alarming.manifest.version
    first, second = clinic.device, clinic.add_device("Room 2")
    model(clinic, "add", alarming.path)
    assert clinic.report(first).model == old
    with pytest.raises(LentigoError, match="with --device first"):
        model(clinic, "rollout", new, "--all")

    try_out(clinic, alarming)
    assert (clinic.report(first).model, clinic.report(second).model) == (new, old)
    assert model_of(clinic, scored(clinic, default, device=first)) == new
    assert model_of(clinic, scored(clinic, default, device=second)) == old
    clinic.report(first, update_fault=f"Model {new} is not installed. It failed its trial.")
    with pytest.raises(LentigoError, match="failed its trial"):
        model(clinic, "rollout", new, "--all")

    clinic.report(first, model=new)
    model(clinic, "rollout", new, "--all")
    assert clinic.report(second, model=old).model == new
    assert clinic.report(clinic.add_device("Added later")).model == new
    assert model_of(clinic, scored(clinic, default, device=second)) == new
    listed = [list(each.values())[2:] for each in model(clinic, "list")["items"]]
    assert listed == [["former", 0, 1, {}], ["fleet", 3, 2, {}]]


def test_rescoring_adds_results_and_a_rollback_takes_them_back(only_clinic, default, alarming):
    clinic, old = only_clinic, default.manifest.version
    reviewed, withdrawn, long_ago = (clinic.photo(findings=findings_of(default)) for _ in range(3))
    review = clinic.review(reviewed)["review"]
    clinic.review(long_ago)
    assert clinic.post(withdrawn, "withdrawal", reason="Wrong patient").is_success
    new = release(clinic, alarming)
    clinic.let_pass(timedelta(days=10))
    assert model(clinic, "rescore", "--days", 9)["rescored"] == 0
    clinic.let_pass(timedelta(days=-10))

    counts = {"rescored": 2, "rose": 2, "fell": 0, "returned": 2}
    assert model(clinic, "rescore", "--dry-run") == counts | {"dry_run": True}
    assert clinic.waiting() == []
    assert model(clinic, "rescore") == counts | {"dry_run": False}
    assert model(clinic, "rescore")["rescored"] == 0
    assert clinic.waiting() == [(str(each.uid), "urgent") for each in (reviewed, long_ago)]
    assert clinic.case(reviewed)["review"] == review
    assert history(clinic, withdrawn) == ["test-model"]

    undone = model(clinic, "rollback")
    assert (undone["rolled_back"], undone["version"], undone["rescored"]) == (new, old, 2)
    assert model_of(clinic, reviewed) == old
    assert history(clinic, reviewed) == ["test-model", new, old]
    assert clinic.case(reviewed)["review"] == review
    with pytest.raises(LentigoError, match="nothing to roll back"):
        model(clinic, "rollback")

    entries = clinic.get("/audit", limit=1000)["items"][::-1]
    assert [(e["action"], e["subject"]) for e in entries if not (e["user"] or e["token"])] == [
        ("add", f"model {new}"),
        ("roll_out", f"model {new}"),
        ("roll_out", f"device {clinic.device.id}"),
        ("roll_out", f"model {new}"),
        *[("rescore", f"model {new}")] * 3,
        ("roll_back", f"model {new}"),
    ]
    assert {entry["subject_name"] for entry in entries} == {None, "Room 1"}


def test_each_extractor_keeps_its_own_classifier(only_clinic, default, alarming, successor):
    clinic = only_clinic
    early = scored(clinic, successor)
    assert model_of(clinic, early) is None
    middle, last = release(clinic, alarming), release(clinic, successor)
    score_batch(clinic.home, [early.id])
    backlog = scored(clinic, default)
    assert (model_of(clinic, early), model_of(clinic, backlog)) == (last, middle)

    damage(clinic.home.bundles / middle / EXTRACTOR)
    with pytest.raises(LentigoError, match=f"{middle} is damaged"):
        model(clinic, "rollback")
    model(clinic, "add", alarming.path)
    assert model(clinic, "rollback")["kept"] == 1
    assert clinic.report(clinic.device, model=last).model == middle
    assert model_of(clinic, scored(clinic, successor)) == last
    model(clinic, "rollback")
    assert model_of(clinic, backlog) == default.manifest.version


def test_a_trial_ends_with_a_rollback_and_holds_off_another(clinic, default, alarming, successor):
    tried = try_out(clinic, alarming)
    photo = scored(clinic, default)
    with pytest.raises(LentigoError, match=f"{tried} is on trial"):
        try_out(clinic, successor)
    assert model(clinic, "rollback")["rolled_back"] == tried
    assert clinic.report(clinic.device).model == model_of(clinic, photo) == default.manifest.version


def test_a_damaged_copy_is_not_rolled_out_and_adding_again_mends_it(clinic, tmp_path):
    bundle = derive(tmp_path / "bundle", thresholds=Thresholds(0.0, 0.5))
    version = model(clinic, "add", bundle.path)["version"]
    damage(clinic.home.bundles / version / EXTRACTOR)
    with pytest.raises(LentigoError, match="is damaged: add the bundle again"):
        model(clinic, "rollout", version, "--all")
    assert try_out(clinic, bundle) == model(clinic, "rollback")["rolled_back"]


@pytest.mark.parametrize(
    ("flaw", "cause"),
    [
        ({"files": {"trial.safetensors": None}}, "has no trial.safetensors"),
        ({"files": {"classifier.safetensors": b"no arrays"}}, "does not run"),
        ({"trial": {"features": np.full(1, np.nan)}}, "does not run"),
    ],
)
def test_a_bundle_that_cannot_work_is_not_added(clinic, tmp_path, flaw, cause):
    bundle = derive(tmp_path / "bundle", **flaw)
    with pytest.raises(LentigoError, match=cause):
        model(clinic, "add", bundle.path)
    with pytest.raises(LentigoError, match="No model has the version"):
        model(clinic, "rollout", bundle.manifest.version, "--all")
