"""The API's OpenAPI description, and a page to try it that loads nothing from other hosts."""

from importlib.resources import files
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from lentigo_cloud.web.guards import PUBLIC
from lentigo_cloud.web.pages import render

router = APIRouter(include_in_schema=False, dependencies=[PUBLIC])


@router.get("/openapi.json")
def openapi(request: Request) -> dict[str, Any]:
    description: dict[str, Any] = request.app.openapi()
    return description


@router.get("/docs")
def reference_page(request: Request) -> Response:
    return render(request, "reference.html")


@router.get("/docs/{name}")
def swagger_file(name: Literal["swagger-ui-bundle.js", "swagger-ui.css"]) -> Response:
    return FileResponse(str(files("fastapi_offline") / "static" / name))
