import json

import pytest

from lentigo_shared.bundle import EXTRACTOR, FORMAT, MANIFEST, Bundle, Preprocessing, Thresholds
from lentigo_shared.errors import LentigoError


def sealed(folder, *, extractor=b"network", classifier=b"arrays", width=28, low_risk=0.1):
    folder.mkdir(exist_ok=True)
    (folder / EXTRACTOR).write_bytes(extractor)
    (folder / "classifier.safetensors").write_bytes(classifier)
    return Bundle.seal(
        folder,
        feature_count=2,
        preprocessing=Preprocessing(14, width, 14),
        priors=(1 / 7,) * 7,
        thresholds=Thresholds(low_risk, 0.5),
        figures={},
        recipe={},
    )


def edit_manifest(folder, **changes):
    path = folder / MANIFEST
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("change", "same_version", "same_extractor"),
    [
        ({}, True, True),
        ({"classifier": b"other"}, False, True),
        ({"low_risk": 0.2}, False, True),
        ({"extractor": b"other"}, False, False),
        ({"width": 42}, False, False),
    ],
)
def test_ids_follow_what_bears_on_the_answer(tmp_path, change, same_version, same_extractor):
    first, second = sealed(tmp_path / "a").manifest, sealed(tmp_path / "b", **change).manifest
    assert (first.version == second.version) is same_version
    assert (first.extractor == second.extractor) is same_extractor


@pytest.mark.parametrize(
    "harm", [lambda file: file.write_bytes(b"netw"), lambda file: file.unlink()]
)
def test_a_damaged_or_missing_file_is_named(tmp_path, harm):
    harm(sealed(tmp_path).file(EXTRACTOR))
    with pytest.raises(LentigoError, match=r"extractor\.tflite is missing or damaged"):
        Bundle.open(tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"thresholds": {"low_risk": 0.9, "urgent": 0.5}}, "was changed after"),
        ({"files": {}}, "was changed after"),
        ({"files": {"../secret.key": "0"}}, "is damaged"),
        ({"priors": "none"}, "is damaged"),
        ({"format": FORMAT + 1, "priors": "none"}, "update Lentigo"),
    ],
)
def test_an_edited_or_newer_manifest_is_refused(tmp_path, changes, message):
    sealed(tmp_path)
    edit_manifest(tmp_path, **changes)
    with pytest.raises(LentigoError, match=message):
        Bundle.open(tmp_path)


def test_a_folder_without_a_manifest_is_no_bundle(tmp_path):
    with pytest.raises(LentigoError, match="is not a model bundle"):
        Bundle.open(tmp_path)


def test_a_file_added_later_is_not_trusted(tmp_path):
    sealed(tmp_path)
    (tmp_path / "gate.safetensors").write_bytes(b"arrays")
    with pytest.raises(LentigoError, match=r"has no gate\.safetensors"):
        Bundle.open(tmp_path).arrays("gate")
