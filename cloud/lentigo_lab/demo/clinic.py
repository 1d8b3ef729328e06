"""The demo's clinic: its cloud, its people and its devices. A home can be used again."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.access.links import sign_in_link
from lentigo_cloud.access.passwords import hash_password, new_password
from lentigo_cloud.access.tokens import add_token
from lentigo_cloud.access.users import add_user, set_password
from lentigo_cloud.fleet.clinics import add_clinic
from lentigo_cloud.home import Home
from lentigo_cloud.setup import set_up
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.people import User
from lentigo_edge.credentials import FILE_NAME as CREDENTIALS
from lentigo_lab.simulator.shots import run_tag
from lentigo_lab.stack.local import new_cloud, new_device
from lentigo_shared.errors import ConflictError, LentigoError
from lentigo_shared.settings import FILE_NAME as SETTINGS

CLINIC = "Demo clinic"
LOGIN = "demo"


@dataclass(frozen=True)
class Keys:
    token: str
    password: str
    link: str
    """Signs a browser in, once."""


def open_cloud(path: Path) -> Home:
    path = path.expanduser()
    if not (path / SETTINGS).exists():
        return new_cloud(path, clinic=CLINIC)
    home = Home.at(path)
    if not home.settings.on_loopback:
        raise LentigoError(f"{path} is set to serve a network, and the demo stays on loopback.")
    set_up(home, clinic=CLINIC)
    return home


def let_in(home: Home) -> Keys:
    """In a clinic of its own, apart from any real patients. Secrets are new each time."""
    password = new_password()
    with home.database.write() as session:
        clinic = session.scalar(select(Clinic).where(Clinic.name == CLINIC))
        clinic = clinic or add_clinic(session, CLINIC)
        user = session.scalar(select(User).where(User.login == LOGIN, User.clinic_id == clinic.id))
        user = user or add_user(
            session, clinic, name="Demo user", login=LOGIN, role=Role.ADMINISTRATOR, password=None
        )
        set_password(session, user, hash_password(password))
        token = add_token(session, clinic, name="Demo", scopes=Scope)
        return Keys(token, password, sign_in_link(home, session, user))


def device(home: Home, name: str) -> Path:
    folder = home.path / "devices" / name.lower().replace(" ", "-")
    if (folder / CREDENTIALS).exists():
        return folder
    try:
        return new_device(home, folder, name=name, clinic=CLINIC)
    except ConflictError:
        # A restored home knows the device, but a backup holds no device's key.
        return new_device(home, folder, name=f"{name} ({run_tag()})", clinic=CLINIC)
