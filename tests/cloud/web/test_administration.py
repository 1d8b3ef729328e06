"""Tokens and the audit log, by API, command and page."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import exc, text

from lentigo_cloud.access import audit
from lentigo_cloud.access.callers import Role
from lentigo_shared.errors import ConflictError, LentigoError
from tests.support.browser import DESKTOP, PHONE, check_page, serving, sign_in
from tests.support.web import add_person, client, run_cloud


def test_a_token_is_shown_once_kept_as_a_hash_and_revoked_at_once(any_clinic):
    made = any_clinic.api.post("/api/v1/tokens", json={"name": "Lab"}).json()
    system = any_clinic.client(headers={"Authorization": f"Bearer {made['token']}"})
    assert made["scopes"] == ["read"]
    assert system.get("/api/v1/patients").status_code == 200
    assert system.post("/api/v1/tokens", json={"name": "More"}).status_code == 403
    with any_clinic.home.database.read() as session:
        stored = str(session.execute(text("SELECT * FROM tokens")).all())
    assert made["token"][8:] not in stored + any_clinic.api.get("/api/v1/tokens").text

    any_clinic.api.delete(f"/api/v1/tokens/{made['id']}")
    refused = system.get("/api/v1/patients")
    assert (refused.status_code, refused.headers["www-authenticate"]) == (401, "Bearer")


def test_the_log_says_who_did_what_and_can_be_searched(any_clinic):
    photo, _ = any_clinic.photo(patient="Ann"), any_clinic.photo(patient="Bob")
    login = f"reader{any_clinic.id}"
    browser = any_clinic.person(login=login)
    for _ in range(3):
        browser.get(f"/cases/{photo.uid}")
    any_clinic.api.get("/api/v1/patients/Bob/export")
    any_clinic.post(photo, "withdrawal", reason="Slip")

    def found(**query):
        lines = [line for page in any_clinic.pages("/audit", limit=2, **query) for line in page]
        return [(row["user"] or row["token"], row["action"], row["patient_id"]) for row in lines]

    assert found(user=login.upper()) == [(login, "read", "Ann")]
    assert found(patient=" bob") == [("Records", "export", "Bob")]
    assert found(capture=str(photo.uid), action="withdraw") == [("Records", "withdraw", "Ann")]
    assert len(found()) == 4
    today = datetime.now(UTC).date()
    assert found(since=today - timedelta(1), until=today + timedelta(1)) == found()
    assert found(until=today - timedelta(2)) == found(patient="Nobody") == []


def test_the_database_refuses_to_change_the_log(any_clinic):
    any_clinic.case(any_clinic.photo())
    statements = ["UPDATE audit_log SET user_id = 1", "DELETE FROM audit_log"]
    for statement in statements + ["TRUNCATE audit_log"] * bool(
        any_clinic.home.settings.database_url
    ):
        with (
            pytest.raises(exc.IntegrityError, match="append-only"),
            any_clinic.home.database.write() as session,
        ):
            session.execute(text(statement))
    assert len(any_clinic.get("/audit")["items"]) == 1


def test_a_record_is_not_shown_if_the_look_cannot_be_noted(clinic, monkeypatch):
    def full(*_):
        raise exc.OperationalError("INSERT", None, OSError("database or disk is full"))

    photo = clinic.photo(patient="Ann")
    with monkeypatch.context() as patch:
        patch.setattr(audit, "_append", full)
        answer = clinic.api.get(f"/api/v1/captures/{photo.uid}")
    assert (answer.status_code, "disk is full" in answer.text) == (503, True)
    clinic.case(photo)
    assert len(clinic.get("/audit", patient="Ann")["items"]) == 1


def test_the_commands_manage_users_and_tokens(sqlite_home):
    def ask(*arguments):
        return json.loads(run_cloud(sqlite_home, *arguments, "--json").stdout)

    assert len(ask("user", "add", "Dermatologist")["password"]) == 19
    with pytest.raises(ConflictError, match="dermatologist is taken"):
        ask("user", "add", "DERMATOLOGIST")
    browser = client(sqlite_home)
    browser.get(run_cloud(sqlite_home, "user", "link", "dermatologist").stdout.strip())
    assert browser.get("/account").status_code == 200
    run_cloud(sqlite_home, "user", "disable", "dermatologist")
    assert ask("user", "list")["items"][0]["state"] == "disabled"

    token = run_cloud(sqlite_home, "token", "add", "Lab", "--scope", "READ").stdout.strip()
    bearer = {"Authorization": f"Bearer {token}"}
    assert browser.get("/fhir/Patient", headers=bearer).status_code == 200
    run_cloud(sqlite_home, "token", "revoke", ask("token", "list")["items"][0]["id"])
    assert browser.get("/fhir/Patient", headers=bearer).status_code == 401

    revoked = ask("audit", "--action", "Revoke")["items"]
    assert [line["subject_name"] for line in revoked] == ["Lab", "dermatologist"]
    assert "command line" in run_cloud(sqlite_home, "audit").stdout
    with pytest.raises(LentigoError, match="--since"):
        ask("audit", "--since", "soon")


def test_the_pages_and_the_reference_work_in_a_browser_with_no_other_host(clinic, new_page):
    clinic.case(clinic.photo(patient="<b>Ann</b>"))
    page, sizes = new_page(), (PHONE, DESKTOP)
    with serving(clinic.app) as url:
        page.goto(f"{url}/admin/users")
        check_page(page, "sign-in")
        user = add_person(clinic.home, clinic_id=clinic.id, role=Role.ADMINISTRATOR)
        sign_in(page, clinic.home, user, url)
        page.goto(f"{url}/admin/users")
        page.fill("[name=name]", "<i>Dermatologist</i>")
        page.fill("[name=login]", f"dermatologist{clinic.id}")
        page.keyboard.press("Enter")
        assert re.fullmatch(r"[\w-]{19}", page.inner_text(".secret"))
        assert "<i>Dermatologist</i>" in page.inner_text("table")
        check_page(page, "users", sizes=sizes)
        page.goto(f"{url}/admin/tokens")
        page.fill("[name=name]", "Record system")
        page.keyboard.press("Enter")
        assert page.inner_text(".secret").startswith("lentigo_")
        check_page(page, "tokens", sizes=sizes)
        page.goto(f"{url}/admin/audit")
        assert "<b>Ann</b>" in page.inner_text("table")
        check_page(page, "audit", sizes=sizes)

        page.goto(f"{url}/docs")
        page.click("#operations-Patients-list_patients button")
        page.get_by_role("button", name="Execute").click()
        assert "<b>Ann</b>" in page.inner_text(".live-responses-table")
