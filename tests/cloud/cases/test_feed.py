from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from sqlalchemy import text, update

from lentigo_cloud.cases.changes import lock_clinic, record
from lentigo_cloud.store.tables.delivery import ChangeKind
from lentigo_cloud.store.tables.fleet import Deployment
from tests.support.practice import Practice
from tests.support.stack import eventually


def kinds(page):
    return [change["kind"] for change in page["items"]]


def test_every_act_is_one_change_in_order(any_clinic):
    clinic, photo = any_clinic, any_clinic.photo()
    clinic.review(photo, "biopsy")
    clinic.post(photo, "histology", diagnosis="nv", reported_on=str(datetime.now(UTC).date()))
    clinic.post(photo, "move", patient_id="P-2", new_patient=True, reason="Slip")
    clinic.post(photo, "withdrawal", reason="Not theirs either")
    feed = clinic.get("/changes", after="")
    assert kinds(feed) == ["result", "review", "histology", "move", "withdrawal"]
    assert [one for page in clinic.pages("/changes", limit=2) for one in page] == feed["items"]
    end = clinic.get("/changes", after=feed["cursor"])
    assert end == {"items": [], "next": None, "cursor": feed["cursor"], "restarted": False}


def test_a_slow_writer_is_never_overtaken(postgresql_app):
    clinic = Practice(postgresql_app)
    slow, quick = clinic.photo(), clinic.photo()
    cursor, database = clinic.get("/changes")["cursor"], clinic.home.database

    def is_waiting():
        with database.read() as session:
            return session.scalar(text("SELECT count(*) FROM pg_locks WHERE NOT granted"))

    with ThreadPoolExecutor() as pool, database.write() as session:
        record(session, lock_clinic(session, clinic.id), ChangeKind.RESULT, [slow])
        session.flush()
        second = pool.submit(clinic.review, quick)
        eventually(lambda: second.done() or is_waiting())
        assert clinic.get("/changes", after=cursor)["cursor"] == cursor
    assert kinds(clinic.get("/changes", after=cursor)) == ["result", "review"]


def test_a_follower_sees_each_change_of_concurrent_writers_once(postgresql_app):
    clinic = Practice(postgresql_app)

    def work(number):
        photo = clinic.photo(patient=f"P-{number % 3}")
        clinic.review(photo)
        return {(str(photo.uid), "result"), (str(photo.uid), "review")}

    seen, cursor = [], "0"
    with ThreadPoolExecutor(6) as pool:
        jobs = [pool.submit(work, number) for number in range(18)]
        while True:
            finished = all(job.done() for job in jobs)
            page = clinic.get("/changes", after=cursor, limit=5)
            seen += [(change["capture_id"], change["kind"]) for change in page["items"]]
            cursor = page["cursor"]
            if finished and not page["next"]:
                break
    assert sorted(seen) == sorted(change for job in jobs for change in job.result())


def test_a_cursor_from_before_a_restore_starts_again(clinic):
    clinic.photo()
    cursor = clinic.get("/changes")["cursor"]
    with clinic.home.database.write() as session:
        session.execute(update(Deployment).values(epoch=Deployment.epoch + 1))
    page = clinic.get("/changes", after=cursor)
    assert (page["restarted"], kinds(page)) == (True, ["result"])
    assert not clinic.get("/changes", after=page["cursor"])["restarted"]
