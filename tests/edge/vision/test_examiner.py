"""The shipped bundle's answer to whole files."""

from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from lentigo_cloud.model import Classifier
from lentigo_edge.vision.examiner import Examiner
from lentigo_lab.synthetic import synthetic_photo
from lentigo_lab.synthetic.dermoscopy import draw_skin
from lentigo_lab.synthetic.non_lesions import NON_LESIONS
from lentigo_shared.bundle import Bundle
from lentigo_shared.findings import Refusal
from tests.edge.vision.test_photo import LOSSLESS, LOSSY, PIXELS, SCENE, saved


@pytest.fixture(scope="module")
def examiner():
    return Examiner(Bundle.open())


def findings_of(examiner, rgb):
    return examiner.examine(saved(Image.fromarray(rgb), "BMP")).findings


def test_drawn_lesions_are_assessed_and_outlined(examiner):
    for seed in range(8):
        findings = examiner.examine(synthetic_photo(seed), field_width_mm=20).findings
        assert findings.refusal is None
        assert 0.05 < findings.measures.area < 0.7
        assert 5 < findings.measures.diameter_mm < 20


@pytest.mark.parametrize("draw", [*NON_LESIONS, draw_skin], ids=lambda draw: draw.__name__)
def test_what_is_no_lesion_is_refused(examiner, draw):
    found = [findings_of(examiner, draw(np.random.default_rng(seed))) for seed in range(4)]
    assert all(each.refusal and not each.outline and not each.measures for each in found)
    assert Refusal.NO_LESION in {each.refusal for each in found}


def test_a_blurred_lesion_is_called_blurred_and_not_missing(examiner):
    assert findings_of(examiner, cv2.GaussianBlur(PIXELS, (0, 0), 9)).refusal == Refusal.BLURRED


def sideways():
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(SCENE.transpose(Image.Transpose.ROTATE_90), "JPEG", quality=95, exif=exif)
    assert ImageOps.exif_transpose(Image.open(BytesIO(data))).size == SCENE.size
    return data


def test_one_scene_gives_one_answer_however_it_was_saved(examiner):
    large = Image.fromarray(cv2.resize(PIXELS, (4000, 3000), interpolation=cv2.INTER_CUBIC))
    files = [LOSSLESS[kind] for kind in ("png", "alpha", "png-16", "dicom")]
    files += [LOSSY[kind] for kind in ("jpeg", "cmyk-jpeg", "profile")]
    files += [sideways(), saved(large, "JPEG", quality=95)]
    found = [examiner.examine(data).findings for data in files]
    first, *others = Classifier(Bundle.open()).assess(found)
    assert found[1:4] == [found[0]] * 3
    for findings, answer in zip(found[1:], others, strict=True):
        assert answer.probabilities == pytest.approx(first.probabilities, abs=0.08)
        assert findings.measures.area == pytest.approx(found[0].measures.area, rel=0.05)
