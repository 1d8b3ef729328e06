"""Every resource that these tests see is validated by fhir.resources."""

from datetime import UTC, datetime

import pytest
from fhir.resources.R4B import get_fhir_model_class
from sqlalchemy import update

from lentigo_cloud.store.tables.records import Patient
from lentigo_shared.clinical import History, Side, Site
from lentigo_shared.diagnoses import DIAGNOSES
from tests.support.practice import Practice
from tests.support.web import small_jpeg

OF_A_CAPTURE = ("DiagnosticReport", "Observation", "RiskAssessment", "Media")
OF_A_PATIENT = ("BodyStructure", *OF_A_CAPTURE)


def fhir(clinic, path, *, status=200, **query):
    answer = clinic.api.get(path if "://" in path else f"/fhir/{path}", params=query or None)
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/fhir+json"
    resource = answer.json()
    get_fhir_model_class(resource["resourceType"]).model_validate_json(answer.content)
    assert all(value not in (None, "", [], {}) for _, value in fields(resource))
    return resource


def fields(value):
    for name, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield name, item
        if isinstance(item, dict | list):
            yield from fields(item)


def found(clinic, kind, **query):
    return [entry["resource"] for entry in fhir(clinic, kind, **query).get("entry", [])]


def codes(concept):
    return [coding["code"] for coding in concept["coding"]]


def test_all_that_the_metadata_promises_can_be_searched_read_and_followed(any_clinic):
    photo = any_clinic.photo("urgent", picture=small_jpeg(), site=Site.ARM, side=Side.LEFT)
    any_clinic.review(photo, "refer", diagnosis="akiec", note="<b>See soon</b>")
    statement = fhir(any_clinic, "metadata")
    kinds = [each["type"] for each in statement["rest"][0]["resource"]]
    assert (statement["fhirVersion"], kinds) == ("4.0.1", ["Patient", "Device", *OF_A_PATIENT])
    for kind in kinds:
        (entry,) = fhir(any_clinic, kind)["entry"]
        resource = entry["resource"]
        assert fhir(any_clinic, entry["fullUrl"]) == resource
        assert found(any_clinic, kind, _id=resource["id"]) == [resource]
        for name, value in fields(resource):
            if name == "reference":
                fhir(any_clinic, value)
            elif name == "url":
                assert any_clinic.api.get(value).status_code == 200


def test_a_report_is_preliminary_until_signed_and_in_error_once_withdrawn(clinic):
    waiting, photo = clinic.photo(None), clinic.photo("urgent", picture=small_jpeg())
    assert fhir(clinic, f"DiagnosticReport/{waiting.uid}")["status"] == "registered"
    fhir(clinic, f"Observation/{waiting.uid}", status=404)

    def report():
        return fhir(clinic, f"DiagnosticReport/{photo.uid}")

    assert report()["status"] == "preliminary"
    assert "conclusionCode" not in report()
    clinic.review(photo, "biopsy", diagnosis="mel")
    assert report()["status"] == "final"
    assert codes(report()["conclusionCode"][0]) == ["mel", "C43.9", "372244006"]
    clinic.post(photo, "histology", diagnosis="bkl", reported_on=str(datetime.now(UTC).date()))
    assert codes(report()["conclusionCode"][0]) == ["bkl", "L82"]
    clinic.post(photo, "withdrawal", reason="Wrong patient")
    for kind in set(OF_A_CAPTURE) - {"Media"}:
        assert fhir(clinic, f"{kind}/{photo.uid}")["status"] == "entered-in-error"
    fhir(clinic, f"Media/{photo.uid}", status=404)


def test_the_figures_are_those_of_the_api_with_the_safety_rules_applied(clinic):
    photo = clinic.photo("low_risk", history=History(bleeding=True))
    components = fhir(clinic, f"Observation/{photo.uid}")["component"]
    shares = {codes(part["code"])[0]: part["valueQuantity"]["value"] for part in components}
    assert list(shares) == list(DIAGNOSES)
    assert shares == clinic.case(photo)["probabilities"]
    (prediction,) = fhir(clinic, f"RiskAssessment/{photo.uid}")["prediction"]
    assert prediction["probabilityDecimal"] == 0.06
    assert codes(prediction["qualitativeRisk"]) == ["review"]
    assert "bleeding" in prediction["rationale"]


