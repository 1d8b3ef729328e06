"""A photo to a message, the message's size, and the agent's memory."""

import re
import statistics
from collections.abc import Sequence
from pathlib import Path

import cv2
import httpx
from threadpoolctl import threadpool_limits

from lentigo_edge.station.answers import QUESTIONS
from lentigo_edge.timing import LARGE, SMALL, as_jpeg, median_ms, sample_capture
from lentigo_edge.vision.examiner import Examiner
from lentigo_edge.vision.photo import read_photo
from lentigo_lab.benchmarks.densenet import DenseNet
from lentigo_lab.benchmarks.measuring import Effort, Figures, part
from lentigo_lab.stack.local import agent, new_cloud, new_device
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError

PHOTO_BYTES = 270_000

_ANSWERS = {
    "patient": {},
    "site": {"site": "back", "side": "left"},
    "history": {"age": "58", "consent": "yes"} | dict.fromkeys(QUESTIONS, "no"),
}


def measure(folder: Path, photos: Sequence[bytes], effort: Effort) -> Figures:
    few = max(1, effort.photos // 4)
    small = [_sized(photo, SMALL) for photo in photos]
    large = [_sized(photo, LARGE) for photo in photos[: min(few, 4)]]
    examiner, baseline = Examiner(Bundle.open()), DenseNet()

    def message(photo: bytes) -> bytes:
        return wire.encode(sample_capture(examiner.examine(photo).findings))

    jobs, threads = {"ours": message, "baseline": baseline.message}, cv2.getNumThreads()
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        usual, big = median_ms(jobs, small, effort.photos), median_ms(jobs, large, few)
    cv2.setNumThreads(threads)
    message_bytes = statistics.mean(len(message(photo)) for photo in small)
    return {
        "edge_speedup": usual["baseline"] / usual["ours"],
        "edge_ms": usual["ours"],
        "edge_baseline_ms": usual["baseline"],
        "edge_large_speedup": big["baseline"] / big["ours"],
        "edge_large_ms": big["ours"],
        "edge_large_baseline_ms": big["baseline"],
        "uplink_ratio": PHOTO_BYTES / message_bytes,
        "message_bytes": message_bytes,
        "edge_rss_mb": _peak_memory_mb(folder, [*small, *large]),
    }


def _sized(photo: bytes, size: tuple[int, int]) -> bytes:
    read = read_photo(photo)
    return photo if read.size == size and photo.startswith(b"\xff\xd8") else as_jpeg(read.rgb, size)


def _peak_memory_mb(folder: Path, photos: Sequence[bytes]) -> float:
    """Of a real agent that is connected to a broker, while a nurse uploads the photos."""
    home = new_cloud(folder / "cloud")
    device = new_device(home, folder / "device", name="Station")
    home.database.engine.dispose()
    with (
        part(home, "broker", port=home.settings.mqtt_port),
        agent(device, log=folder / "agent.log") as (process, url),
        httpx.Client(base_url=url, trust_env=False, timeout=120) as station,
    ):
        for number, photo in enumerate(photos):
            upload(station, f"P-{number}", photo)
        status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024 / 1e6


def upload(station: httpx.Client, patient: str, photo: bytes) -> None:
    """A nurse's way through the station, from the patient's id to the day's list."""
    draft = station.post("/", data={"patient": patient}).headers["location"].rpartition("/")[0]
    for step, answers in _ANSWERS.items():
        station.post(f"{draft}/{step}", data=answers)
    saved = station.post(f"{draft}/photo", files={"upload": ("photo.jpg", photo)})
    if not (result := saved.headers.get("location", "")).startswith("/captures/"):
        raise LentigoError(f"The station did not save a photo: it answered {saved.status_code}.")
    for address in (result, f"{result}/picture.jpg", "/day"):
        station.get(address).raise_for_status()
