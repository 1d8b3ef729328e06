"""A photo's whole way, by the commands that users type, on each stack."""

import csv
import json
from urllib.parse import quote

import httpx
import pytest
from sqlalchemy import func, select

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.fleet.clinics import find_clinic
from lentigo_cloud.store.tables.records import Result
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.children import Child, python_command, stop_all
from lentigo_shared.diagnoses import DIAGNOSES
from tests.support.stack import eventually, run

PHOTOS = 5


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photos")
    for seed in range(PHOTOS):
        (folder / f"lesion-{seed}.jpg").write_bytes(synthetic_photo(seed))
    return folder


@pytest.fixture(scope="module")
def predicted(photos, tmp_path_factory):
    out = tmp_path_factory.mktemp("predicted") / "out.csv"
    assert run("lab", "predict", photos, "--out", out).returncode == 0
    rows = csv.DictReader(out.read_text().splitlines())
    return {row["image"]: {code: float(row[code]) for code in DIAGNOSES} for row in rows}


@pytest.fixture(scope="module")
def token(stack):
    with stack.home.database.write() as session:
        return add_token(session, find_clinic(session, None), name="Test", scopes=Scope)


@pytest.fixture(scope="module")
def api(stack, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{stack.url}/api/v1", headers=headers, timeout=60) as client:
        yield client


def test_a_capture_made_offline_reaches_the_clinician_and_comes_back(stack, api, photos, predicted):
    device, patient = stack.device(), "Zoë 12/007"
    home = ("--home", device.home)

    offline = run("edge", "capture", photos / "lesion-0.jpg", "--patient", patient, *home)
    assert "safe on this device" in offline.stdout
    assert json.loads(run("edge", "status", "--json", *home).stdout)["backlog"] == 1

    agent = Child("agent", python_command("lentigo_edge", "run", *home), log=device.home / "log")
    agent.start()
    try:
        eventually(lambda: api.get("/patients", params={"q": "zoë"}).json()["items"])
        arguments = photos / "lesion-1.jpg", "--patient", patient, "--wait", 90, "--json"
        shown = json.loads(run("edge", "capture", *arguments, *home).stdout)
        status = json.loads(run("edge", "status", "--json", *home).stdout)
    finally:
        stop_all([agent])

    assert (status["link"], status["backlog"]) == ("connected", 0)
    assert shown["probabilities"] == pytest.approx(predicted["lesion-1"], abs=1e-6)
    results = api.get(f"/patients/{quote(patient, safe='')}/results").json()
    assert [item["probabilities"] for item in results["items"]] == [
        pytest.approx(predicted[name], abs=1e-6) for name in ("lesion-1", "lesion-0")
    ]
    assert api.get(f"/captures/{shown['id']}").json()["patient_id"] == patient
    assert httpx.get(f"{stack.url}/api/v1/captures/{shown['id']}").status_code == 401
    assert "/007" not in stack.log + (device.home / "log").read_text()


def test_the_simulator_gives_each_image_one_result_like_predict(
    stack, api, token, photos, predicted, tmp_path
):
    # One way of aiming on each stack, which keeps the test short.
    on_servers = stack.home.settings.queue_url
    aim = ("--url", stack.url, "--token", token) if on_servers else ("--home", stack.home.path)
    with stack.home.database.read() as session:
        before = session.scalar(select(func.count(Result.id)))

    out = tmp_path / "sent.csv"
    done = run("lab", "simulate", "--data", photos, "--devices", 2, "--out", out, "--json", *aim)

    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    assert (summary["sent"], summary["results"], summary["accuracy"]) == (PHOTOS, PHOTOS, None)
    assert summary["largest_message_bytes"] <= 2500
    stored = {
        row["image"]: api.get(f"/captures/{row['capture_id']}").json()["probabilities"]
        for row in csv.DictReader(out.read_text().splitlines())
    }
    assert stored == {name: pytest.approx(row, abs=1e-6) for name, row in predicted.items()}
    with stack.home.database.read() as session:
        assert session.scalar(select(func.count(Result.id))) == before + PHOTOS
