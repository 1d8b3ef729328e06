"""Every benchmark at a tiny size, on the real servers. How fast they were is not judged here."""

import json
from importlib.metadata import version

import keras
import pytest
from ai_edge_litert.interpreter import Interpreter
from typer.testing import CliRunner

from lentigo_lab.benchmarks import densenet, measuring, report, run
from lentigo_lab.cli import app
from lentigo_lab.papers.hosseinzadeh import extractors

TINY = measuring.Effort(
    photos=1, devices=2, backlog=5, rounds=1, requests=2, stored=4000, soak_seconds=10
)


def small_network(source):
    """Converting the real one takes minutes."""
    layers = [keras.layers.BatchNormalization(), keras.layers.GlobalAveragePooling2D()]
    return keras.Sequential([keras.Input((224, 224, 3)), *layers])


def test_bench_gives_every_key_and_the_figures_behind_it(monkeypatch, tmp_path):
    monkeypatch.setattr(measuring, "Effort", lambda: TINY)
    monkeypatch.setattr(densenet, "CACHE", tmp_path)
    monkeypatch.setattr(extractors, "network", small_network)
    monkeypatch.setattr("lentigo_shared.service.interrupt_on_sigterm", lambda: None)

    done = CliRunner().invoke(app, ["bench", "--json"], catch_exceptions=False)

    figures = json.loads(done.stdout)
    assert [key for key in figures if key in report.TARGETS] == list(report.TARGETS)
    assert all(value >= 0 for value in figures.values())
    paces = figures["cloud_per_second"] / figures["cloud_baseline_per_second"]
    assert figures["cloud_speedup"] == pytest.approx(paces, rel=0.02, abs=0.01)
    assert figures["uplink_ratio"] == pytest.approx(270_000 / figures["message_bytes"], abs=0.01)
    assert figures["uplink_ratio"] >= 200
    [baseline] = tmp_path.glob("*.tflite")
    operations = {op["op_name"] for op in Interpreter(str(baseline))._get_ops_details()}
    assert "READ_VARIABLE" not in operations, "unfrozen weights would slow the baseline"


def test_the_soak_watches_every_process_and_the_queue():
    figures = run.run_benchmarks(["soak"], None, TINY, tell=print)

    for part in ("redis", "postgresql", "broker", "ingest", "api", "worker", "station"):
        assert figures[f"soak_{part}_mb"] > 0
        assert figures[f"soak_{part}_files"] > 2
    assert figures["soak_queue_mb"] > 0
    assert "soak_queue_mb_rise" in figures


def test_a_verdict_knows_whether_more_or_less_is_better():
    figures = {"edge_speedup": 1.9, "cloud_speedup": 10, "api_p95_ms": 25, "api_growth": 1.6}
    verdicts = [row[-1] for row in report.rows(figures)]
    assert verdicts == ["falls short", "reaches the goal", "holds", "falls short"]


def test_without_tensorflow_bench_names_the_extra_that_brings_it(monkeypatch):
    monkeypatch.setattr(measuring, "Effort", lambda: TINY)
    monkeypatch.setattr(densenet, "version", lambda name: version(f"absent-{name}"))
    monkeypatch.setattr("lentigo_shared.service.interrupt_on_sigterm", lambda: None)
    done = CliRunner().invoke(app, ["bench", "edge"])
    assert str(done.exception).endswith("is not installed. Install Lentigo with its 'train' extra.")
