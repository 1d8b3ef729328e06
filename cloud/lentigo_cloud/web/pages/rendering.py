"""Templates, with every value escaped."""

from pathlib import Path

from fastapi import Request
from fastapi.responses import HTMLResponse

from lentigo_cloud.web.pages.wording import FILTERS, VOCABULARY
from lentigo_cloud.web.pages.zones import reader_zone
from lentigo_shared.browsers import templates_in

STATIC = Path(__file__).parents[1] / "static"

_templates = templates_in(STATIC.with_name("templates"))
_templates.filters.update(FILTERS)
_templates.globals.update(VOCABULARY)


def render(
    request: Request, template: str, *, status_code: int = 200, **context: object
) -> HTMLResponse:
    """Every template also gets `request`, `zone`, and `caller`, which is None before sign-in."""
    caller = getattr(request.state, "caller", None)
    shared = {"request": request, "caller": caller, "zone": reader_zone(request)}
    return HTMLResponse(_templates.get_template(template).render(shared | context), status_code)
