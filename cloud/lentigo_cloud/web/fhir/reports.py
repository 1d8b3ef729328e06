"""One capture as four FHIR resources, which all have its id. A value of None is left out."""

from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_cloud.web.fhir import codes
from lentigo_cloud.web.fhir.codes import Json, term
from lentigo_cloud.web.fhir.resources import Server, reference
from lentigo_cloud.web.pages.wording import shares
from lentigo_shared.diagnoses import CANCERS, DIAGNOSES

WITHDRAWN = "entered-in-error"


def diagnostic_report(server: Server, capture: Capture, picture: Picture | None) -> Json:
    result, review, histology = capture.result, capture.review, capture.histology
    # Only a person's diagnosis is coded as a conclusion.
    signed = histology or review
    steps = [row.signed_at for row in (review, histology) if row]
    report = _about(server, capture) | {
        "identifier": [{"system": "urn:ietf:rfc:3986", "value": capture.uid.urn}],
        "code": codes.CONSULT_NOTE,
        "effectiveDateTime": capture.seen_at,
        "issued": result and max([result.scored_at, *steps]),
        "performer": [{"display": server.clinic.name}],
        "resultsInterpreter": review and [{"display": review.signed_by}],
        "result": result and [reference("Observation", capture.uid)],
        "media": picture and [{"link": reference("Media", capture.uid)}],
        "conclusion": _conclusion(capture),
        "conclusionCode": signed and signed.diagnosis and [term(signed.diagnosis)],
    }
    if result and not capture.withdrawn_at:
        form = _attachment(server, capture, "referral.pdf", "application/pdf")
        report["presentedForm"] = [form]
    return report


def observation(server: Server, capture: Capture) -> Json:
    result, chances = capture.result, shares(capture.result)
    assert result
    components = [
        {"code": term(diagnosis), "valueQuantity": _probability(chances[diagnosis])}
        for diagnosis in DIAGNOSES
        if chances
    ]
    why = result.refusal.advice if result.refusal else "The photo could not be assessed"
    absent = codes.concept(f"{codes.HL7}/data-absent-reason", "not-performed", why)
    return _about(server, capture) | {
        "category": [codes.IMAGING],
        "code": codes.PROBABILITIES,
        "focus": [reference("BodyStructure", server.lesion_id(capture.patient, capture.lesion))],
        "effectiveDateTime": capture.seen_at,
        "issued": result.scored_at,
        "dataAbsentReason": None if chances else absent,
        "bodySite": term(capture.lesion.site),
        "method": codes.own("model", result.model, f"Lentigo model {result.model}"),
        "device": reference("Device", capture.device_id),
        "component": components or None,
    }


def risk_assessment(server: Server, capture: Capture) -> Json:
    assert capture.triage
    chances = shares(capture.result)
    malignancy = min(1, round(sum(chances[each] for each in CANCERS), 6)) if chances else None
    prediction = {
        "outcome": codes.MALIGNANCY,
        "probabilityDecimal": malignancy,
        "qualitativeRisk": term(capture.triage),
        "rationale": " ".join(f"{rule.words}." for rule in capture.rules) or None,
    }
    return _about(server, capture) | {
        "occurrenceDateTime": capture.seen_at,
        "basis": [reference("Observation", capture.uid)],
        "prediction": [prediction],
    }


def media(server: Server, capture: Capture, picture: Picture) -> Json:
    return _about(server, capture) | {
        "status": WITHDRAWN if capture.withdrawn_at else "completed",
        "type": codes.concept(f"{codes.HL7}/media-type", "image", "Image"),
        "modality": codes.DERMOSCOPY if capture.dermatoscope else codes.PHOTOGRAPH,
        "createdDateTime": capture.seen_at,
        "bodySite": term(capture.lesion.site),
        "device": reference("Device", capture.device_id),
        "height": picture.height,
        "width": picture.width,
        "content": _attachment(server, capture, "picture.jpg", "image/jpeg"),
    }


def _about(server: Server, capture: Capture) -> Json:
    status = "final" if capture.review else "preliminary" if capture.result else "registered"
    return {
        "id": capture.uid,
        "status": WITHDRAWN if capture.withdrawn_at else status,
        "subject": server.subject(capture.patient),
    }


def _conclusion(capture: Capture) -> str | None:
    if capture.triage is None:
        return None
    lines = [f"Triage: {capture.triage.words.lower()}."]
    lines += [f"{rule.words}." for rule in capture.rules]
    if review := capture.review:
        due = f" by {review.due_on}" if review.due_on else ""
        decision = f"Decision: {review.decision.words.lower()}{due}."
        lines += [f"Clinical diagnosis: {review.words}. {decision}", review.note]
    else:
        lines.append("Model output, not yet reviewed by a clinician.")
    if report := capture.histology:
        lines += [f"Histology of {report.reported_on}: {report.words}.", report.note]
    return "\n".join(filter(None, lines))


def _probability(share: float) -> Json:
    return {"value": round(share, 6), "system": "http://unitsofmeasure.org", "code": "1"}


def _attachment(server: Server, capture: Capture, name: str, media_type: str) -> Json:
    url = f"{server.origin}/api/v1/captures/{capture.uid}/{name}"
    return {"contentType": media_type, "url": url}
