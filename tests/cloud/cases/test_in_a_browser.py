import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from lentigo_cloud.access.callers import Role
from lentigo_lab.synthetic import synthetic_photo
from lentigo_shared.clinical import History, Sex, Side, Site
from tests.support.browser import DESKTOP, PHONE, check_page, serving, sign_in
from tests.support.web import add_person


@pytest.fixture(scope="module")
def url(sqlite_app):
    with serving(sqlite_app) as address:
        yield address


@pytest.fixture(scope="module")
def jpeg():
    return synthetic_photo(3)


@pytest.fixture
def page(new_page, clinic, url):
    page = new_page(base_url=url)
    user = add_person(clinic.home, clinic_id=clinic.id, role=Role.ADMINISTRATOR)
    sign_in(page, clinic.home, user, url)
    return page


def check(page, name, path=None):
    if path:
        assert page.goto(path).ok
    check_page(page, name, sizes=(PHONE, DESKTOP))


def test_every_page_is_accessible_and_fits_empty_and_full(clinic, page, jpeg):
    for name in ("worklist", "patients", "clinic"):
        check(page, f"{name}-empty", f"/{name}")
    history = History(age=58, sex=Sex.FEMALE, changing=True, bleeding=False)
    first = clinic.photo(picture=jpeg, site=Site.ARM, side=Side.LEFT, history=History(age=58))
    clinic.review(first, "follow_up", due_on=str(datetime.now(UTC).date()), note="Watch the edge.")
    clinic.let_pass(timedelta(days=20))
    second = clinic.revisit(first, "urgent", picture=jpeg, history=history)
    clinic.retake(second, "cannot_assess", picture=jpeg, history=history)
    clinic.let_pass(timedelta(days=2))
    room = clinic.add_device("A dermatoscope in the long corridor of the east wing")
    bare = clinic.photo("review", label="akiec", patient="W" * 64, site=Site.NAIL, device=room)
    done = clinic.photo("urgent", picture=jpeg, site=Site.BACK)
    clinic.review(done, "biopsy", diagnosis="mel")
    clinic.post(done, "histology", diagnosis="mel", reported_on=str(datetime.now(UTC).date()))
    paths = {
        "worklist": "/worklist",
        "patients": "/patients",
        "clinic": "/clinic",
        "patient": f"/patients/{first.patient_id}",
        "erase": f"/patients/{first.patient_id}/erase",
        "case": f"/cases/{second.uid}",
        "case-without-picture": f"/cases/{bare.uid}",
    }
    for name, path in paths.items():
        check(page, name, path)

    page.get_by_text("Move to the right patient").click()
    page.get_by_label("The right patient's id").fill("p-1")
    page.get_by_role("button", name="Continue").click()
    page.get_by_label("A new lesion").check()
    check(page, "move")
    page.get_by_label("Reason").fill("Scanned the wrong label")
    page.get_by_role("button", name="Move the visit").click()
    expect(page.locator("#record")).to_contain_text("Moved from patient WWW")


def test_a_review_needs_only_the_keyboard(clinic, page, jpeg):
    photo = clinic.photo("review", picture=jpeg)
    clinic.photo(patient="P-2")

    def tab_to(control):
        control.wait_for()
        for _ in range(40):
            page.keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {control}")

    page.goto("/")
    tab_to(page.get_by_role("link", name="P-1"))
    page.keyboard.press("Enter")
    page.wait_for_url("**/cases/*")
    tab_to(page.locator("#viewport"))
    page.keyboard.press("+")
    expect(page.locator("#zoom")).to_have_text("150%")
    stage, window = (page.locator(part).bounding_box() for part in ("#stage", "#viewport"))
    assert stage["width"] / window["width"] == pytest.approx(1.5, 0.01)
    tab_to(page.get_by_label("Outline"))
    page.keyboard.press("Space")
    expect(page.locator("polygon")).to_be_hidden()
    for control, keys in {
        page.locator("[name=diagnosis]"): ["ArrowDown"],
        page.get_by_label("Refer"): ["ArrowDown", "ArrowDown"],
        page.get_by_role("button", name="6 months"): ["Enter"],
        page.get_by_role("button", name="Sign and open the next"): ["Enter"],
    }.items():
        tab_to(control)
        for key in keys:
            page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_contain_text("P-2")
    expect(page.get_by_text("Signed for")).to_contain_text("P-1: Follow up on")
    review = clinic.case(photo)["review"]
    wait = datetime.fromisoformat(review["due_on"]).date() - datetime.now(UTC).date()
    assert (review["diagnosis"], round(wait.days / 30.4)) == ("bcc", 6)


def test_the_worklist_updates_itself_keeps_the_focus_and_admits_an_outage(clinic, page):
    def wait_for_a_round():
        page.clock.fast_forward(10_000)

    page.clock.install()
    page.goto("/worklist")
    first = clinic.photo(patient="First")
    with page.expect_request("**/worklist") as refresh:
        wait_for_a_round()
    assert "lentigo-background" in refresh.value.headers
    page.get_by_role("link", name="First").focus()

    clinic.photo("urgent", patient="Second")
    wait_for_a_round()
    expect(page.locator("tbody a")).to_have_text(["Second", "First"])
    expect(page.get_by_role("link", name="First")).to_be_focused()
    expect(page).to_have_title(re.compile(r"^\(1 urgent\)"))

    page.context.set_offline(True)
    wait_for_a_round()
    expect(page.get_by_text("may be out of date")).to_be_visible()
    page.context.set_offline(False)
    clinic.review(first)
    wait_for_a_round()
    expect(page.locator("tbody a")).to_have_text(["Second"])
    expect(page.get_by_text("may be out of date")).to_be_hidden()


def test_the_api_s_reference_works_without_another_host(page):
    page.goto("/docs")
    expect(page.locator("[data-path='/api/v1/changes']")).to_be_visible()
