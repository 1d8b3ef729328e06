"""The web application: the API and the pages."""

from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from lentigo_cloud.home import Home
from lentigo_cloud.web import enrolment, problems, reference
from lentigo_cloud.web.api import routes as api
from lentigo_cloud.web.exports import routes as exports
from lentigo_cloud.web.fhir import routes as fhir
from lentigo_cloud.web.fleet import routes as fleet
from lentigo_cloud.web.gate import Gate
from lentigo_cloud.web.limits import storable, take_turn
from lentigo_cloud.web.pages import STATIC
from lentigo_cloud.web.pages import routes as pages
from lentigo_cloud.web.people import admin_api, admin_pages, sign_in

# One router a line. The first route that matches a path answers it.
ROUTERS = [
    enrolment.router,
    sign_in.router,
    admin_api.router,
    admin_pages.router,
    reference.router,
    api.router,
    exports.router,
    fhir.router,
    pages.router,
    fleet.router,
]


def create_app(home: Home) -> FastAPI:
    app = FastAPI(
        title="Lentigo",
        summary="Skin-lesion triage. Decision support for research, not a medical device.",
        version=version("lentigo"),
        openapi_url=None,
        # The reference opens with what most callers come for.
        openapi_tags=[{"name": tag} for tag in ("Patients", "Cases", "Clinic", "Exports", "FHIR")],
        dependencies=[Depends(storable), Depends(take_turn, scope="function")],
        responses={"4XX": {"model": problems.Problem, "description": "Refused, with the cause"}},
        generate_unique_id_function=lambda route: route.name,
        # Traces would carry whole paths, and with them patient ids.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.home = home
    for kind in problems.HANDLED:
        app.add_exception_handler(kind, problems.explain)
    app.add_middleware(Gate, public_host=home.settings.public_host)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
    return app
