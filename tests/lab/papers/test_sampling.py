from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from lentigo_lab.data import Sample
from lentigo_lab.papers.cache import Cache
from lentigo_lab.papers.sampling import balanced, comparable, draw
from lentigo_lab.papers.study import Study
from lentigo_shared.bundle import Fitted
from lentigo_shared.diagnoses import Diagnosis
from lentigo_shared.errors import LentigoError
from tests.support.datasets import flat_picture

MEL, NV = Diagnosis.MEL, Diagnosis.NV
SAMPLES = [
    Sample(f"{split}-{label}-{n}", Path(), label, f"{split}-{label}-{n // 2}", split)
    for split, size in [("train", 40), ("val", 10), ("test", 10)]
    for label, times in [(MEL, 1), (NV, 4)]
    for n in range(size * times)
]


def counts(samples):
    return Counter(f"{sample.split} {sample.label}" for sample in samples)


def test_a_sample_keeps_shares_and_lesions_and_is_part_of_a_larger_one():
    small, large = (draw(SAMPLES, limit=limit, seed=0) for limit in (120, 200))
    assert counts(small) == {name: count * 0.4 for name, count in counts(SAMPLES).items()}
    assert len({sample.lesion for sample in small}) == 60
    assert small == large[:120] != draw(SAMPLES, limit=120, seed=1)


def test_only_training_images_are_balanced():
    found = counts(draw(SAMPLES, limit=None, seed=0, positives=[MEL]))
    assert found == {**counts(SAMPLES), "train nv": 40}
    assert counts(balanced(SAMPLES, [MEL], 6)) == {"train mel": 3, "train nv": 3}


def test_too_small_a_sample_is_refused():
    with pytest.raises(LentigoError, match=r"train split needs at least 8 .* raise --limit"):
        draw(SAMPLES, limit=20, seed=0)


def test_no_test_image_is_known_to_the_served_model():
    fitted = Fitted(
        images=frozenset(["test-mel-0"]),
        lesions=frozenset(["test-mel-0", "test-nv-0"]),
        split={"test-mel-0": "train", "train-nv-0": "test", "train-nv-1": "test"},
    )
    found = set(comparable(SAMPLES, SimpleNamespace(fitted=fitted), seed=0)) - set(SAMPLES)
    assert {sample.image: sample.split for sample in found} == {
        **dict.fromkeys(["test-mel-0", "test-mel-1", "test-nv-0", "test-nv-1"], "train"),
        **dict.fromkeys(["train-nv-0", "train-nv-1"], "test"),
    }


def test_the_served_model_is_judged_at_even_odds(monkeypatch):
    # At a prior of 0.1, odds of 1 to 9 say nothing, and even odds are 9 to 1.
    answers = np.pad([[0.1, 0.9], [0.5, 0.5]], ((0, 0), (0, 5)))
    monkeypatch.setattr(Study, "served_features", lambda *_: None)
    monkeypatch.setattr(Study, "served_probabilities", lambda *_: answers)
    bundle = SimpleNamespace(manifest=SimpleNamespace(priors=(0.1, 0.9, 0, 0, 0, 0, 0)))
    assert Study([], bundle, None, 0, print).served_chance([MEL]) == pytest.approx([0.5, 0.9])


def test_the_cache_follows_the_step_and_the_content(tmp_path):
    samples = [Sample("a", tmp_path / "a.png", NV, "a", "train")]
    cache = Cache(tmp_path / "cache.sqlite")
    flat_picture(samples[0].path, 10)
    assert cache.each("one", samples, np.max) == [10]
    assert cache.each("one", samples, np.std) == [10]
    assert cache.each("other", samples, np.std) == [0]
    flat_picture(samples[0].path, 20)
    assert cache.each("one", samples, np.max) == [20]

    samples[0].path.write_text("no photo")
    with pytest.raises(LentigoError, match=r"a\.png: "):
        cache.each("one", samples, np.max)
