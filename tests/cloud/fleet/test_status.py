import time
from datetime import timedelta

import pytest

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.store.tables.base import now
from lentigo_shared.enrolment import Code
from lentigo_shared.messages import Gone
from tests.support.records import deliver


def test_an_administrator_adds_a_device_and_revokes_it(any_clinic):
    api = any_clinic.api
    added = api.post("/api/v1/devices", json={"name": " Room 2 "})
    assert added.status_code == 201
    device = added.json()
    assert device["name"] == "Room 2"
    assert str(Code.parse(device["code"])) == device["code"]
    path = f"/api/v1/devices/{device['id']}"
    assert api.get(path).json()["state"] == "waiting"
    assert api.post("/api/v1/devices", json={"name": "room 2"}).status_code == 409
    assert api.post("/api/v1/devices", json={"name": " "}).status_code == 422
    assert api.post(f"{path}/code").json()["code"] != device["code"]

    assert api.post(f"{path}/revoke").json()["state"] == "revoked"
    assert api.post(f"{path}/code").status_code == 409
    noted = [line["action"] for line in any_clinic.get("/audit")["items"]]
    assert noted[:3] == ["revoke", "change", "add"]


def test_only_its_own_clinic_s_administrators_reach_a_device(clinic, other_clinic):
    path = f"/devices/{clinic.device.id}"
    clinician = clinic.system(Scope.READ, Scope.REVIEW, Scope.METRICS)
    for caller, status in ((clinician, 403), (other_clinic.api, 404)):
        for root in ("/api/v1" + path, path.replace("devices", "fleet")):
            assert caller.get(root).status_code == status
            for act in ("code", "revoke", "baseline"):
                assert caller.post(f"{root}/{act}").status_code == status
    assert [each["id"] for each in other_clinic.get("/devices")["items"]] == [
        other_clinic.device.id
    ]


def test_the_list_s_pages_hold_each_device_once(any_clinic):
    ids = [any_clinic.device.id, *(any_clinic.add_device(f"Van {n}").id for n in range(4))]
    pages = [[each["id"] for each in page] for page in any_clinic.pages("/devices", limit=2)]
    assert [len(page) for page in pages] == [2, 2, 1]
    assert sorted(each for page in pages for each in page) == sorted(ids)


def test_a_device_s_report_is_shown_and_it_goes_offline_with_or_without_a_will(any_clinic):
    clinic, device = any_clinic, any_clinic.device
    clinic.report(device, backlog=3)
    status = clinic.status(device)
    told = {"backlog": 3, "software": "0.1.0", "disk_free": 21e9, "temperature": 48}
    assert told.items() <= status.items()
    assert (status["state"], status["concerns"]) == ("online", {})
    assert status["model"] == status["wanted_model"]

    deliver(clinic.home, device, Gone())
    assert clinic.status(device)["state"] == "offline"
    clinic.report(device)
    clinic.amend(device, heard_at=now() - timedelta(minutes=4))
    assert clinic.status(device)["state"] == "offline"


@pytest.mark.parametrize(
    ("health", "concern"),
    [
        ({"fault": "The disk is full."}, "fault"),
        ({"backlog": 20}, "backlog"),
        ({"model": "0123456789ab"}, "unknown_model"),
        ({"disk_free": 10**9 - 1}, "low_disk"),
        ({"update_fault": "It arrived damaged."}, "update_failed"),
        ({"temperature": 80.0}, "hot"),
        ({"clock": 0.0}, "clock_skew"),
        ({"clock": 1e11}, "clock_skew"),
    ],
)
def test_a_bad_figure_is_a_concern_until_the_next_good_one(clinic, health, concern):
    clinic.report(clinic.device, **health)
    assert list(clinic.status(clinic.device)["concerns"]) == [concern]
    assert clinic.api.get(f"/fleet/{clinic.device.id}").status_code == 200
    clinic.report(clinic.device)
    assert clinic.status(clinic.device)["concerns"] == {}


def test_time_away_is_no_clock_skew_and_a_revoked_device_is_no_concern(clinic):
    device, away = clinic.device, timedelta(days=5)
    clinic.report(device, clock=time.time() - away.total_seconds())
    clinic.amend(device, heard_at=now() - away, certificate_expires_at=now() + timedelta(days=13))
    assert list(clinic.status(device)["concerns"]) == ["silent", "certificate"]
    assert clinic.api.post(f"/api/v1/devices/{device.id}/revoke").json()["concerns"] == {}
