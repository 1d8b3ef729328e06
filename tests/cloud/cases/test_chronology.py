import time
from datetime import UTC, datetime, timedelta

import pytest

from lentigo_cloud.cases.chronology import place

NOW, DAY = 1_800_000_000, 86_400


@pytest.mark.parametrize(
    ("taken_at", "heard_at", "expected"),
    [
        (NOW - 2 * DAY, NOW - 3 * DAY, (NOW - 2 * DAY, False)),
        (NOW - 2 * DAY, None, (NOW - 2 * DAY, False)),
        (NOW + 20, NOW - 60, (NOW, False)),
        (NOW + 400 * DAY, NOW - 60, (NOW, True)),
        (NOW - 90 * DAY, NOW - 60, (NOW - 60, True)),
        (42, None, (NOW, True)),
    ],
    ids=["offline", "never connected", "a little fast", "far ahead", "stale", "never set"],
)
def test_a_time_is_kept_only_where_it_is_possible(taken_at, heard_at, expected):
    assert place(taken_at, heard_at=heard_at, received_at=NOW) == expected


def history(clinic):
    [lesion] = clinic.get("/patients/P-1/lesions")["items"]
    return [visit[0]["id"] for visit in lesion["visits"]]


def test_one_device_s_visits_keep_their_order_whatever_its_clock_and_their_arrival(any_clinic):
    now = time.time()
    third = any_clinic.photo(sequence=3, taken_at=now - 900 * DAY)
    first = any_clinic.revisit(third, sequence=1, taken_at=now + 900 * DAY)
    second = any_clinic.revisit(third, sequence=2, taken_at=now - DAY)
    assert history(any_clinic) == [str(photo.uid) for photo in (first, second, third)]


def test_another_device_s_stale_clock_does_not_put_its_visit_first(clinic):
    first = clinic.photo(taken_at=time.time() - 30 * DAY)
    stale = {"taken_at": time.time() - 400 * DAY, "heard_at": time.time() - 60}
    second = clinic.revisit(first, device=clinic.add_device("Room 2"), **stale)
    assert history(clinic) == [str(first.uid), str(second.uid)]
    case = clinic.case(second)
    assert case["clock_skewed"]
    assert datetime.now(UTC) - datetime.fromisoformat(case["seen_at"]) < timedelta(hours=1)
    assert "clock was wrong" in clinic.person().get(f"/cases/{second.uid}").text
