"""`lentigo-lab train` on a tiny network and a few dozen drawn photos."""

import json

import cv2
import numpy as np
import pytest
from msgspec.structs import asdict
from rich.progress import Progress

from lentigo_cloud.model import Classifier
from lentigo_edge.updates.trial import try_bundle
from lentigo_edge.vision.extractor import Extractor, quantize
from lentigo_lab.training.examples import Example
from lentigo_lab.training.finetune import Tuning
from lentigo_lab.training.pretrained import starting_weights
from lentigo_lab.training.recipe import Recipe
from lentigo_lab.training.tuner import Tuner
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Findings
from tests.support.datasets import run_lab

COLOURS = {"mel": (30, 30, 40), "vasc": (220, 20, 60)}


def spot(label, seed):
    random = np.random.default_rng(seed)
    rgb = random.normal((220, 170, 150), 4, (150, 200, 3)).astype(np.uint8)
    return cv2.circle(rgb, (100, 75), int(random.integers(40, 60)), COLOURS[label], -1)


def one_folder_per_class(folder, labels, count):
    for offset, label in enumerate(labels):
        (folder / label).mkdir(parents=True)
        for seed in range(offset * count, (offset + 1) * count):
            cv2.imwrite(folder / label / f"{seed}.png", spot(label, seed)[..., ::-1])
    return folder


def test_the_defaults_are_those_of_the_shipped_bundle():
    assert Bundle.open().manifest.recipe == asdict(Recipe())


def test_photos_without_masks_become_a_bundle_that_a_device_runs(tmp_path, tiny_dinov2, capfd):
    done = run_lab(
        capfd,
        *("train", "--data", one_folder_per_class(tmp_path / "photos", COLOURS, 11), "--json"),
        *("--out", tmp_path / "bundle", "--checkpoints", tmp_path / "checkpoints"),
        *("--pretrained", tiny_dinov2, "--blocks", 4, "--width", 56, "--epochs", 2),
    )
    assert not done.status, done.err
    bundle = Bundle.open(tmp_path / "bundle")
    assert json.loads(done.out)["version"] == bundle.manifest.version
    assert "Epoch 2 of 2" in done.err
    assert "calls nothing low risk" in done.err
    try_bundle(bundle)

    held_out = {image for image, part in bundle.fitted.split.items() if part == "test"}
    assert held_out
    assert bundle.fitted.images == bundle.fitted.split.keys() - held_out

    extractor = Extractor(bundle)
    features = [extractor.extract(spot(label, seed=99)).features for label in COLOURS]
    findings = [Findings(bundle.manifest.extractor, *quantize(each)) for each in features]
    answers = [(each.label, each.triage) for each in Classifier(bundle).assess(findings)]
    assert answers == [("mel", "urgent"), ("vasc", "review")]


def test_a_resumed_run_ends_where_an_unbroken_one_does(tmp_path, tiny_dinov2, monkeypatch):
    recipe = Recipe(width=56, blocks=4, frozen_blocks=3, epochs=3, batch=4, whole_share=1)
    start = starting_weights(tiny_dinov2, recipe)
    photos = [spot(label, seed) for seed in range(4) for label in COLOURS]
    examples = [Example(rgb, ~rgb[..., 1], n % 2, str(n)) for n, rgb in enumerate(photos)]
    tuning = Tuning(recipe, examples, examples[:4], tmp_path / "run", Progress(disable=True))
    save, saved = Tuner.save, []

    def save_all_but_the_last_epoch(tuner, path):
        saved.append(tuner.step)
        if tuner.step < 4:
            save(tuner, path)

    monkeypatch.setattr(Tuner, "save", save_all_but_the_last_epoch)
    unbroken, resumed = tuning.run(start), tuning.run(start)
    assert saved == [2, 2, 4, 4]
    assert all(np.array_equal(unbroken[name], resumed[name]) for name in start)
    assert np.array_equal(resumed["2.query"], start["2.query"])
    assert not np.array_equal(resumed["3.query"], start["3.query"])


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["mel"], [], "at least two classes"),
        (COLOURS, ["--out", "photos"], "photos is not empty"),
        (COLOURS, ["--checkpoints", "bundle/checkpoints"], "cannot lie inside"),
        (COLOURS, ["--pretrained", "photos/mel/0.png"], "is not a DINOv2"),
    ],
)
def test_a_run_that_cannot_end_well_is_refused_at_once(
    tmp_path, monkeypatch, capsys, labels, options, message
):
    monkeypatch.chdir(tmp_path)
    one_folder_per_class(tmp_path / "photos", labels, 8)
    done = run_lab(capsys, "train", "--data", "photos", "--pretrained", "absent", *options)
    assert done.status == 1
    assert message in done.err
    assert not (tmp_path / "checkpoints").exists()
