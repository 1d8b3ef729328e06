import csv
import json

import pytest
from sklearn.metrics import recall_score

from lentigo_shared.bundle import Bundle
from tests.support.datasets import drawn_photo, flat_picture, lay_out, run_lab


@pytest.fixture
def fitted():
    return Bundle.open().fitted


def test_figures_are_those_of_predict_s_files_without_what_was_fitted(tmp_path, capsys, fitted):
    truth = {"<i>a": "df", "b": "mel", "c": "nv", "d": "nv", "dark": "mel"}
    seen = min(fitted.images)
    rows = [f"{name},{label},,<u>arm" for name, label in truth.items()]
    rows += [f"{seen},nv", f"view,nv,{min(fitted.lesions)}", "cut,nv"]
    names = ["<i>a", "b", "c", "d", seen, "view", "unlabelled"]
    files = {f"{name}.jpg": drawn_photo(n % 4) for n, name in enumerate(names)}
    files |= {"cut.jpg": b"", "l.csv": "\n".join(["image,dx,lesion_id,site", *rows])}
    data = lay_out(tmp_path / "data", files)
    flat_picture(data / "dark.png")
    run_lab(capsys, "predict", data, "--out", tmp_path / "p.csv", "--masks", tmp_path / "m")
    run_lab(capsys, "predict", data, "--out", tmp_path / "isic.csv", "--format", "isic")
    (tmp_path / "m/b.png").rename(data / "c_mask.png")
    flat_picture(data / "b_segmentation.png", grey=255, size=(300, 225))

    run = run_lab(capsys, "evaluate", "--data", data, "--out", tmp_path / "out", "--json")

    found = json.loads(run.out)
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert found == json.loads((tmp_path / "out/evaluation.json").read_text())
    assert found["left_out"] == {"fitted": 2, "unlabelled": 1, "other_split": 0, "unreadable": 1}
    labels, scores = (
        {row.pop("image"): row for row in csv.DictReader(path.read_text().splitlines())}
        for path in (tmp_path / "p.csv", tmp_path / "isic.csv")
    )
    called = [max(scores[name], key=lambda c: float(scores[name][c])).lower() for name in truth]
    balanced = recall_score([*truth.values()], called, labels=["df", "mel", "nv"], average="macro")
    figures = {name: figure["value"] for name, figure in found["figures"].items()}
    assert figures["balanced_accuracy"] == pytest.approx(balanced)
    assert figures["accuracy"] == sum(labels[name]["label"] == truth[name] for name in truth) / 5
    assert figures["refused"] == 1 / 5
    assert found["figures"]["mean_jaccard"]["images"] == 1, "our own mask is no truth"
    assert 0 < figures["mean_jaccard"] < 1

    page = (tmp_path / "out/report.html").read_text()
    assert "Left out: 2 images" in page
    assert page.count("data:image/jpeg") == len(found["mistakes"]) > 0
    assert "&lt;u&gt;arm" in page
    assert not any(markup in page for markup in ("<u>", "<i>", "http://", "https://"))


def test_a_report_on_one_refused_photo(tmp_path, capsys):
    flat_picture(tmp_path / "nv/dark.png")
    run = run_lab(capsys, "evaluate", "--data", tmp_path, "--out", tmp_path / "one.html")
    assert run.status == 0
    assert "Balanced accuracy is at equal priors" in run.out
    assert json.loads((tmp_path / "one.json").read_text())["figures"]["cancer_auc"] is None
    assert "Only 1 of the seven classes" in (tmp_path / "one.html").read_text()


@pytest.mark.parametrize(("place", "cause"), [("nv", "Nothing to score"), ("x", "no labelled")])
def test_data_with_nothing_new_or_no_labels_gets_one_line(tmp_path, capsys, fitted, place, cause):
    lay_out(tmp_path, {f"{place}/{min(fitted.images)}.jpg": None})
    run = run_lab(capsys, "evaluate", "--data", tmp_path, "--out", tmp_path / "out")
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert cause in run.err
