"""What each long-running process does first: set up its log, and listen for the signal to stop."""

import json
import logging
import signal
import sys
import threading
import traceback
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    """JSON lines for a collector, plain lines for a terminal."""

    def __init__(self, part: str) -> None:
        super().__init__()
        self._part = part
        self._plain = sys.stderr.isatty()

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC)
        entry = {
            "time": time.isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "part": self._part,
            "message": record.getMessage(),
        }
        if record.exc_info and record.exc_info[0]:
            # An exception's own text can quote a patient's record: keep its type and place only.
            frames = traceback.format_tb(record.exc_info[2])
            entry["error"] = "".join([*frames, record.exc_info[0].__name__])
        if self._plain:
            line = f"{time.astimezone():%H:%M:%S} {self._part:<7} {entry['message']}"
            return f"{line}\n{entry['error']}" if "error" in entry else line
        return json.dumps(entry)


def start_logging(part: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(part))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for package in ("lentigo_shared", "lentigo_edge", "lentigo_cloud"):
        logging.getLogger(package).setLevel(logging.INFO)


def interrupt_on_sigterm() -> None:
    """Make SIGTERM unwind the stack as Ctrl-C does, also where the caller had Ctrl-C ignored."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)


def stop_signal() -> threading.Event:
    """An event that SIGTERM or Ctrl-C sets."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop
