import numpy as np
import pytest
from msgspec.structs import replace

from lentigo_cloud.model import Classifier
from lentigo_edge.vision.extractor import quantize
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES, Triage
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Assessment, Findings, Refusal


@pytest.fixture(scope="module")
def bundle():
    return Bundle.open()


@pytest.fixture(scope="module")
def classifier(bundle):
    return Classifier(bundle)


@pytest.fixture(scope="module")
def findings(bundle):
    rows = np.random.default_rng(0).standard_normal((40, bundle.manifest.feature_count), np.float32)
    return [Findings(bundle.manifest.extractor, *quantize(row)) for row in rows]


def test_the_label_is_the_likeliest_class(classifier, findings):
    for answer in classifier.assess(findings):
        assert sum(answer.probabilities) == pytest.approx(1)
        assert answer.label == DIAGNOSES[np.argmax(answer.probabilities)]


def test_an_answer_does_not_depend_on_its_batch(classifier, findings):
    alone = [classifier.assess([one])[0] for one in findings]
    for answer, same in zip(classifier.assess(findings * 3), alone * 3, strict=True):
        assert (answer.triage, answer.label) == (same.triage, same.label)
        assert answer.probabilities == pytest.approx(same.probabilities, abs=1e-6)


def test_a_refusal_keeps_its_place_and_has_no_probabilities(classifier, findings):
    dark = Findings(findings[0].extractor, refusal=Refusal.DARK)
    refusal = Assessment(Triage.CANNOT_ASSESS, refusal=Refusal.DARK)
    first, second = classifier.assess(findings[:2])
    assert classifier.assess([findings[0], dark, findings[1]]) == [first, refusal, second]
    assert classifier.assess([dark]) == [refusal]
    assert classifier.assess([]) == []


def test_equal_prior_scores_are_numbers_for_refused_photos_too(classifier, findings):
    blurred = replace(findings[0], refusal=Refusal.BLURRED)
    empty = Findings(blurred.extractor, refusal=Refusal.TINY)
    scores = classifier.equal_prior_scores([findings[0], blurred, empty])
    assert scores[0] == pytest.approx(scores[1], abs=1e-6)
    assert scores[2] == pytest.approx([1 / 7] * 7)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"extractor": "0" * 16}, "from extractor 0000"), ({"features": b"\1\2"}, "and got 2")],
)
def test_features_of_another_extractor_are_never_scored(classifier, findings, change, message):
    with pytest.raises(LentigoError, match=message):
        classifier.assess([replace(findings[0], **change)])
