"""Codes. Ours come first: three classes mix diagnoses, so the standard codes are approximate."""

from typing import Any

from lentigo_shared.clinical import Term
from lentigo_shared.diagnoses import Diagnosis, Triage

Json = dict[str, Any]

SNOMED = "http://snomed.info/sct"
LOINC = "http://loinc.org"
ICD_10 = "http://hl7.org/fhir/sid/icd-10"
HL7 = "http://terminology.hl7.org/CodeSystem"

_STANDARD = {
    Diagnosis.MEL: [(ICD_10, "C43.9"), (SNOMED, "372244006")],
    Diagnosis.BCC: [(ICD_10, "C44.9"), (SNOMED, "254701007")],
    Diagnosis.AKIEC: [(ICD_10, "L57.0"), (ICD_10, "D04.9"), (SNOMED, "201101007")],
    Diagnosis.NV: [(ICD_10, "D22.9"), (SNOMED, "400096001")],
    Diagnosis.BKL: [(ICD_10, "L82")],
    Diagnosis.DF: [(ICD_10, "D23.9")],
    Diagnosis.VASC: [(ICD_10, "D18.0"), (SNOMED, "400210000")],
}


def concept(system: str, code: str, words: str) -> Json:
    return {"coding": [{"system": system, "code": code}], "text": words}


def own(system: str, code: str, words: str) -> Json:
    coding = {"system": f"urn:lentigo:{system}", "code": code, "display": words}
    return {"coding": [coding], "text": words}


def term(value: Term | Triage | Diagnosis) -> Json:
    """In the system named after its type, such as `urn:lentigo:triage`."""
    coded = own(type(value).__name__.lower(), value, value.words)
    if isinstance(value, Diagnosis):
        coded["coding"] += [{"system": system, "code": code} for system, code in _STANDARD[value]]
    return coded


DERMOSCOPY = concept(SNOMED, "446078004", "Dermoscopic photography")
CONSULT_NOTE = concept(LOINC, "34758-3", "Dermatology consult note")
PHOTOGRAPH = concept(LOINC, "72170-4", "Photographic image")
IMAGING = concept(f"{HL7}/observation-category", "imaging", "Imaging")
PROBABILITIES = own("measure", "probabilities", "Model's probability of each diagnosis")
MALIGNANCY = own("measure", "malignancy", "Melanoma, carcinoma or actinic keratosis")
