from collections import Counter
from types import SimpleNamespace

import pytest

from lentigo_lab.data import read_dataset, unseen
from lentigo_lab.data.recorded import write_recorded_split
from lentigo_shared.errors import LentigoError
from tests.support.datasets import lay_out


@pytest.fixture
def folder(tmp_path):
    """100 naevi and 3 melanomas, each photographed twice."""
    rows = [
        (f"{n}{view}", f"L{n}", "nv" if n < 100 else "mel") for n in range(103) for view in "ab"
    ]
    table = "\n".join(map(",".join, [("image", "lesion_id", "dx"), *rows]))
    return lay_out(tmp_path, {f"{row[0]}.jpg": None for row in rows} | {"labels.csv": table})


def splits(folder, **options):
    return {sample.image: sample.split for sample in read_dataset(folder, **options)}


def test_a_drawn_split_is_by_lesion_and_within_each_class(folder):
    lesions = {(sample.lesion, sample.label, sample.split) for sample in read_dataset(folder)}
    assert Counter((label, split) for _, label, split in lesions) == {
        ("nv", "train"): 75,
        ("nv", "val"): 10,
        ("nv", "test"): 15,
        ("mel", "train"): 1,
        ("mel", "val"): 1,
        ("mel", "test"): 1,
    }


def test_the_seed_decides(folder):
    assert splits(folder, seed=1) == splits(folder, seed=1) != splits(folder, seed=2)


def test_one_file_under_two_names_stays_in_one_split(tmp_path):
    lay_out(tmp_path, {f"nv/{n}{end}.jpg": str(n) for n in range(30) for end in ("", " copy")})
    drawn = splits(tmp_path)
    assert all(drawn[f"{n}"] == drawn[f"{n} copy"] for n in range(30))
    assert set(drawn.values()) == {"train", "val", "test"}


def test_split_csv_is_followed_and_an_unlisted_view_joins_its_lesion(folder):
    lay_out(folder, {"split.csv": "image_id,split\n100a,Test\n101a,testing\n102a,Validation\n"})
    found = splits(folder)
    assert [found[name] for name in ("100a", "100b", "101b", "102b")] == ["test"] * 3 + ["val"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1a,train\n1b,test", r"L1 is in train \(split.csv, line 2\) and test \(split.csv, line 3"),
        ("", "split.csv gives no photo a split"),
        ("1a,later", "split.csv, line 2: 'later' is not a split"),
    ],
)
def test_a_split_that_leaks_or_is_unknown_is_refused(folder, rows, message):
    with pytest.raises(LentigoError, match=message):
        splits(lay_out(folder, {"split.csv": f"image,split\n{rows}"}))


def test_a_split_csv_without_a_header_is_not_passed_over(folder):
    with pytest.raises(LentigoError, match="head the columns 'image' and 'split'"):
        splits(lay_out(folder, {"split.csv": "1a,train\n"}))


@pytest.mark.parametrize("names", [("train", "Test"), ("ISIC-2017_Training", "ISIC-2017_Test_v2")])
def test_train_and_test_folders_are_followed_and_val_comes_from_train(tmp_path, names):
    files = [f"{names[0]}/nv/{n}.jpg" for n in range(10)] + [f"{names[1]}/nv/held.jpg"]
    found = splits(lay_out(tmp_path, dict.fromkeys(files)))
    assert found["held"] == "test"
    assert Counter(found.values()) == {"train": 9, "val": 1, "test": 1}


def test_a_recorded_split_is_repeated_and_never_replaces_another(folder):
    recorded = splits(folder, seed=5)
    for _ in range(2):
        write_recorded_split(folder, recorded)
    assert splits(folder, seed=0) == recorded
    with pytest.raises(LentigoError, match="exists and differs"):
        write_recorded_split(folder, {"1a": "test"})


def test_unseen_leaves_out_fitted_images_and_other_views_of_fitted_lesions(folder):
    samples = read_dataset(folder)
    bundle = SimpleNamespace(fitted=SimpleNamespace(images={"1a"}, lesions={"L2"}))
    assert {s.image for s in set(samples) - set(unseen(samples, bundle))} == {"1a", "2a", "2b"}
