"""The station in a real browser, at the size of its screen."""

import pytest
from playwright.sync_api import expect

from lentigo_edge.device import Intake
from lentigo_edge.vision.photo import read_photo
from lentigo_shared.clinical import Decision, History, Rule, Side, Site
from tests.support.browser import check_page, chromium, new_page  # noqa: F401
from tests.support.cameras import plug_in_usb_camera
from tests.support.station import SCREEN, Nurse, blurred

MARKUP = "<img src=x>\"'&=1+1"
TOO_SMALL_OR_CUT_OFF = """() => [...document.querySelectorAll(
    'button, .button, select, .choice, nav a, h1, .who, .consent, .rules')]
  .filter(each => {
    const box = each.getBoundingClientRect(), card = each.closest('.card');
    const edge = card?.getBoundingClientRect() ?? {bottom: innerHeight, right: innerWidth};
    const small = !each.matches('h1, .who, .rules') && Math.min(box.width, box.height) < 43.5;
    return !each.closest('.tiles') && (small || box.bottom > edge.bottom || box.right > edge.right);
  }).map(each => each.outerHTML)"""


@pytest.fixture
def nurse(desk, new_page):  # noqa: F811
    return Nurse(new_page, desk.url)


def check(nurse, heading, name):
    nurse.sees(heading)
    check_page(nurse.page, f"station-{name}")
    assert nurse.page.evaluate("document.documentElement.scrollHeight") == SCREEN["height"]
    assert nurse.page.evaluate(TOO_SMALL_OR_CUT_OFF) == []


def test_a_first_visit_by_touch_with_a_live_camera(desk, nurse, photo, monkeypatch):
    lens = plug_in_usb_camera(monkeypatch, read_photo(blurred(photo)).rgb)
    page = nurse.page
    page.goto("/day")
    check(nurse, "No captures yet", "day-empty")
    nurse.tap("New capture")
    check(nurse, "Who is the patient?", "start")
    for key in ["A", "-", "0", "4", "9", "Delete the last character", "7"]:
        page.get_by_role("button", name=key, exact=True).tap()
    nurse.tap("Continue")
    check(nurse, "This id is new", "patient")
    nurse.tap("The id is right")
    check(nurse, "Where is the lesion?", "site")
    nurse.place("Arm", "Left")
    check(nurse, "History and consent", "history")
    nurse.answer(age=16, changing="Yes")
    expect(page.get_by_role("img", name="Live view")).to_be_visible()
    nurse.tap("Take the photo")
    check(nurse, "Out of focus", "result-poor")
    expect(nurse.verdict).to_contain_text("Hold still and retake.")

    lens.scene = read_photo(photo).rgb
    nurse.tap("Retake")
    expect(page.get_by_role("img", name="Live view")).to_be_visible()
    check(nurse, "Take the photo", "camera")
    nurse.tap("Take the photo")
    check(nurse, "Saved, waiting to be sent", "result-offline")
    expect(page.get_by_role("banner")).to_contain_text("Offline · 2 waiting")

    second, first = (entry.capture for entry in desk.kept)
    assert (second.patient, second.site, second.side) == ("A-047", Site.ARM, Side.LEFT)
    assert (second.lesion, second.visit, second.consent) == (first.lesion, first.visit, True)
    assert second.history == History(age=16, changing=True, bleeding=False, itching=False)

    desk.uplink.link.fault = None
    desk.score(second.id, "urgent", rules=(Rule.CHANGING, Rule.UNDER_18))
    check(nurse, "Urgent", "result-urgent")
    expect(nurse.verdict).to_contain_text("A lesion in a patient under 18 is never low risk")
    desk.score(second.id, "urgent", decision=Decision.BIOPSY)
    check(nurse, "Biopsy", "result-decided")

    nurse.tap("Retake")
    expect(page.get_by_role("img", name="Live view")).to_be_visible()
    lens.node.unlink()
    expect(page.locator("#camera-state")).to_have_text("No camera is connected.")
    expect(page.get_by_role("img", name="Live view")).to_be_hidden()


