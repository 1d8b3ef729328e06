"""A new clinic with a device and a token, for tests that take photos and then use the API."""

from uuid import uuid4

from fastapi.testclient import TestClient
from sqlalchemy import select

from lentigo_cloud.access.callers import Scope
from lentigo_cloud.access.sign_ins import start_sign_in
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.cases.changes import lock_clinic
from lentigo_cloud.cases.standing import Scored, settle
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture, Result
from lentigo_cloud.store.tables.reviews import Review
from lentigo_cloud.web.guards import SESSION_COOKIE
from lentigo_shared.diagnoses import Triage
from tests.support.records import LABELS, add_capture, add_device
from tests.support.web import add_person

TIMES = "taken_at", "seen_at", "received_at", "listed_at", "signed_at", "due_on"


class Practice:
    def __init__(self, app):
        self.app, self.home = app, app.state.home
        with self.home.database.write() as session:
            session.add(clinic := Clinic(name=uuid4().hex))
        self.id = clinic.id
        self.device = self.add_device("Room 1")
        self.api = self.system(*Scope)

    def add_device(self, name):
        return add_device(self.home, name=name, clinic_id=self.id)

    def client(self, **options):
        return TestClient(self.app, "http://127.0.0.1", follow_redirects=False, **options)

    def system(self, *scopes):
        with self.home.database.write() as session:
            token = add_token(session, session.get(Clinic, self.id), name="Records", scopes=scopes)
        return self.client(headers={"Authorization": f"Bearer {token}"})

    def person(self, **who):
        user = add_person(self.home, clinic_id=self.id, **who)
        with self.home.database.write() as session:
            return self.client(cookies={SESSION_COOKIE: start_sign_in(session, user)})

    def photo(self, triage="low_risk", **fields):
        """A new lesion's photo. `triage` is the model's."""
        triage = triage and Triage(triage)
        return add_capture(self.home, triage=triage, **{"device": self.device} | fields)

    def retake(self, first, triage="low_risk", **fields):
        return self.revisit(first, triage, visit=first.visit, **fields)

    def revisit(self, first, triage="low_risk", **fields):
        with self.home.database.read() as session:
            stored = session.get(Capture, first.id)
            same = {"patient": stored.patient.identifier, "lesion": stored.lesion.uid}
        return self.photo(triage, **same | fields)

    def rescore(self, photo, triage):
        with self.home.database.write() as session:
            clinic, capture = lock_clinic(session, self.id), session.get(Capture, photo.id)
            answer = {"triage": Triage(triage), "label": LABELS[triage]}
            shares = capture.result.probabilities
            result = Result(capture_id=photo.id, model=uuid4().hex, probabilities=shares, **answer)
            session.add(result)
            session.flush()
            scored = {photo.id: Scored(result.id, result.triage)}
            settle(session, clinic, [capture.lesion_id], scored=scored)

    def let_pass(self, time):
        """Move all that has happened so far into the past."""
        with self.home.database.write() as session:
            ours = Capture.clinic_id == self.id
            reviews = select(Review).join(Capture, Capture.id == Review.capture_id).where(ours)
            for row in [*session.scalars(select(Capture).where(ours)), *session.scalars(reviews)]:
                for name in TIMES:
                    if value := getattr(row, name, None):
                        setattr(row, name, value - time)

    def get(self, path, **query):
        answer = self.api.get(f"/api/v1{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def pages(self, path, **query):
        """The items of each page of a list."""
        page = self.get(path, **query)
        yield page["items"]
        while page["next"]:
            page = self.api.get(page["next"]).json()
            yield page["items"]

    def case(self, photo):
        return self.get(f"/captures/{photo.uid}")

    def waiting(self, **query):
        """The worklist, as pairs of a capture's id and its lane."""
        return [(row["id"], row["lane"]) for row in self.get("/worklist", **query)["items"]]

    def post(self, photo, act, **entry):
        return self.api.post(f"/api/v1/captures/{photo.uid}/{act}", json=entry)

    def review(self, photo, decision="discharge", **entry):
        usual = {"version": self.case(photo)["version"], "diagnosis": "nv", "decision": decision}
        answer = self.post(photo, "reviews", **usual | entry)
        assert answer.status_code == 201, answer.text
        return answer.json()


def listed(photo, lane):
    return str(photo.uid), lane
