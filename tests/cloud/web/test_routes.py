"""Every route, walked: a new one is tested here without being named."""

import logging
import re
from datetime import UTC, datetime
from types import SimpleNamespace
from uuid import uuid4

import pytest
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts

from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.web.guards import Guard, Reader, anyone
from tests.support.practice import Practice
from tests.support.web import add_person, small_jpeg

OPEN = {
    *("/sign-in", "/sign-in/{secret}", "/docs", "/docs/{name}", "/openapi.json", "/fhir/metadata"),
    *("/healthz", "/readyz", "/api/v1/enrolment/authority"),
}
OWN_CREDENTIAL = {
    *("/api/v1/enrolment", "/api/v1/enrolment/renewal", "/metrics"),
    *("/api/v1/models/{version}", "/api/v1/models/{version}/files/{name}"),
}
PATIENT = "Secret-4711"


def statements(dependant):
    """The guards of a route, and `anyone` for one that is public."""
    call = dependant.call
    stated = {call} if isinstance(call, Guard) or call is anyone else set()
    return stated.union(*map(statements, dependant.dependencies))


def routes(app):
    return [
        SimpleNamespace(
            method=method,
            path=route.path_format,
            said=statements(route.dependant) if hasattr(route, "dependant") else set(),
        )
        for route in iter_route_contexts(app.routes)
        if route.path != "/static"
        for method in route.methods or ["ANY"]
    ]


def unstated(app):
    return [route.path for route in routes(app) if len(route.said) != 1]


def guarded(app):
    return [(route, guard.scope) for route in routes(app) for guard in route.said - {anyone}]


class Records:
    """One record of each kind in a clinic, and a valid request for any route that names one."""

    def __init__(self, clinic):
        self.photo = photo = clinic.photo("urgent", patient=PATIENT, picture=small_jpeg())
        self.fhir = {
            kind: clinic.api.get(f"/fhir/{kind}").json()["entry"][0]["resource"]["id"]
            for kind in ("Patient", "Device", "BodyStructure")
        }
        self.names = {
            "id": photo.uid,
            "uid": photo.uid,
            "patient_id": PATIENT,
            "row": photo.patient_id,
            "device_id": photo.device_id,
            "login": add_person(clinic.home, clinic_id=clinic.id).login,
            "token_id": clinic.api.post("/api/v1/tokens", json={"name": "x"}).json()["id"],
        }
        review = {"version": clinic.case(photo)["version"], "diagnosis": "nv", "decision": "refer"}
        today = str(datetime.now(UTC).date())
        self.json = {
            "reviews": review,
            "histology": {"diagnosis": "nv", "reported_on": today},
            "move": {"patient_id": "Other", "new_patient": True, "reason": "Slip"},
            "withdrawal": {"reason": "Slip"},
        }
        self.forms = self.json | {
            "review": review,
            "histology": {"finding": "nv", "reported_on": today},
            "move": {"patient_id": "Other"},
            "erase": {"typed": PATIENT},
        }

    def ask(self, client, route, **names):
        kind = re.match(r"/fhir/(\w+)", route.path)
        of_kind = {"id": self.fhir[kind[1]]} if kind and kind[1] in self.fhir else {}
        path, last = route.path.format(**self.names | of_kind | names), route.path.split("/")[-1]
        if route.method == "GET":
            return client.get(path)
        if path.startswith("/api/"):
            return client.request(route.method, path, json=self.json.get(last, {}))
        return client.request(route.method, path, data=self.forms.get(last, {"role": "clinician"}))


def test_every_route_states_who_may_call_it(sqlite_app):
    assert unstated(sqlite_app) == []
    public = {route.path for route in routes(sqlite_app) if anyone in route.said}
    assert public == OPEN | OWN_CREDENTIAL


def test_the_walk_notices_a_route_that_says_nothing():
    app = FastAPI(openapi_url=None)
    app.get("/forgotten")(lambda: None)

    @app.get("/guarded")
    def remembered(_: Reader): ...

    assert unstated(app) == ["/forgotten"]


def test_a_stranger_gets_nothing(clinic):
    records, stranger = Records(clinic), clinic.client()
    forger = clinic.client(
        headers={"Authorization": "Bearer lentigo_0"}, cookies={"lentigo_session": "0"}
    )
    for route, _ in guarded(clinic.app):
        for client in stranger, forger:
            answer = records.ask(client, route)
            if route.path.startswith(("/api/", "/fhir/")):
                assert answer.status_code == 401, route
            else:
                assert answer.headers["location"].startswith("/sign-in?"), route
    for route in routes(clinic.app):
        if route.path in OWN_CREDENTIAL:
            answer = records.ask(stranger, route, version="1", name="manifest.json")
            assert answer.status_code in (401, 422), route


def test_each_route_needs_its_own_scope(clinic):
    records, clinician = Records(clinic), clinic.person(role=Role.CLINICIAN)
    all_but = {scope: clinic.system(*set(Scope) - {scope}) for scope in Scope}
    for route, scope in guarded(clinic.app):
        if scope:
            assert records.ask(all_but[scope], route).status_code == 403, route
        if scope is Scope.ADMIN:
            assert records.ask(clinician, route).status_code == 403, route
        if route.method != "GET":
            assert scope is not Scope.READ, route


def test_another_clinics_records_do_not_exist(any_clinic):
    records, other = Records(any_clinic), Practice(any_clinic.app)
    other.photo(patient="Their own")
    before = any_clinic.case(records.photo)
    nobody = {"id": uuid4(), "uid": uuid4(), "patient_id": "x", "device_id": "x", "login": "x"}
    nobody |= {"row": 2**50, "token_id": 2**50}
    for route, scope in guarded(any_clinic.app):
        if "{" in route.path:
            answer = records.ask(other.api, route)
            assert answer.status_code == 404, (route, answer.text)
            assert answer.text == records.ask(other.api, route, **nobody).text, route
            if route.method == "GET":
                assert records.ask(any_clinic.api, route).status_code == 200, route
        elif scope and route.method == "GET":
            text = records.ask(other.api, route).text
            for secret in PATIENT, records.photo.uid, records.photo.device_id:
                assert str(secret) not in text, route
    assert any_clinic.case(records.photo) == before


def test_every_answer_about_a_patient_is_audited_and_no_log_names_them(clinic, caplog):
    caplog.set_level(logging.INFO, "lentigo_cloud")
    records, audited = Records(clinic), 0
    for route, scope in guarded(clinic.app):
        if not scope or route.method != "GET" or route.path.endswith("/audit"):
            continue
        login = uuid4().hex
        answer = records.ask(clinic.person(role=Role.ADMINISTRATOR, login=login), route)
        if PATIENT in answer.text or re.search(r"{(uid|patient_id|row)}|captures/", route.path):
            assert clinic.get("/audit", user=login, patient=PATIENT)["items"], route
            audited += 1
    assert audited > 20
    ours = [record.getMessage() for record in caplog.records if "lentigo" in record.name]
    assert ours
    assert PATIENT not in "".join(ours)


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "https://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_no_other_site_can_change_anything(clinic, headers):
    records, browser = Records(clinic), clinic.person(role=Role.ADMINISTRATOR)
    browser.headers.update(headers)
    for route in routes(clinic.app):
        if route.method != "GET":
            assert records.ask(browser, route).status_code == 403, route
