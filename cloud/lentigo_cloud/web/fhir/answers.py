"""FHIR's form of JSON, and of errors."""

from typing import Any

import msgspec
from fastapi.responses import JSONResponse

_ISSUES = {401: "login", 403: "forbidden", 404: "not-found", 405: "not-supported", 503: "transient"}


class FhirResponse(JSONResponse):
    media_type = "application/fhir+json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(_without_nulls(content))


def operation_outcome(status: int, detail: str) -> FhirResponse:
    code = _ISSUES.get(status, "exception" if status >= 500 else "invalid")
    issue = {"severity": "error", "code": code, "diagnostics": detail}
    outcome = {"resourceType": "OperationOutcome", "issue": [issue]}
    return FhirResponse(outcome, 400 if status == 422 else status)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(item) for name, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
