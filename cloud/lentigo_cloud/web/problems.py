"""Errors as answers: JSON for programs, and a page for people."""

from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from lentigo_cloud.access.callers import ForbiddenError
from lentigo_cloud.access.throttle import ThrottledError
from lentigo_cloud.web.fhir.answers import operation_outcome
from lentigo_cloud.web.guards import PasswordChangeError
from lentigo_cloud.web.limits import TOO_DEEP
from lentigo_cloud.web.pages import render
from lentigo_shared.errors import (
    ConflictError,
    DeniedError,
    LentigoError,
    NotFoundError,
    UnavailableError,
)
from lentigo_shared.validation import first_fault

HANDLED = (LentigoError, RequestValidationError, HTTPException)

_FOR_PROGRAMS = ("/api/", "/fhir", "/metrics", "/healthz", "/readyz", "/openapi.json")
_STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    ForbiddenError: 403,
    DeniedError: 401,
    ThrottledError: 429,
    UnavailableError: 503,
}


class Problem(BaseModel):
    detail: str
    """The cause, in one line."""


def status_of(error: LentigoError) -> int:
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def headers_for(error: LentigoError) -> dict[str, str]:
    if isinstance(error, UnavailableError):
        return {"Retry-After": str(error.seconds if isinstance(error, ThrottledError) else 5)}
    return {"WWW-Authenticate": "Bearer"} if status_of(error) == 401 else {}


def explain(request: Request, error: Exception) -> Response:
    """The handler of every error in `HANDLED`."""
    if isinstance(error, RequestValidationError):
        path, cause = first_fault(error.errors())
        field = ".".join(path[1:] or path)
        return problem(request, 422, f"{field[:100]}: {cause[:300]}")
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, RecursionError):
            return problem(request, 422, TOO_DEEP)
        return problem(request, error.status_code, error.detail, error.headers)
    assert isinstance(error, LentigoError)
    status = status_of(error)
    if _wants_page(request) and isinstance(error, PasswordChangeError):
        return RedirectResponse("/account", 303)
    if _wants_page(request) and status == 401:
        return RedirectResponse(f"/sign-in?{urlencode({'next': _way_back(request)})}", 303)
    return problem(request, status, str(error), headers_for(error))


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    detail = detail.encode(errors="replace").decode()
    response: Response
    if _wants_page(request):
        title = HTTPStatus(status).phrase.capitalize() if status != 422 else "That did not work"
        response = render(request, "problem.html", title=title, detail=detail)
        response.status_code = status
    elif request.scope["path"].startswith("/fhir"):
        response = operation_outcome(status, detail)
    else:
        response = JSONResponse({"detail": detail}, status)
    response.headers.update(headers or {})
    return response


def _wants_page(request: Request) -> bool:
    """A browser says what a request is for. With other clients, the path decides."""
    if destination := request.headers.get("sec-fetch-dest"):
        return destination == "document"
    return not request.scope["path"].startswith(_FOR_PROGRAMS)


def _way_back(request: Request) -> str:
    if request.method != "GET":
        return "/"
    query = request.scope["query_string"].decode("latin-1")
    return quote(request.scope["path"]) + (f"?{query}" if query else "")
