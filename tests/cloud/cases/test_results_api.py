import logging
from io import BytesIO
from urllib.parse import quote
from uuid import uuid4

import httpx
import pytest
from PIL import Image

from lentigo_cloud.access.callers import Scope
from lentigo_shared.clinical import History, Side, Site
from tests.support.browser import serving
from tests.support.practice import Practice

AWKWARD_IDS = ["2024/117", "de la Cruz 7", "Zoë-Ñ", "a/results", "50%25?#+", "x/../y", "王/1/"]


def test_a_result_holds_the_model_s_whole_answer(any_clinic):
    photo = any_clinic.photo("urgent", site=Site.ARM, side=Side.LEFT, history=History(age=61))
    listing = any_clinic.get("/patients/P-1/results")
    [result], case = listing["items"], any_clinic.case(photo)
    assert listing["next"] is None
    assert result.items() <= case.items()
    others = dict.fromkeys(["nv", "bcc", "akiec", "bkl", "df", "vasc"], 0.02)
    assert result["probabilities"] == {"mel": 0.88} | others
    assert (result["id"], result["label"], result["triage"]) == (str(photo.uid), "mel", "urgent")
    assert (result["model_version"], result["site"], result["side"]) == (
        "test-model",
        "arm",
        "left",
    )
    assert (case["history"]["age"], case["measures"]["border"]) == (61, 0.3)


def test_a_capture_is_readable_at_once_but_is_a_result_only_when_scored(clinic):
    case = clinic.case(clinic.photo(None))
    assert (case["status"], case["triage"], case["probabilities"]) == ("waiting", None, None)
    assert clinic.get("/patients/P-1/results")["items"] == []


def test_a_refused_photo_has_a_reason_and_no_probabilities(clinic):
    case = clinic.case(clinic.photo("cannot_assess"))
    assert (case["reason"], case["label"], case["probabilities"]) == ("blurred", None, None)


def test_any_patient_id_works_in_a_path_and_stays_out_of_the_log(any_clinic, caplog):
    caplog.set_level(logging.INFO, "lentigo_cloud")
    # Over a socket, since the test client decodes a path twice.
    with (
        serving(any_clinic.app) as url,
        httpx.Client(base_url=url, headers=any_clinic.api.headers, timeout=60) as any_clinic.api,
    ):
        for patient in AWKWARD_IDS:
            photos = [str(any_clinic.photo(patient=patient).uid) for _ in range(2)]
            pages = any_clinic.pages(f"/patients/{quote(patient, safe='')}/results", limit=1)
            assert [result["id"] for [result] in pages] == photos[::-1]
        shown = [row["id"] for page in any_clinic.pages("/patients", limit=2) for row in page]
    assert shown == sorted(AWKWARD_IDS, key=str.casefold)
    log = "\n".join(line.getMessage() for line in caplog.records if "lentigo" in line.name)
    assert "GET /api/v1/patients/{patient_id:path}/results 200" in log
    assert not any(patient in log or quote(patient, safe="") in log for patient in AWKWARD_IDS)


def test_case_spaces_and_accent_encoding_do_not_matter_but_zeros_do(clinic):
    clinic.photo(patient="Zoë/007")
    for spelling in ("zoë/007", "%20ZOË%2F007%20", "Zoe\u0308/007"):
        assert clinic.get(f"/patients/{spelling}/results")["items"][0]["patient_id"] == "Zoë/007"
    assert clinic.api.get("/api/v1/patients/Zoë/7/results").status_code == 404


def test_search_takes_wildcards_as_text(any_clinic):
    for patient in ("AB-1", "ab-2", "A%1", "A_1", "B-1"):
        any_clinic.photo(patient=patient)
    for search, found in {" Ab": ["AB-1", "ab-2"], "a%": ["A%1"], "A_": ["A_1"], "'": []}.items():
        assert [row["id"] for row in any_clinic.get("/patients", q=search)["items"]] == found


def test_another_clinic_sees_and_changes_nothing(clinic):
    photo, other = clinic.photo("urgent"), Practice(clinic.app)
    for path in ("/patients", "/worklist", "/changes"):
        assert other.get(path)["items"] == []
    assert other.waiting(device=clinic.device.id) == other.waiting(q="P") == []
    for path in ("/api/v1/patients/P-1/results", f"/api/v1/captures/{photo.uid}"):
        assert other.api.get(path).status_code == 404
    for path in (f"/patients/{photo.patient_id}", f"/cases/{photo.uid}"):
        assert other.person().get(path).status_code == 404
    assert other.post(photo, "withdrawal", reason="Not ours").status_code == 404


def test_reading_needs_a_token_and_signing_needs_its_scope(clinic):
    address = f"/api/v1/captures/{clinic.photo().uid}"
    assert clinic.client().get(address).status_code == 401
    reader = clinic.system(Scope.READ)
    assert reader.get(address).status_code == 200
    assert reader.post(f"{address}/withdrawal", json={"reason": "x"}).status_code == 403


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/patients?limit=501", 422, "limit"),
        ("/patients?after=nonsense", 422, "after"),
        ("/worklist?after=WzksMSwxXQ", 422, "after"),
        ("/worklist?after=WzAsIjAwMDEtMDEtMDFUMDA6MDA6MDArMTQ6MDAiLDFd", 422, "after"),
        ("/worklist?view=soon", 422, "view"),
        ("/changes?after=-1", 422, "after"),
        ("/clinic?zone=Mars", 422, "zone"),
        ("/captures/17", 422, "id"),
        (f"/captures/{uuid4()}", 404, "No such capture"),
        ("/patients/nobody/results", 404, "No such patient"),
    ],
    ids=lambda value: str(value)[:10],
)
def test_a_bad_request_names_its_cause(clinic, path, status, cause):
    answer = clinic.api.get(f"/api/v1{path}")
    assert (answer.status_code, answer.json()["detail"][: len(cause)]) == (status, cause)


def test_a_picture_is_served_as_sent_or_its_absence_is_explained(clinic):
    Image.new("RGB", (600, 450), "tan").save(jpeg := BytesIO(), "JPEG")

    def picture(photo, **query):
        return clinic.api.get(f"/api/v1/captures/{photo.uid}/picture.jpg", params=query)

    photo = clinic.photo(picture=jpeg.getvalue())
    assert picture(photo).content == jpeg.getvalue()
    assert Image.open(BytesIO(picture(photo, thumbnail=True).content)).size == (128, 96)
    assert "did not consent" in picture(clinic.photo()).json()["detail"]
    assert "not arrived" in picture(clinic.photo(consent=True)).json()["detail"]


def test_a_case_says_what_changed_since_the_visit_before(clinic):
    first = clinic.photo(history=History(bleeding=False))
    case = clinic.case(clinic.revisit(first, "urgent", history=History(bleeding=True)))
    assert [visit["id"] for visit in case["earlier_visits"]] == [str(first.uid)]
    assert [tuple(change.values()) for change in case["changes"]] == [
        ("Triage", "Low risk", "Urgent"),
        ("Most likely", "Melanocytic naevus", "Melanoma"),
        ("Bleeding", "No", "Yes"),
    ]


def test_lesions_come_by_site_across_pages(any_clinic):
    for site in (Site.NECK, Site.ARM, Site.NECK, Site.BACK):
        any_clinic.photo(site=site)
    pages = any_clinic.pages("/patients/P-1/lesions", limit=1)
    assert [lesion["site"] for [lesion] in pages] == ["arm", "back", "neck", "neck"]
