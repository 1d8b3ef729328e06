"""Each command from end to end, on discs whose class is plain to see."""

import json
from unittest.mock import Mock

import cv2
import numpy as np
import pandas as pd
import pytest

from lentigo_lab.papers.hosseinzadeh import extractors
from tests.support.datasets import run_lab

SPLITS = ["train"] * 8 + ["val"] * 2 + ["test"] * 2
LABELS = ["mel", "nv"] * len(SPLITS)


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr("lentigo_lab.evaluation.intervals.RESAMPLES", 20)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A melanoma is dark and spotted, and a naevus is light and plain."""
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for n, label in enumerate(LABELS):
        mask = cv2.circle(np.zeros((192, 256), np.uint8), (128, 96), 50 + n // 2, 255, -1)
        photo = np.full((192, 256, 3), (170, 180, 220), np.uint8)
        photo[mask > 0] = (40, 40, 60) if label == "mel" else (70, 100, 140)
        for spot in random.integers(-30, 30, (12 * (label == "mel"), 2)):
            cv2.circle(photo, (spot + np.array([128, 96])).tolist(), 4, (0, 0, 0), -1)
        cv2.imwrite(folder / f"p{n}.png", photo)
        cv2.imwrite(folder / f"p{n}_segmentation.png", mask)
    names = [f"p{n}" for n in range(len(LABELS))]
    table = pd.DataFrame({"image": names, "label": LABELS, "split": np.repeat(SPLITS, 2)})
    table.to_csv(folder / "labels.csv", index=False)
    return folder


@pytest.fixture
def hmnist(tmp_path):
    names = [f"p{n}" for n in range(len(LABELS))]
    metadata = pd.DataFrame({"lesion_id": names, "image_id": names, "dx": LABELS})
    metadata.to_csv(tmp_path / "HAM10000_metadata.csv", index=False)
    pixels = np.random.default_rng(0).integers(100, 120, (len(LABELS), 64))
    pixels[::2, ::2] -= 80
    table = pd.DataFrame(pixels).add_prefix("pixel").assign(label=[6, 4] * len(SPLITS))
    table.to_csv(tmp_path / "hmnist_8_8_L.csv", index=False)
    return tmp_path


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("out")


@pytest.fixture
def reproduce(capsys, out, monkeypatch):
    def run(paper, data, *options, plots=False):
        if not plots:
            monkeypatch.setattr("lentigo_lab.papers.report.plot", Mock())
        done = run_lab(capsys, "reproduce", paper, "--data", data, "--out", out, "--json", *options)
        assert not done.status, done.err
        report = json.loads(done.out)
        assert report == json.loads((out / paper / "report.json").read_text())
        return {
            name: pd.read_csv(out / paper / f"{name}.csv").groupby("method").first()
            for name in report["tables"]
        }

    return run


def test_sivakumar_on_hmnist_tables(reproduce, hmnist):
    tables = reproduce("sivakumar", hmnist)
    accuracy = tables["test"]["accuracy"].drop("Published")
    assert accuracy.pop("Always the commonest class") == 0.5
    assert len(accuracy) == 7
    assert (accuracy == 1).all()


def test_hosseinzadeh(reproduce, photos, monkeypatch):
    whole = extractors.features
    monkeypatch.setattr(extractors, "features", lambda *a, **k: whole(*a, **k)[:, :24])
    tables = reproduce("hosseinzadeh", photos, "--extractor", "served")
    assert len(tables["selectors"]) == 10
    assert (tables["selectors"]["SVM"] == 1).all()
    assert tables["test"]["auc"][["Basic ensemble", "Weighted stack"]].tolist() == [1, 1]


def test_thapar(reproduce, photos, monkeypatch):
    monkeypatch.setattr("lentigo_lab.papers.thapar.run.PRICES", [0.5])
    monkeypatch.setattr("lentigo_lab.papers.thapar.run.NETWORKS", {"filters": [(32,)]})
    tables = reproduce("thapar", photos)
    assert (tables["segmentation"]["jaccard"].drop("Served model") > 0.95).all()
    assert tables["test"]["auc"]["CNN after grasshopper selection"] == 1


def test_preprocessing(reproduce, photos, out):
    steps = reproduce("preprocessing", photos, plots=True)["steps"]
    assert len(steps) == 5
    assert steps["cancer_auc_gain"]["none"] == 0
    assert cv2.imread(out / "preprocessing" / "steps.png").std() > 0


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["sivakumar", "--input", "64-colour"], "no input '64-colour' here: choose 28-colour"),
        (["sivakumar", "--hmnist"], "holds no table such as hmnist_28_28_RGB.csv"),
        (["hosseinzadeh", "--extractor", "alexnet"], "no extractor 'alexnet': choose densenet201"),
        (["hosseinzadeh", "--selector", "best"], "no selector 'best': choose univariate"),
        (["thapar", "--segmenter", "bees"], "no segmenter 'bees': choose k-means"),
        (["thapar", "--limit", "10"], "raise --limit"),
    ],
)
def test_a_wrong_option_is_named(capsys, photos, out, words, told):
    done = run_lab(capsys, "reproduce", *words, "--data", photos, "--out", out)
    assert (done.status, done.err.count("\n")) == (1, 1)
    assert told in done.err


def test_hmnist_rows_must_be_those_of_the_metadata(capsys, hmnist, out):
    path = hmnist / "HAM10000_metadata.csv"
    command = ("reproduce", "sivakumar", "--data", hmnist, "--out", out)
    pd.read_csv(path).sort_values("dx").to_csv(path, index=False)
    assert "are not those of HAM10000_metadata.csv" in run_lab(capsys, *command).err
    path.unlink()
    assert "need HAM10000_metadata.csv beside them" in run_lab(capsys, *command).err
