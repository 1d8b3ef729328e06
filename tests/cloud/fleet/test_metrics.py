import re
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.web.app import create_app
from lentigo_lab.stack.servers import free_port
from lentigo_shared.messages import Gone
from tests.support.records import deliver
from tests.support.web import client

ALERTS = Path(__file__).parents[3] / "deploy" / "alerts.yml"


def scrape(caller):
    """Each sample's value, by its name without the prefix, and its labels' values."""
    answer = caller.get("/metrics")
    assert answer.status_code == 200, answer.text
    return {
        (sample.name.removeprefix("lentigo_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(answer.text)
        for sample in family.samples
    }


def test_the_metrics_tell_what_waits_and_name_no_patient(any_clinic):
    clinic, name = any_clinic, any_clinic.name
    assert scrape(clinic.api)["oldest_unscored_capture_seconds", name] == 0
    clinic.photo(None, patient="Zelda-77")
    clinic.photo("urgent", patient="Zelda-77")
    clinic.let_pass(timedelta(hours=2))
    clinic.photo(None)
    clinic.photo("review")
    clinic.report(clinic.device, backlog=25)
    deliver(clinic.home, clinic.device, ("capture", b"no message"))
    clinic.get("/patients/Zelda-77/results")

    found = scrape(clinic.system(Scope.METRICS))
    for age in ("oldest_unscored_capture_seconds", "oldest_urgent_case_seconds"):
        assert found[age, name] == pytest.approx(7200, abs=600)
    expected = {
        ("unscored_captures", name): 2,
        ("urgent_cases", name): 1,
        ("recent_captures", name, "review"): 1,
        ("recent_captures", name, "urgent"): 0,
        ("rejected_messages", name): 1,
        ("devices", name, "online"): 1,
        ("device_concerns", name, "backlog"): 1,
        ("device_backlog_captures", name): 25,
        ("devices_to_update", name): 0,
        ("queue_up",): 1,
    }
    assert expected.items() <= found.items()
    assert any(key[0] == "request_seconds_count" and "patients/" in key[1] for key in found)
    assert "zelda" not in str(found).lower()


def test_silence_counts_only_while_no_device_at_all_is_heard(only_clinic):
    clinic, name = only_clinic, only_clinic.name
    clinic.report(clinic.device)
    clinic.amend(clinic.device, heard_at=now() - timedelta(hours=1))
    assert scrape(clinic.api)["last_report_seconds", name] >= 3600
    clinic.report(other := clinic.add_device("Room 2"))
    deliver(clinic.home, other, Gone())
    assert scrape(clinic.api)["last_report_seconds", name] == 0


def test_a_clinic_s_token_shows_that_clinic_and_the_operator_s_all(clinic, other_clinic):
    def clinics(caller):
        return {key[1] for key in scrape(caller) if key[0] == "unscored_captures"}

    def bearing(token):
        return clinic.client(headers={"Authorization": f"Bearer {token}"})

    ours, theirs = (each.name for each in (clinic, other_clinic))
    assert clinics(clinic.api) == {ours}
    assert clinics(bearing(clinic.home.metrics_token_path.read_text())) >= {ours, theirs}
    refused = [clinic.client(), bearing("mistyped"), clinic.system(Scope.READ)]
    assert [caller.get("/metrics").status_code for caller in refused] == [401, 401, 403]


def test_without_its_database_the_api_is_alive_and_not_ready(clinic):
    assert clinic.client().get("/readyz").status_code == 200
    away = {"database_url": f"postgresql://lentigo@127.0.0.1:{free_port()}/none"}
    stranded = client(Home(clinic.home.path, clinic.home.settings.model_copy(update=away)))
    assert [stranded.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]


def test_without_its_queue_the_api_still_gives_metrics(clinic):
    away = {"queue_url": f"redis://127.0.0.1:{free_port()}"}
    clinic.app = create_app(Home(clinic.home.path, clinic.home.settings.model_copy(update=away)))
    assert scrape(clinic.system(Scope.METRICS))["queue_up",] == 0


def test_each_alert_reads_a_metric_that_exists_and_fires_when_it_should(clinic):
    scrape(clinic.api)
    named = re.findall(r"lentigo_(\w+)", ALERTS.read_text())
    assert named[0] == "oldest_unscored_capture_seconds"
    assert set(named) <= {key[0] for key in scrape(clinic.api)}
    cases = Path(__file__).with_name("alert_cases.yml")
    done = subprocess.run(["promtool", "test", "rules", cases], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