def test_a_folder_photo_waits_for_its_patient_and_markup_stays_text(desk, nurse, photo):
    page, incoming = nurse.page, desk.device.home / "incoming"
    page.goto("/folder")
    check(nurse, "No photos are waiting", "folder-empty")
    (incoming / f"{MARKUP}.jpg").write_bytes(photo)
    (incoming / "cut.jpg").write_bytes(photo[:5000])
    expect(page.get_by_role("main").get_by_role("link")).to_have_count(2)
    check(nurse, "Photos without a patient", "folder")
    nurse.tap("cut.jpg")
    check(nurse, "Discard this file?", "discard")
    nurse.tap("Discard")
    nurse.tap(MARKUP)
    check(nurse, "Whose photo is this?", "whose")
    nurse.scan(MARKUP)
    nurse.tap("The id is right")
    nurse.place()
    nurse.answer(consent="No")
    check(nurse, "Is this the right photo?", "confirm")
    assert desk.kept == []
    nurse.tap("Save to this patient")
    capture = desk.device.entry(nurse.capture_id()).capture
    assert (capture.patient, capture.consent) == (MARKUP, False)
    assert not list(incoming.iterdir())

    nurse.tap("Another lesion")
    check(nurse, "Which lesion?", "lesion")
    expect(page.locator(".who")).to_have_text(f"Patient {MARKUP}")
    nurse.tap("Back, left")
    nurse.answer()
    check(nurse, "Choose the photo", "no-camera")
    nurse.upload(b"Not a photo")
    expect(page.locator("#problem")).to_contain_text("The file is not a JPEG")
    check(nurse, "Choose the photo", "bad-upload")

    nurse.tap("Today")
    nurse.tap(MARKUP)
    nurse.tap("Withdraw")
    check(nurse, "Withdraw this capture?", "withdraw")
    nurse.tap("Withdraw this photo")
    check(nurse, "Withdrawn", "result-withdrawn")


def test_the_keyboard_alone_makes_a_capture_and_a_scan_never_presses_the_shutter(
    desk, nurse, photo, monkeypatch
):
    plug_in_usb_camera(monkeypatch, read_photo(photo).rgb)
    page = nurse.page

    def press(heading, *keys):
        nurse.sees(heading)
        for key in keys:
            page.keyboard.press(key, delay=70)

    page.goto("/")
    nurse.scan("0042", end="Tab")
    press("This id is new", "Shift+Tab", "Enter")
    press("Where is the lesion?", "ArrowRight", "Tab", "Space", "Enter")
    questions = ["Tab", "Space"] * 5
    press("History and consent", "6", "3", "Tab", "Space", *questions, "Enter")
    expect(page.get_by_role("button", name="Take the photo")).to_be_focused()
    shutter = page.url
    nurse.scan("B 77", gap=0.1)
    expect(page.locator(".identifier")).to_have_text("B 77")
    assert desk.kept == []

    page.goto(shutter)
    expect(page.get_by_role("button", name="Take the photo")).to_be_focused()
    page.keyboard.press("Enter")
    capture = desk.device.entry(nurse.capture_id()).capture
    assert (capture.patient, capture.site, capture.history.age) == ("0042", Site.FACE, 63)


def test_the_day_shows_each_state_and_what_is_left_from_earlier_days(desk, nurse, photo):
    device, page, now = desk.device, nurse.page, desk.device.clock()
    findings = device.examiner.examine(photo).findings

    def keep(patient, days_ago=0):
        device.clock = lambda: now - days_ago * 86_400
        intake = Intake(patient=patient, site=Site.GENITAL_SKIN, side=Side.MIDLINE)
        return device.keep(findings, photo, intake).capture.id

    desk.score(keep("old-urgent", 2), "urgent")
    desk.score(keep("old-done", 2), "urgent", decision=Decision.REFER)
    desk.score(keep("cleared"), "low_risk", decision=Decision.DISCHARGE)
    desk.score(keep("erased"), "review", erased=True)
    desk.score(longest := keep("W" * 64), "review", rules=tuple(Rule)[:5])
    keep("unsent")
    page.goto("/day")
    check(nurse, "Today", "day")
    rows = page.locator("tbody tr")
    states = ["Urgent Overdue", "Saved, waiting to be sent", "Review", "Erased", "Low risk"]
    expect(rows.locator("td:nth-child(4)")).to_have_text(states)
    expect(rows.last).to_contain_text("Discharge")
    nurse.tap("‹")
    expect(rows.locator("a")).to_have_text(["old-done", "old-urgent"])
    page.goto(f"/captures/{longest}")
    check(nurse, "Review", "result-longest")
    page.goto("/nowhere")
    check(nurse, "Cannot go on", "problem")
