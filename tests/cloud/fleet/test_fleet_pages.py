import time
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete, insert, select

from lentigo_cloud.access.callers import Role
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device
from tests.support.browser import DESKTOP, PHONE, check_page, serving, sign_in
from tests.support.web import add_person

MARKUP = "<b>Van</b> & “Zoë”"


@pytest.fixture
def page(new_page, clinic):
    with serving(clinic.app) as url:
        page = new_page(base_url=url)
        user = add_person(clinic.home, role=Role.ADMINISTRATOR, clinic_id=clinic.id)
        sign_in(page, clinic.home, user, url)
        yield page


def check(page, name):
    for size, viewport in (("small", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(viewport)
        check_page(page, f"fleet-{name}-{size}")


def test_a_first_device_is_added_and_revoked(clinic, page):
    with clinic.home.database.write() as session:
        session.execute(delete(Device).where(Device.clinic_id == clinic.id))
    page.goto("/fleet")
    check(page, "empty")
    page.get_by_label("Name of a new device").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.get_by_role("status")).to_contain_text("lentigo-edge enrol --url http")
    check(page, "code")

    page.get_by_role("link", name="All devices").click()
    page.get_by_label("Name of a new device").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("already has a device named")

    page.get_by_role("link", name=MARKUP).click()
    page.get_by_text("Revoke this device").click()
    page.get_by_role("button", name="Revoke for good").click()
    expect(page.locator(".badge")).to_have_text("Revoked")
    page.goto("/fleet?show=revoked")
    expect(page.get_by_role("rowheader")).to_have_text([MARKUP])


def test_among_thousands_those_that_need_a_person_come_first(clinic, page):
    clinic.report(clinic.device)
    with clinic.home.database.write() as session:
        row = session.execute(select(Device.__table__).where(Device.id == clinic.device.id)).one()
        copies = [{"id": f"{n:016x}", "name": f"Room {n}"} for n in range(2, 2001)]
        session.execute(insert(Device), [row._asdict() | copy for copy in copies])
    van, ward, away = map(clinic.add_device, ["Van", "Ward 3, " + "east" * 20, "Yard"])
    clinic.report(van, backlog=1234, clock=time.time() - 7300, disk_free=4 * 10**8)
    clinic.report(ward, temperature=83.0, model="0123456789ab", fault=MARKUP)
    clinic.report(away, clock=time.time() - 75 * 86400, temperature=None)
    clinic.amend(away, heard_at=now() - timedelta(days=75), certificate_expires_at=now())
    clinic.amend(van, drift="Its photos no longer look like its earlier ones.")
    names = page.get_by_role("rowheader").get_by_role("link")

    page.goto("/fleet?limit=14")
    expect(names).to_have_text([van.name, ward.name, "Yard", *(f"Room {n}" for n in range(1, 12))])
    expect(page.locator(".figures dd")).to_have_text(["2,002 of 2,003", "3", "1,234", "1"])
    expect(page.get_by_role("row").nth(1)).to_contain_text("2 h behind")
    check(page, "full")
    page.get_by_role("link", name="Next page").click()
    expect(names.first).to_have_text("Room 12")
    page.get_by_role("searchbox").fill(" ROOM 1999")
    page.keyboard.press("Enter")
    expect(names).to_have_text(["Room 1999"])

    page.goto("/fleet?show=drift")
    names.click()
    check(page, "device")
    page.get_by_role("button", name="Accept as the new normal").click()
    expect(page.locator(".notice strong")).to_have_text(["Backlog.", "Low disk.", "Clock skew."])
