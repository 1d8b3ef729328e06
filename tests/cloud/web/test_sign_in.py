"""Passwords, the pace of guesses, sessions and single-use links."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

import pytest
from sqlalchemy import select

from lentigo_cloud.access import authentication, links, passwords
from lentigo_cloud.access.callers import Role
from lentigo_cloud.store.tables.people import SignIn, SignInLink, Throttle
from lentigo_shared.errors import ConflictError, DeniedError
from tests.support.web import add_person

PASSWORD = "crème brûlée at noon"
FULL_STRENGTH = passwords._ARGON2


def person(clinic, **who):
    return add_person(clinic.home, clinic_id=clinic.id, password=PASSWORD, **who)


def browser_at(clinic, address=None):
    return clinic.client(client=(address or uuid4().hex, 1))


def sign_in(browser, login, password=PASSWORD, **more):
    return browser.post("/sign-in", data={"login": login, "password": password} | more)


def is_in(browser, **headers):
    return browser.get("/api/v1/worklist/counts", headers=headers).status_code == 200


def let_pass(clinic, **span):
    times = {SignIn: ("started_at", "active_at"), Throttle: ("until",), SignInLink: ("until",)}
    with clinic.home.database.write() as session:
        for table, names in times.items():
            for row in session.scalars(select(table)):
                for name in names:
                    setattr(row, name, getattr(row, name) - timedelta(**span))


def link_for(clinic, user):
    with clinic.home.database.write() as session:
        return links.sign_in_link(clinic.home, session, user)


def test_passwords_are_kept_as_argon2id_and_sessions_as_hashes(clinic, monkeypatch):
    monkeypatch.setattr(passwords, "_ARGON2", FULL_STRENGTH)
    user, browser = person(clinic), browser_at(clinic)
    answer = sign_in(browser, f" {user.login.upper()} ", "cre\u0300me brûlée at noon")

    assert is_in(browser)
    assert user.password_hash.startswith("$argon2id$v=19$m=65536,t=3")
    assert "HttpOnly" in answer.headers.get_list("set-cookie")[0]
    stored = b"".join(file.read_bytes() for file in clinic.home.path.glob("lentigo.sqlite*"))
    assert user.login.encode() in stored
    assert PASSWORD.encode() not in stored
    assert browser.cookies["lentigo_session"].encode() not in stored


def test_a_wrong_password_reads_like_an_unknown_or_disabled_login(any_clinic):
    user, disabled, browser = person(any_clinic), person(any_clinic), browser_at(any_clinic)
    any_clinic.api.patch(f"/api/v1/users/{disabled.login}", json={"disabled": True})
    no_password = add_person(any_clinic.home, clinic_id=any_clinic.id)
    tries = [(user.login, "wrong"), ("nobody", PASSWORD), (disabled.login, PASSWORD)]
    for login, password in [*tries, (no_password.login, ""), (no_password.login, "decoy")]:
        answer = sign_in(browser, login, password)
        assert answer.status_code == 401
        assert "The login or the password is wrong." in answer.text
    assert not is_in(browser)


def test_guesses_made_at_once_stop_at_five_until_the_window_ends(any_clinic):
    user, address = person(any_clinic), uuid4().hex
    with ThreadPoolExecutor(12) as pool:
        answers = pool.map(
            lambda n: sign_in(browser_at(any_clinic, address), user.login, str(n)), range(12)
        )
    assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 7

    browser = browser_at(any_clinic, address)
    refused = sign_in(browser, user.login)
    assert refused.status_code == 429
    assert 0 < int(refused.headers["retry-after"]) <= 900
    let_pass(any_clinic, minutes=15)
    assert sign_in(browser, user.login).status_code == 303


def test_guessing_from_everywhere_is_stopped_but_cannot_lock_the_user_out(clinic, monkeypatch):
    monkeypatch.setattr(authentication, "SHARED_ATTEMPTS", 8)
    user, own = person(clinic), browser_at(clinic)
    sign_in(own, user.login)
    statuses = [sign_in(browser_at(clinic), user.login, "guess").status_code for _ in range(9)]
    assert statuses == [401] * 8 + [429]
    assert [sign_in(own, user.login).status_code for _ in range(7)] == [303] * 7


def test_one_address_cannot_try_a_password_on_every_login(clinic, monkeypatch):
    monkeypatch.setattr(authentication, "SHARED_ATTEMPTS", 8)
    browser = browser_at(clinic)
    assert [sign_in(browser, uuid4().hex).status_code for _ in range(9)] == [401] * 8 + [429]


def test_a_session_ends_after_an_idle_hour_though_its_page_refreshes_itself(any_clinic):
    browser = any_clinic.person()
    let_pass(any_clinic, minutes=50)
    assert is_in(browser)
    let_pass(any_clinic, minutes=50)
    assert is_in(browser, **{"Lentigo-Background": "1"})
    let_pass(any_clinic, minutes=11)
    assert not is_in(browser)


def test_a_busy_session_ends_after_twelve_hours(clinic):
    browser, states = clinic.person(), []
    for _ in range(15):
        let_pass(clinic, minutes=50)
        states.append(is_in(browser))
    assert states == [True] * 14 + [False]


@pytest.mark.parametrize("ending", ["sign out", "disable", "reset", "new password"])
def test_a_copied_cookie_dies_with_its_session(clinic, ending):
    user, browser = person(clinic), browser_at(clinic)
    sign_in(browser, user.login)
    copy = clinic.client(cookies={"lentigo_session": browser.cookies["lentigo_session"]})
    assert is_in(copy)
    if ending == "sign out":
        browser.post("/sign-out")
    elif ending == "disable":
        for disabled in True, False:
            clinic.api.patch(f"/api/v1/users/{user.login}", json={"disabled": disabled})
    elif ending == "reset":
        clinic.api.post(f"/api/v1/users/{user.login}/password")
    else:
        new = "a new long password"
        browser.post("/account", data={"current": PASSWORD, "new": new, "again": new})
        assert is_in(browser)
    assert not is_in(copy)


def test_an_invited_user_sees_nothing_before_choosing_a_password(clinic):
    login, browser = uuid4().hex, browser_at(clinic)
    first = clinic.api.post("/api/v1/users", json={"login": login, "name": "N"}).json()["password"]
    sign_in(browser, login, first)
    assert browser.get("/worklist").headers["location"] == "/account"
    for current, new, cause in [
        (first, "short", "12 to 256 characters"),
        (first, "a" * 20, "5 different"),
        (first, first, "must differ"),
        ("wrong", PASSWORD, "current password is wrong"),
    ]:
        answer = browser.post("/account", data={"current": current, "new": new, "again": new})
        assert cause in answer.text
        assert not is_in(browser)
    browser.post("/account", data={"current": first, "new": PASSWORD, "again": PASSWORD})
    assert is_in(browser)


def test_a_new_role_holds_at_once_and_the_last_administrator_stays(any_clinic):
    first, second = uuid4().hex, uuid4().hex
    browser = any_clinic.person(login=first, role=Role.ADMINISTRATOR)
    step_down = {"url": f"/api/v1/users/{first}", "json": {"role": "clinician"}}
    assert browser.patch(**step_down).status_code == 409
    any_clinic.person(login=second, role=Role.ADMINISTRATOR)
    assert browser.patch(**step_down).status_code == 200
    assert browser.get("/api/v1/users").status_code == 403


def test_signing_in_leads_only_to_our_own_pages(clinic):
    user, browser = person(clinic), browser_at(clinic)
    assert browser.get("/clinic?days=7").headers["location"].endswith("=%2Fclinic%3Fdays%3D7")
    assert sign_in(browser, user.login, next="/clinic?days=7").headers["location"].endswith("=7")
    for onward in "https://other.example", "//other.example", "/\\other.example", "/\t/other":
        assert sign_in(browser, user.login, next=onward).headers["location"] == "/"


def test_a_link_signs_in_one_browser_once(any_clinic):
    link = link_for(any_clinic, person(any_clinic))
    browsers = [browser_at(any_clinic) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(lambda browser: browser.get(link).status_code, browsers))
    assert sorted(statuses) == [303, 401, 401, 401]
    assert [is_in(browser) for browser in browsers] == [status == 303 for status in statuses]
    assert browsers[statuses.index(303)].get(link, follow_redirects=True).url.path == "/worklist"


def test_a_link_expires_and_dies_with_its_user(clinic):
    user, browser = person(clinic), browser_at(clinic)
    link = link_for(clinic, user)
    let_pass(clinic, minutes=15)
    assert "has expired" in browser.get(link).text
    link = link_for(clinic, user)
    clinic.api.patch(f"/api/v1/users/{user.login}", json={"disabled": True})
    assert browser.get(link).status_code == 401


def test_links_do_not_work_off_loopback(clinic):
    user, settings = person(clinic), clinic.home.settings
    exposed = replace(clinic.home, settings=settings.model_copy(update={"listen": "0.0.0.0"}))
    with pytest.raises(ConflictError, match="loopback"):
        links.sign_in_link(exposed, None, user)
    with pytest.raises(DeniedError):
        links.follow_link(exposed, link_for(clinic, user).rpartition("/")[2])
