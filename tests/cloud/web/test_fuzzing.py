"""Schemathesis finds no server error. FUZZ_EXAMPLES=25 adds the pages, SQLite and more tries."""

import os

import pytest
import schemathesis
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support.browser import serving
from tests.support.practice import Practice
from tests.support.web import add_person, small_jpeg

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))


def real_values(clinic):
    """Random ids would end every request at its 404."""
    photo = clinic.photo("urgent", picture=small_jpeg())
    clinic.photo(patient="P-2")
    return {
        "id": str(photo.uid),
        "uid": str(photo.uid),
        "row": photo.patient_id,
        "patient_id": "P-1",
        "device_id": photo.device_id,
        "login": add_person(clinic.home, clinic_id=clinic.id).login,
        "version": clinic.case(photo)["version"],
    }


def fuzz(app, url, operation):
    clinic = Practice(app)
    real, browser = real_values(clinic), clinic.person(role="administrator")
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in modes(operation))

    @seed(0)
    @settings(
        max_examples=EXAMPLES or 3, deadline=None, database=None, suppress_health_check=HealthCheck
    )
    @given(cases, st.integers(0, 3))
    def check(case, choice):
        if choice < 3:
            for part in case.path_parameters, case.body:
                if isinstance(part, dict):
                    part.update({name: real[name] for name in part.keys() & real.keys()})
        case.headers.pop("Authorization", None)
        answer = case.call(base_url=url, cookies=dict(browser.cookies), allow_redirects=False)
        assert answer.status_code < 500, case.as_curl_command()
        assert b"session has ended" not in answer.content

    check()


def with_the_pages(app):
    """The description as it would be if no route were hidden from it."""
    everything = FastAPI()
    for route in iter_route_contexts(app.routes):
        if route.methods:
            everything.add_api_route(
                route.path, route.endpoint, methods=route.methods, openapi_extra=route.openapi_extra
            )
    return everything.openapi()


def modes(operation):
    takes_input = operation.body or operation.query or operation.path_parameters
    return list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]


# PostgreSQL is the stricter of the two.
@pytest.mark.parametrize("database", ["postgresql", "sqlite"] if EXAMPLES else ["postgresql"])
def test_no_request_causes_a_server_error(request, database):
    app = request.getfixturevalue(f"{database}_app")
    description = with_the_pages(app) if EXAMPLES else app.openapi()
    schema = schemathesis.openapi.from_dict(description).exclude(path="/sign-out")
    schema.validate()
    operations = [result.ok() for result in schema.get_all_operations()]
    assert {"/fhir/Patient", "/api/v1/captures/{id}/reviews"} < {each.path for each in operations}
    with serving(app) as url:
        for operation in operations:
            fuzz(app, url, operation)
