import csv
import json

import numpy as np
import pytest
from PIL import Image

from lentigo_cloud.model import Classifier
from lentigo_edge.vision.examiner import Examiner
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES
from tests.support.datasets import drawn_photo, flat_picture, lay_out, run_lab


@pytest.fixture
def predict(tmp_path, capsys):
    def run(*arguments):
        out = tmp_path / "out/p.csv"
        done = run_lab(capsys, "predict", "--out", out, *arguments)
        text = out.read_text(encoding="utf-8") if out.exists() else ""
        done.header = text.partition("\n")[0]
        done.rows = {row["image"]: row for row in csv.DictReader(text.splitlines())}
        return done

    return run


def test_rows_are_what_the_edge_and_the_worker_give(tmp_path, predict):
    lay_out(tmp_path, {"in/deep/痣.JPG": drawn_photo(0), "one.two.jpg": drawn_photo(1)})
    run = predict(tmp_path / "in", tmp_path / "one.two.jpg")
    assert run.status == 0
    assert run.header == "image,label,triage,reason,mel,nv,bcc,akiec,bkl,df,vasc"
    assert list(run.rows) == ["痣", "one.two"]
    assert "model's triage alone" in run.err
    bundle = Bundle.open()
    findings = [Examiner(bundle).examine(drawn_photo(seed)).findings for seed in (0, 1)]
    for row, answer in zip(run.rows.values(), Classifier(bundle).assess(findings), strict=True):
        assert (row["label"], row["triage"], row["reason"]) == (answer.label, answer.triage, "")
        assert [float(row[d]) for d in DIAGNOSES] == pytest.approx(answer.probabilities, abs=1e-6)


def test_a_refusal_is_a_row_and_numeric_for_the_challenge(tmp_path, predict):
    flat_picture(tmp_path / "night.png")
    run = predict(tmp_path)
    assert run.status == 0
    assert list(run.rows["night"].values()) == ["night", "", "cannot_assess", "dark", *[""] * 7]
    run = predict(tmp_path, "--format", "isic")
    assert run.header == "image,MEL,NV,BCC,AKIEC,BKL,DF,VASC"
    assert sum(float(run.rows["night"][d.upper()]) for d in DIAGNOSES) == pytest.approx(1)


def test_each_broken_file_gets_one_line_and_the_others_go_on(tmp_path, predict):
    lay_out(tmp_path, {"a\n.jpg": drawn_photo(0)[:900], "b.jpg": drawn_photo(0)})
    (tmp_path / "c.jpg").symlink_to(tmp_path / "gone")
    run = predict(tmp_path, "--json")
    assert (run.status, list(run.rows)) == (1, ["b"])
    assert [line.split(": ")[1] for line in run.err.splitlines()] == [
        f"{tmp_path}/a\\n.jpg",
        f"{tmp_path}/c.jpg",
    ]
    assert json.loads(run.out)["images"] == 1


def test_namesakes_keep_a_row_and_a_mask_each_and_formulas_stay_text(tmp_path, predict):
    seeds = {"x/1.jpg": 0, "y/1.jpg": 1, "z/1.jpg": 1, "k.jpg": 0, "K.jpeg": 1, "=1+1.jpg": 0}
    lay_out(tmp_path / "in", {name: drawn_photo(seed) for name, seed in seeds.items()})
    run = predict(tmp_path / "in", "--masks", tmp_path / "m")
    assert set(run.rows) == {"x/1", "y/1", "k.jpg", "K.jpeg", "'=1+1"}
    first, same, other = (float(run.rows[name]["mel"]) for name in ("x/1", "k.jpg", "y/1"))
    assert same == pytest.approx(first, abs=1e-6) != other
    assert len(list((tmp_path / "m").rglob("*.png"))) == 5


def test_masks_have_the_photo_s_size_and_are_not_scored_by_the_next_run(tmp_path, predict):
    lay_out(tmp_path, {"a.jpg": drawn_photo(0)})
    with Image.open(tmp_path / "a.jpg") as photo:
        photo.resize((900, 1200)).save(tmp_path / "a.jpg")
    for _ in range(2):
        assert list(predict(tmp_path, "--masks", tmp_path).rows) == ["a"]
    with Image.open(tmp_path / "a.png") as mask:
        assert (mask.size, np.unique(mask).tolist()) == ((900, 1200), [0, 255])


def test_a_mask_never_replaces_a_photo(tmp_path, predict):
    flat_picture(tmp_path / "a.png")
    before = (tmp_path / "a.png").read_bytes()
    assert "A mask would replace" in predict(tmp_path, "--masks", tmp_path).err
    assert (tmp_path / "a.png").read_bytes() == before


@pytest.mark.parametrize(("path", "cause"), [("none", "does not exist"), ("out", "No photos in")])
def test_a_wrong_path_gets_one_line_and_keeps_the_last_results(tmp_path, predict, path, cause):
    lay_out(tmp_path, {"out/p.csv": "earlier"})
    run = predict(tmp_path / path)
    assert (run.status, run.err.count("\n"), run.header) == (1, 1, "earlier")
    assert cause in run.err
