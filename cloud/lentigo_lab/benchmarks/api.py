"""The API's time to answer on PostgreSQL, in a large clinic and in one a tenth of its size."""

import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import msgspec
from sqlalchemy import select

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.fleet.clinics import find_clinic
from lentigo_cloud.fleet.devices import register
from lentigo_cloud.home import Home
from lentigo_cloud.ingest.batch import take_in
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.worker.scoring import score_batch
from lentigo_edge.timing import sample_capture
from lentigo_edge.vision.examiner import Examiner
from lentigo_lab.benchmarks.filling import FIRST, fill
from lentigo_lab.benchmarks.measuring import Effort, Figures, p95_ms, part
from lentigo_lab.stack import servers
from lentigo_lab.stack.local import new_cloud
from lentigo_shared import wire
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import Findings
from lentigo_shared.topics import Kind

WARM_UP = 15
WORKLIST = "/api/v1/worklist"


class _Client:
    """One connection that is kept open. It reads records that the audit log has yet to note."""

    def __init__(self, connection: HTTPConnection, token: str, stored: int) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._connection, self._stored = connection, stored
        self._headers = {"Authorization": f"Bearer {token}"}
        self._random, self._next_page = random.Random(0), WORKLIST

    def ask_each(self) -> None:
        # Ids of the greatest length, so that a search matches as many in either clinic.
        number = self._random.randrange(max(FIRST, self._stored // 10), self._stored)
        patient = f"N{number - number % 4}"
        self._get("results", f"/api/v1/patients/{patient}/results")
        page = self._get("worklist", self._next_page)
        self._next_page = msgspec.json.decode(page)["next"] or WORKLIST
        self._get("search", f"/api/v1/patients?q={patient[:-3]}")
        self._get("worklist_search", f"{WORKLIST}?q={patient[:-3]}")
        self._get("page", "/worklist")

    def slowest_ms(self) -> float:
        return max(p95_ms(seconds) for kind, seconds in self.seconds.items() if kind != "page")

    def _get(self, kind: str, path: str) -> bytes:
        started = time.perf_counter()
        self._connection.request("GET", path, headers=self._headers)
        response = self._connection.getresponse()
        body = response.read()
        self.seconds[kind].append(time.perf_counter() - started)
        if response.status != 200:
            raise LentigoError(f"The API answered {response.status} to {path}.")
        return body


def measure(folder: Path, photos: Sequence[bytes], effort: Effort) -> Figures:
    findings = Examiner(Bundle.open()).examine(photos[0]).findings
    with servers.postgresql() as postgresql, ExitStack() as stack:
        clinics = []
        for stored in (effort.stored // 10, effort.stored):
            home = new_cloud(folder / str(stored), database_url=postgresql.new_database())
            clinics.append((home, _filled(home, findings, stored), stored))
        small, large = (stack.enter_context(_client(*clinic)) for clinic in clinics)
        for number in range(WARM_UP + effort.requests):
            for client in (small, large):
                if number == WARM_UP:
                    client.seconds.clear()
                client.ask_each()
    return {
        "api_p95_ms": large.slowest_ms(),
        **{f"api_{kind}_p95_ms": p95_ms(seconds) for kind, seconds in large.seconds.items()},
        "api_growth": large.slowest_ms() / small.slowest_ms(),
        "api_small_p95_ms": small.slowest_ms(),
    }


def _filled(home: Home, findings: Findings, count: int) -> str:
    """Store and score one capture, and copy it. Returns a token that can read them."""
    with home.database.write() as session:
        clinic = find_clinic(session, None)
        usual, rare = (register(session, clinic, name).id for name in ("Room 1", "Room 2"))
        token = add_token(session, clinic, name="Benchmark", scopes=[Scope.READ])
    envelope = Envelope(usual, Kind.CAPTURE, wire.encode(sample_capture(findings)))
    score_batch(home, take_in(home, [envelope]).to_score)
    with home.database.read() as session:
        model = session.scalars(select(Capture)).one()
    fill(home, model, count, rare_device=rare)
    # Otherwise PostgreSQL would do both while it is being measured.
    with home.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as db:
        db.exec_driver_sql("VACUUM")
        db.exec_driver_sql("CHECKPOINT")
    home.database.engine.dispose()
    return token


@contextmanager
def _client(home: Home, token: str, stored: int) -> Iterator[_Client]:
    port = home.settings.api_port
    with part(home, "api", port=port), closing(HTTPConnection(servers.LOOPBACK, port)) as server:
        yield _Client(server, token, stored)
