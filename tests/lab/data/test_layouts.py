import numpy as np
import pytest
from PIL import Image

from lentigo_lab.data import Sample, read_dataset, read_mask
from lentigo_shared.errors import LentigoError
from tests.support.datasets import lay_out

HAM = """lesion_id,image_id,dx,dx_type,age,sex,localization
HAM_1,ISIC_1,bkl,histo,80.0,male,scalp
HAM_2,ISIC_2,mel,histo,,unknown,unknown
"""


def labels(folder):
    return {sample.image: sample.label for sample in read_dataset(folder)}


@pytest.mark.parametrize(
    ("name", "separator"),
    [("HAM10000_metadata.csv", ","), ("HAM10000_metadata", ","), ("HAM10000_metadata.tab", "\t")],
)
def test_ham10000_from_dataverse(tmp_path, name, separator):
    mask = "HAM10000_segmentations_lesion_tschandl/ISIC_1_segmentation.png"
    files = dict.fromkeys(["part_1/ISIC_1.jpg", "part_2/ISIC_2.jpg", mask])
    lay_out(tmp_path, files | {name: HAM.replace(",", separator)})
    first, second = tmp_path / "part_1/ISIC_1.jpg", tmp_path / "part_2/ISIC_2.jpg"
    assert read_dataset(tmp_path) == [
        Sample("ISIC_1", first, "bkl", "HAM_1", "train", tmp_path / mask, 80, "male", "scalp"),
        Sample("ISIC_2", second, "mel", "HAM_2", "train"),
    ]


def test_ham10000_from_kaggle_unpacked_on_a_mac(tmp_path):
    files = {f"{part}/ISIC_{n}.jpg": f"photo {n}" for part in ("HAM_1", "ham_1") for n in (1, 2)}
    files |= dict.fromkeys(["__MACOSX/HAM_1/._ISIC_1.jpg", "HAM_1/._ISIC_2.jpg", ".DS_Store"])
    files |= {"HAM10000_metadata.csv": HAM, "hmnist_8_8_L.csv": "pixel0000,label\n172,2\n"}
    assert labels(lay_out(tmp_path, files)) == {"ISIC_1": "bkl", "ISIC_2": "mel"}


def test_isic_2018_truth_and_groupings_come_before_the_archive_s(tmp_path):
    files = dict.fromkeys(["Input/ISIC_1.jpg", "Input/LICENSE.txt", "T2/ISIC_1_attribute_x.png"])
    files["Truth/GroundTruth.csv"] = "image,MEL,NV,BCC,AKIEC,BKL,DF,VASC\nISIC_1,0,0,0,1.0,0,0,0\n"
    files["LesionGroupings.csv"] = "image,lesion_id,diagnosis_confirm_type\nISIC_1,HAM_7,histo\n"
    files["Input/metadata.csv"] = (
        "isic_id,age_approx,anatom_site_general,diagnosis_1,diagnosis_3,lesion_id,sex\n"
        "ISIC_1,70,head/neck,Benign,Nevus,IL_3,female\n"
    )
    [one] = read_dataset(lay_out(tmp_path, files))
    assert (one.label, one.lesion, one.age, one.site) == ("akiec", "HAM_7", 70, "head/neck")


def test_an_archive_export_alone_labels_what_falls_in_the_seven_classes(tmp_path):
    table = """isic_id,diagnosis_1,diagnosis_2,diagnosis_3
a,Malignant,Malignant melanocytic proliferations (Melanoma),"Melanoma, NOS"
b,Benign,Benign soft tissue proliferations - Vascular,
c,Benign,Benign soft tissue proliferations - Fibro-histiocytic,Scar
"""
    lay_out(tmp_path, dict.fromkeys(["a.jpg", "b.jpg", "c.jpg"]) | {"metadata.csv": table})
    assert labels(tmp_path) == {"a": "mel", "b": "vasc", "c": None}


def test_isic_2017_calls_neither_melanoma_nor_keratosis_a_naevus(tmp_path):
    files = dict.fromkeys([*(f"Data/{n}.jpg" for n in "abcd"), "Data/a_superpixels.png"])
    files["Part3.csv"] = "image_id,melanoma,seborrheic_keratosis\na,1.0,0.0\nb,0,1\nc,0,0\nd,,\n"
    assert labels(lay_out(tmp_path, files)) == {"a": "mel", "b": "bkl", "c": "nv", "d": None}


def test_zeros_under_other_classes_mean_no_label(tmp_path):
    lay_out(tmp_path, {"a.jpg": None, "truth.csv": "image,MEL,BCC,UNK\na,0,0,1\n"})
    assert labels(tmp_path) == {"a": None}


def test_one_folder_per_class_keeps_namesakes_apart(tmp_path):
    names = ["0_MEL/1.jpg", "Naevi (2)/1.jpg", "Naevi (2)/visit/痣.HEIC", "unlabelled/x.png"]
    assert labels(lay_out(tmp_path, dict.fromkeys(names))) == {
        "0_MEL/1": "mel",
        "Naevi (2)/1": "nv",
        "痣": "nv",
        "x": None,
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"mel/a.jpg": None, "psoriasis/b.jpg": None}, "folder psoriasis: 'psoriasis' is not a"),
        ({"mel/a.jpg": "x", "nv/a.jpg": "x"}, r"a is mel \(folder mel\) but nv \(folder nv\)"),
        ({"images.zip": None}, "holds no photos: unpack the zip files first"),
    ],
)
def test_doubtful_folders_are_refused(tmp_path, files, message):
    with pytest.raises(LentigoError, match=message):
        read_dataset(lay_out(tmp_path, files))


def test_a_plain_folder_is_valid_and_predictions_are_not_labels(tmp_path):
    files = {"a.JPG": None, "masks/a.png": None, "notes.txt": "Taken in March"}
    files["out.csv"] = "image,label,triage,reason,mel,nv\na,nv,low_risk,,0.01000000,0.99000000\n"
    [one] = read_dataset(lay_out(tmp_path, files))
    assert (one.label, one.lesion, one.mask) == (None, "a", tmp_path / "masks/a.png")


def test_photos_are_not_lost_to_their_names(tmp_path):
    dicom = bytes(128) + b"DICM"
    lay_out(tmp_path, {"face_mask.jpg": None, "IM01": dicom, "DICOMDIR": dicom, "README": None})
    assert list(labels(tmp_path)) == ["IM01", "face_mask"]


def test_linked_folders_are_followed_but_not_in_circles(tmp_path):
    lay_out(tmp_path, {"store/a.jpg": None, "set/b.jpg": None})
    (tmp_path / "set/mel").symlink_to(tmp_path / "store")
    (tmp_path / "store/back").symlink_to(tmp_path / "set")
    assert labels(tmp_path / "set") == {"a": "mel", "b": None}


@pytest.mark.parametrize(("pixels", "palette"), [([0, 1], [255] * 3 + [0] * 3), ([1, 0], None)])
def test_masks_with_white_at_index_0_or_with_ones(tmp_path, pixels, palette):
    mask = Image.fromarray(np.array([pixels], np.uint8))
    if palette:
        mask.putpalette(palette)
    mask.save(tmp_path / "mask.png")
    assert read_mask(tmp_path / "mask.png").tolist() == [[True, False]]
