"""A nurse and a dermatologist do a day's work in their browsers, on a running cloud and device."""

import re
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

from playwright.sync_api import expect

from lentigo_cloud.access.callers import Role
from lentigo_edge import station
from lentigo_edge.outbox import entries
from lentigo_edge.uplink import Uplink
from tests.support.browser import chromium, new_page, sign_in  # noqa: F401
from tests.support.stack import eventually
from tests.support.station import Nurse, blurred, usable_photos
from tests.support.web import add_person

PATIENT, BYSTANDER = "MRN-004217", "MRN-000902"
SINCE_FIRST_VISIT = 90 * 86_400
RULE = "A changing lesion is never low risk"


def test_a_clinic_day(embedded_stack, new_page):  # noqa: F811
    stack, device = embedded_stack, embedded_stack.device()
    doctor = new_page(base_url=stack.url)
    user = add_person(stack.home, role=Role.ADMINISTRATOR, name="Dermatologist")
    sign_in(doctor, stack.home, user, stack.url)
    doctor.goto("/worklist")
    expect(doctor.get_by_text("Nothing is waiting")).to_be_visible()

    # The first visit was months ago, with the line down, so that today's is a second one.
    stack.part("broker").kill()
    device.clock = lambda: time.time() - SINCE_FIRST_VISIT
    with closing(device.outbox), Uplink(device) as uplink, station.serving(device, uplink) as url:
        nurse = Nurse(new_page, url)
        first = capture_and_retake_offline(nurse)
        device.clock = time.time
        stack.part("broker").start()
        review_and_refer(nurse, doctor)
        second = second_visit(nurse, doctor)
        assert device.entry(second).capture.lesion == device.entry(first).capture.lesion
        add_histology(doctor)
        withdraw_one_of_two(nurse, doctor)
        erase(nurse, doctor, device, [first, second])
    assert PATIENT not in stack.log


def capture_and_retake_offline(nurse):
    photo = usable_photos()[0]
    nurse.page.goto("/")
    nurse.scan(PATIENT)
    nurse.tap("The id is right")
    nurse.place("Back", "Left")
    nurse.answer(changing="Yes")
    nurse.upload(blurred(photo))
    expect(nurse.verdict).to_contain_text("Out of focus")
    nurse.tap("Retake")
    nurse.upload(photo)
    expect(nurse.verdict).to_contain_text("The capture is safe on this device")
    expect(nurse.page.get_by_role("banner")).to_contain_text("Offline · 2 waiting")
    return nurse.capture_id()


def review_and_refer(nurse, doctor):
    # Neither page is reloaded. Whatever the model says, the rule keeps this from low risk.
    expect(nurse.verdict).to_contain_text(RULE)
    triage = re.match(r"Urgent|Review", nurse.verdict.get_by_role("heading").inner_text())[0]
    row = doctor.get_by_role("row").filter(has_text=PATIENT)
    expect(row).to_have_count(1)
    expect(row).to_contain_text(triage)
    expect(row.locator("img")).to_be_visible()

    row.get_by_role("link", name=PATIENT).click()
    expect(doctor.get_by_role("img", name="The lesion", exact=True)).to_be_visible()
    expect(doctor.get_by_role("navigation", name="Photos of this visit")).to_contain_text("Photo 2")
    sign(doctor, "Refer", note="Irregular network <b>at the upper edge</b>")
    with doctor.expect_download() as download:
        doctor.get_by_role("link", name="Referral PDF").click()
    command = ["pdftotext", download.value.path(), "-"]
    letter = " ".join(subprocess.check_output(command, text=True).split())
    for fact in (PATIENT, "Back, left", "Melanoma", "<b>at the upper edge</b>", "Dermatologist"):
        assert fact in letter
    expect(nurse.verdict.get_by_role("heading")).to_have_text("Refer")


