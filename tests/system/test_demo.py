import json
import os
import signal
import subprocess
from pathlib import Path

import httpx

from lentigo_lab.demo.examples import SHIPPED, shipped
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.bundle import Bundle
from lentigo_shared.children import python_command
from tests.support.stack import eventually, run


def processes_marked(mark):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [environment.parent.name] * (mark.encode() in environment.read_bytes())
        except OSError:
            continue
    return found


def test_the_demo_serves_until_ctrl_c_and_leaves_nothing_behind(tmp_path):
    command = python_command("lentigo_lab", "demo", "--limit", "10", "--json")
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        process_group=0,
    ) as demo:
        try:
            told = json.loads(demo.stdout.readline() or demo.stderr.read())
            assert (told["captured"], told["results"]) == (10, 10)

            bearer = {"Authorization": f"Bearer {told['token']}"}
            patients = httpx.get(f"{told['url']}/api/v1/patients", headers=bearer, timeout=60)
            kinds = {item["id"].split("-")[0] for item in patients.json()["items"]}
            assert kinds == {"SYNTHETIC", "HAM10000"}
            fhir = httpx.get(f"{told['url']}/fhir/Patient", headers=bearer, timeout=60)
            assert fhir.json()["resourceType"] == "Bundle"
            with httpx.Client(follow_redirects=True, timeout=60) as browser:
                assert "SYNTHETIC-" in browser.get(told["sign_in"]).text
                assert browser.get(told["station"]).status_code == 200
        finally:
            os.killpg(demo.pid, signal.SIGINT)
        rest, errors = demo.communicate(timeout=60)

    assert (demo.returncode, rest) == (0, "")
    assert "Traceback" not in errors
    eventually(lambda: not processes_marked(f"TMPDIR={tmp_path}"), seconds=10)
    assert list(tmp_path.iterdir()) == []


def test_a_broken_image_gets_one_line_and_the_others_go_on(tmp_path):
    photos = tmp_path / "photos"
    photos.mkdir()
    (photos / "whole.jpg").write_bytes(synthetic_photo(1))
    (photos / "cut.jpg").write_bytes(synthetic_photo(2)[:2000])

    done = run("lab", "demo", "--data", photos, "--home", tmp_path / "home", "--json", "--exit")

    told = json.loads(done.stdout)
    assert (done.returncode, told["captured"], told["results"]) == (0, 1, 1)
    (line,) = done.stderr.splitlines()
    assert "cut.jpg: The photo is damaged" in line


def test_a_missing_folder_gets_one_line(tmp_path):
    done = run("lab", "demo", "--data", tmp_path / "nowhere")

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "nowhere" in line


def test_the_shipped_findings_are_of_the_shipped_extractor_and_new_to_the_model():
    bundle, found = Bundle.open(), shipped()

    assert len(found) == SHIPPED
    assert {each.extractor for each in found.values()} == {bundle.manifest.extractor}
    assert not found.keys() & bundle.fitted.images
