"""The referral PDF and the DICOM file, read back by other programs than those that wrote them."""

import io
import subprocess
from datetime import UTC, datetime, timedelta

import numpy as np
import pydicom
import pytest
from PIL import Image

from lentigo_shared.clinical import History, Sex, Side, Site
from tests.support.web import small_jpeg

MARKUP = '<b>x</b> #panic("x") *a* $b$ \\u{41} ]] // =1+1'
SCRIPTS = ["Zoë", "Невус", "Ελληνικά", "皮肤病变", "ひふ", "피부", "त्वचा", "חשד"]


def get(clinic, photo, name, **query):
    return clinic.api.get(f"/api/v1/captures/{photo.uid}/{name}", params=query)


def poppler(program, pdf, *arguments):
    return subprocess.run([program, *arguments], input=pdf, capture_output=True, check=True).stdout


def referral(clinic, photo, **query):
    answer = get(clinic, photo, "referral.pdf", **query)
    assert answer.headers["content-type"] == "application/pdf", answer.text
    return " ".join(poppler("pdftotext", answer.content, "-raw", "-", "-").decode().split())


def test_a_signed_case_fits_one_page_with_its_picture_and_its_past(clinic):
    first = clinic.photo(patient="MRN-007", site=Site.BACK, side=Side.LEFT)
    clinic.review(first)
    history = History(57, Sex.FEMALE, changing=True)
    photo = clinic.revisit(first, "urgent", picture=small_jpeg("lime"), history=history)
    assert "Preliminary" in referral(clinic, photo)
    clinic.review(photo, "biopsy", diagnosis="mel", note="Grown since spring.")
    clinic.post(photo, "histology", diagnosis="bcc", reported_on=str(datetime.now(UTC).date()))

    text = referral(clinic, photo)
    assert "Preliminary" not in text
    for words in [
        *("MRN-007", "57 years, female", "Back, left", "Triage: urgent", "Melanoma 88%", "Biopsy"),
        *("Grown since spring.", "Signed by Records", "Histology", "Melanocytic naevus. Discharge"),
        *("A changing lesion is never low risk", "not a certified medical device", "Page 1 of 1"),
    ]:
        assert words in text
    page = poppler("pdftoppm", get(clinic, photo, "referral.pdf").content, "-r", "20", "-png")
    pixels = np.asarray(Image.open(io.BytesIO(page)).convert("RGB")).astype(int)
    assert 0.04 < (pixels[..., 1] - pixels[..., 0] > 200).mean() < 0.12
    assert "This is not the latest visit" in referral(clinic, first)


def test_any_script_and_markup_stay_text(clinic):
    photo = clinic.photo(patient='#x "<i>患者</i>"')
    clinic.review(photo, note="\n".join([MARKUP, *SCRIPTS, "ж" * 300, *"|" * 500, "\x07End"]))
    text, answer = referral(clinic, photo), get(clinic, photo, "referral.pdf")
    for words in '#x "<i>患者</i>"', MARKUP, *SCRIPTS[:-1], "End":
        assert words in text
    assert set(SCRIPTS[-1]) < set(text)
    # What ran off the page would not be read back.
    assert text.count("ж") == 300
    name = f"referral-{photo.uid.hex[:8]}.pdf"
    assert answer.headers["content-disposition"] == f'attachment; filename="{name}"'


def test_a_report_says_what_it_lacks(clinic):
    photo = clinic.photo("cannot_assess")
    text = referral(clinic, photo)
    assert "could not be assessed (out of focus)" in text
    assert "did not consent" in text
    clinic.review(photo)
    clinic.retake(photo, "urgent")
    assert "has not been reviewed" in referral(clinic, photo)
    assert "Triage: urgent" in referral(clinic, photo)


def test_times_are_in_the_zone_that_was_asked_for(clinic):
    photo = clinic.photo()
    text = referral(clinic, photo, zone="Asia/Kolkata")
    assert f"{photo.seen_at + timedelta(hours=5.5):%Y, %H:%M}" in text
    assert "(Asia/Kolkata)" in text
    assert get(clinic, photo, "referral.pdf", zone="Mars").status_code == 422


def test_no_document_is_made_of_a_withdrawn_or_missing_photo(clinic):
    photo = clinic.photo(picture=small_jpeg())
    clinic.post(photo, "withdrawal", reason="Wrong patient")
    assert get(clinic, photo, "referral.pdf").status_code == 409
    assert get(clinic, photo, "picture.dcm").status_code == 409
    assert get(clinic, clinic.photo(None), "referral.pdf").status_code == 409
    assert "did not consent" in get(clinic, clinic.photo(), "picture.dcm").json()["detail"]
    split = clinic.photo(patient="A\\B", picture=small_jpeg())
    assert "backslash" in get(clinic, split, "picture.dcm").json()["detail"]


def dicom(clinic, photo):
    return pydicom.dcmread(io.BytesIO(get(clinic, photo, "picture.dcm").content))


@pytest.mark.filterwarnings("error::UserWarning")
def test_dicom_holds_the_picture_and_says_whose_it_is(clinic):
    jpeg = small_jpeg((200, 40, 10), progressive=True)
    about = {"site": Site.ARM, "side": Side.LEFT, "history": History(7, Sex.MALE)}
    photo = clinic.photo(patient="患者 007", picture=jpeg, **about)
    image = dicom(clinic, photo)

    assert (image.SOPClassUID, image.Modality) == ("1.2.840.10008.5.1.4.1.1.77.1.7", "DMS")
    assert (image.PatientID, image.PatientAge, image.PatientSex) == ("患者 007", "007Y", "M")
    assert (image.BodyPartExamined, image.ImageLaterality) == ("UPPERLIMB", "L")
    assert (image.RecognizableVisualFeatures, image.LightSourcePolarization) == ("NO", "")
    assert np.array_equal(image.pixel_array, np.asarray(Image.open(io.BytesIO(jpeg))))

    retake, later = (
        dicom(clinic, of(photo, picture=jpeg)) for of in (clinic.retake, clinic.revisit)
    )
    assert dicom(clinic, photo).SOPInstanceUID == image.SOPInstanceUID != retake.SOPInstanceUID
    assert retake.StudyInstanceUID == image.StudyInstanceUID != later.StudyInstanceUID
    assert later.TrackingUID == image.TrackingUID


def test_a_photo_without_a_dermatoscope_is_not_called_dermoscopy(clinic):
    image = dicom(clinic, clinic.photo(picture=small_jpeg(), dermatoscope=False))
    assert (image.SOPClassUID.name, image.Modality) == ("VL Photographic Image Storage", "XC")


@pytest.mark.parametrize(
    ("mode", "size", "options"),
    [
        ("L", (1, 2048), {"format": "JPEG"}),
        ("CMYK", (33, 17), {"format": "JPEG"}),
        ("RGB", (33, 17), {"format": "MPO", "save_all": True}),
    ],
)
def test_any_jpeg_that_ingest_takes_can_be_exported(clinic, mode, size, options):
    file, picture = io.BytesIO(), Image.new(mode, size)
    picture.save(file, append_images=[picture], **options)
    clinic.review(photo := clinic.photo(picture=file.getvalue()))
    assert dicom(clinic, photo).pixel_array.shape == (size[1], size[0], 3)
    assert "Dermoscopy." in referral(clinic, photo)
    training = clinic.api.get("/api/v1/exports/training.zip?histology_only=false")
    assert b"images/image_" in training.content