def second_visit(nurse, doctor):
    nurse.enter(PATIENT.lower())
    nurse.tap("Back, left")
    nurse.answer(age=59, changing="Yes")
    nurse.upload(usable_photos()[1])
    expect(nurse.verdict).to_contain_text(RULE)

    doctor.goto("/worklist")
    doctor.get_by_role("link", name=PATIENT).click()
    capture = nurse.capture_id()
    expect(doctor).to_have_url(re.compile(str(capture)))
    visits = doctor.get_by_role("group", name="Visits side by side")
    expect(visits.get_by_role("columnheader")).to_have_count(2)
    expect(visits).to_contain_text("Refer")
    sign(doctor, "Biopsy")
    nurse.tap("Today")
    expect(nurse.page.get_by_role("row").filter(has_text=PATIENT)).to_contain_text("Biopsy")
    return capture


def add_histology(doctor):
    doctor.get_by_text("Add histology").click()
    doctor.get_by_label("Finding").select_option("mel")
    doctor.get_by_label("Date of the report").fill(f"{datetime.now(UTC):%Y-%m-%d}")
    doctor.get_by_role("button", name="Save the histology").click()
    expect(doctor.get_by_text("Histology: Melanoma")).to_be_visible()


def withdraw_one_of_two(nurse, doctor):
    nurse.enter(BYSTANDER, new=True)
    for site in ("Leg", "Arm"):
        if site == "Arm":
            nurse.tap("Another lesion")
            nurse.tap("A new lesion")
        nurse.place(site, "Right")
        nurse.answer(consent="No")
        nurse.upload(usable_photos()[2])
        nurse.sees("Result")
    doctor.goto("/worklist")
    rows = doctor.get_by_role("row").filter(has_text=BYSTANDER)
    expect(rows).to_have_count(2)
    nurse.tap("Withdraw")
    nurse.tap("Withdraw this photo")
    expect(rows).to_have_count(1)
    expect(rows).to_contain_text("Leg, right")
    expect(rows).to_contain_text("No consent")


def erase(nurse, doctor, device, captures):
    def on_disk():
        return b"".join(path.read_bytes() for path in device.home.glob("outbox.sqlite*"))

    with device.outbox.read() as db:
        pictures = [entries.picture(db, device.identity.clinic, each) for each in captures]
    traces = [PATIENT.encode(), PATIENT.lower().encode(), *(jpeg[-200:-168] for jpeg in pictures)]
    assert traces[0] in on_disk()
    assert any(trace in on_disk() for trace in traces[2:])
    nurse.page.goto(f"/captures/{captures[-1]}")

    doctor.goto(f"/cases/{captures[-1]}")
    doctor.get_by_role("heading", level=1).get_by_role("link").click()
    expect(doctor.get_by_text("2 visits")).to_be_visible()
    doctor.get_by_role("link", name="Erase").click()
    doctor.get_by_label("Type the patient's id").fill(PATIENT)
    doctor.get_by_role("button", name="Erase for good").click()

    expect(nurse.verdict.get_by_role("heading")).to_have_text("Erased")
    assert PATIENT not in nurse.page.content()
    eventually(lambda: not any(trace in on_disk() for trace in traces))
    for capture in captures:
        assert doctor.goto(f"/cases/{capture}").status == 404
        assert nurse.page.goto(f"/captures/{capture}/picture.jpg").status == 404
    nurse.enter(PATIENT)
    nurse.sees("This id is new")
    nurse.enter(BYSTANDER)
    expect(nurse.page.get_by_role("button", name="Leg, right")).to_be_visible()
    doctor.goto("/worklist")
    expect(doctor.get_by_role("link", name=BYSTANDER)).to_be_visible()


def sign(doctor, decision, *, note=""):
    doctor.get_by_label("Diagnosis").select_option("mel")
    doctor.get_by_role("radio", name=decision).check()
    doctor.get_by_label("Note").fill(note)
    doctor.get_by_role("button", name="Sign and stay").click()
    expect(doctor.get_by_text("Signed by Dermatologist")).to_be_visible()
