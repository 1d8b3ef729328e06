"""Clients of the web application: a stranger, a system with a token, and a signed-in person."""

import io
from uuid import uuid4

from fastapi.testclient import TestClient
from PIL import Image
from sqlalchemy import select
from typer.testing import CliRunner

from lentigo_cloud import cli
from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.access.sign_ins import start_sign_in
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.access.users import add_user
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.web.app import create_app
from lentigo_cloud.web.guards import SESSION_COOKIE


def client(home, **options):
    """No credentials. Redirects are not followed unless asked."""
    options = {"base_url": "http://127.0.0.1", "follow_redirects": False} | options
    return TestClient(create_app(home), **options)


def add_person(home, *, role=Role.CLINICIAN, name=None, login=None, password=None, clinic_id=None):
    """A user of that clinic, or of the first. Without a password it takes no time."""
    with home.database.write() as session:
        return add_user(
            session,
            _clinic(session, clinic_id),
            name=name or f"Test {role}",
            login=login or uuid4().hex[:12],
            role=role,
            password=password,
        )


def signed_in(home, *, user=None, **person):
    """A browser in which `user`, or a new `add_person(**person)`, is signed in: see `.user`."""
    browser = client(home)
    browser.user = user or add_person(home, **person)
    with home.database.write() as session:
        browser.cookies[SESSION_COOKIE] = start_sign_in(session, browser.user)
    return browser


def with_token(home, *scopes, clinic_id=None):
    """A system whose `.token` has these scopes, or all."""
    with home.database.write() as session:
        clinic = _clinic(session, clinic_id)
        token = add_token(session, clinic, name="Record system", scopes=scopes or Scope)
    system = client(home, headers={"Authorization": f"Bearer {token}"})
    system.token = token
    return system


def _clinic(session, clinic_id):
    first = select(Clinic).order_by(Clinic.id).limit(1)
    return session.get(Clinic, clinic_id) if clinic_id else session.scalar(first)


def run_cloud(home, *arguments):
    """Run `lentigo-cloud` on that home, in this process. Its errors are raised."""
    command = [*map(str, arguments), "--home", str(home.path)]
    return CliRunner().invoke(cli.app, command, catch_exceptions=False)


def small_jpeg(colour="red", **options):
    picture = io.BytesIO()
    Image.new("RGB", (64, 48), colour).save(picture, "JPEG", **options)
    return picture.getvalue()