def test_a_refused_photo_gets_no_figures(clinic):
    photo = clinic.photo("cannot_assess")
    observation = fhir(clinic, f"Observation/{photo.uid}")
    assert "Out of focus" in observation["dataAbsentReason"]["text"]
    assert "component" not in observation
    assert "probabilityDecimal" not in fhir(clinic, f"RiskAssessment/{photo.uid}")["prediction"][0]
    fhir(clinic, f"Media/{photo.uid}", status=404)


def test_a_search_by_patient_finds_that_patient_alone(any_clinic):
    any_clinic.photo(patient="Zoë,|007", picture=small_jpeg())
    any_clinic.photo(patient="Zoë", picture=small_jpeg())
    token, other = r" zoË\,\|007", Practice(any_clinic.app)
    other.photo(patient="Zoë,|007")
    (patient,) = found(any_clinic, "Patient", identifier=token)
    id_, system = patient["id"], patient["identifier"][0]["system"]
    assert patient["identifier"][0]["value"] == "Zoë,|007"
    for kind in OF_A_PATIENT:
        (theirs,) = found(any_clinic, kind, patient=id_)
        assert theirs.get("subject", theirs.get("patient"))["reference"] == f"Patient/{id_}"
        assert found(any_clinic, kind, patient=f"Patient/{id_}") == [theirs]
        assert found(any_clinic, kind, **{"patient.identifier": f"{system}|{token}"}) == [theirs]
        assert found(other, kind, patient=id_) == []
    assert len(found(any_clinic, "Patient", identifier=f"zoë,{token}")) == 2
    assert found(any_clinic, "Patient", identifier="urn:other|Zoë") == []
    assert found(any_clinic, "Observation", subject="") == []


@pytest.mark.parametrize("kind", ["Patient", "Device", "BodyStructure", "DiagnosticReport"])
def test_paging_gives_each_match_once(any_clinic, kind):
    for number in range(4):
        any_clinic.photo(patient=str(number), device=any_clinic.add_device(str(number)))
    bundle, ids = fhir(any_clinic, kind, _count=2), []
    total = bundle["total"]
    while True:
        assert len(bundle["entry"]) <= 2
        ids += [entry["resource"]["id"] for entry in bundle["entry"]]
        links = {link["relation"]: link["url"] for link in bundle["link"]}
        if "next" not in links:
            break
        bundle = fhir(any_clinic, links["next"])
    assert ids == [resource["id"] for resource in found(any_clinic, kind, _count=9999)]
    assert len(set(ids)) == total == fhir(any_clinic, kind, _count=0)["total"] >= 4


def test_errors_are_operation_outcomes_that_name_the_cause(clinic):
    clinic.photo(patient="P-1")

    def cause(path, status, **query):
        return fhir(clinic, path, status=status, **query)["issue"][0]["diagnostics"]

    assert "not by pateint" in cause("Observation", 400, pateint="1")
    assert "patient.identifier" in cause("Observation", 400, patient="P-1")
    assert "_count" in cause("Patient", 400, _count="many")
    assert cause("Patient/1", 404) == "No such Patient."
    cause("Condition", 404)
    del clinic.api.headers["Authorization"]
    assert "Bearer" in cause("Patient", 401)


def test_an_id_never_comes_to_mean_another_patient(clinic):
    photo = clinic.photo(patient="Ann")
    (ann,) = found(clinic, "Patient")
    with clinic.home.database.write() as session:
        # As after a restore, when devices send their captures again in another order.
        row = update(Patient).filter_by(id=photo.patient_id)
        session.execute(row.values(identifier="Bob", key="bob"))
    fhir(clinic, f"Patient/{ann['id']}", status=404)
    assert found(clinic, "DiagnosticReport", patient=ann["id"]) == []
