"""Make a home ready for its first start. Each step can be repeated, so a broken run can be too."""

import secrets
import time

from pydantic import ValidationError
from sqlalchemy import select

from lentigo_cloud.access.audit import Action, note_everywhere
from lentigo_cloud.broker.listeners import check_settings
from lentigo_cloud.fleet.clinics import add_clinic
from lentigo_cloud.fleet.models import keep_bundle
from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import Authority, make_authorities
from lentigo_cloud.pki.servers import internal_file, server_file
from lentigo_cloud.settings import Settings
from lentigo_cloud.store.tables.fleet import Clinic, Deployment, Model
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import ConflictError, LentigoError
from lentigo_shared.files import private_folder, write_whole
from lentigo_shared.ports import is_loopback
from lentigo_shared.releases import Release
from lentigo_shared.settings import FILE_NAME
from lentigo_shared.validation import option_error


def set_up(home: Home, *, clinic: str = "Clinic") -> Clinic:
    """Make the folders, keys, tables and model, and return the deployment's first clinic."""
    private_folder(home.path)
    private_folder(home.keys)
    make_authorities(home)
    server_file(home)
    internal_file(home)
    if not home.metrics_token_path.exists():
        write_whole(home.metrics_token_path, secrets.token_urlsafe().encode())
    home.database.migrate()
    with home.database.write() as session:
        if session.scalar(select(Deployment)) is None:
            session.add(Deployment(epoch=int(time.time())))
        first = session.scalar(select(Clinic).order_by(Clinic.id).limit(1))
        first = first or add_clinic(session, clinic)
        keep_bundle(home, session, Bundle.open())
    # Only settings that have worked are kept: a mistyped database URL must not stick.
    if not (home.path / FILE_NAME).exists():
        home.settings.save(home.path)
    (home.path / FILE_NAME).chmod(0o600)
    if not home.is_set_up:
        write_whole(home.secret_path, secrets.token_bytes(32))
    return first


def replace_keys(home: Home) -> None:
    """New authorities, which no device trusts yet. The secret stays: erasures depend on it."""
    make_authorities(home, anew=True)
    server_file(home)
    internal_file(home)
    write_whole(home.metrics_token_path, secrets.token_urlsafe().encode())
    key = Authority.open(home).key
    with home.database.write() as session:
        for model in session.scalars(select(Model)):
            model.release = Release.sign(model.release.manifest, key)
        note_everywhere(session, Action.CHANGE, session.scalars(select(Deployment)).one())


def with_settings(home: Home, **options: str | int | None) -> Home:
    """The home with the options of `init` applied, if they make a deployment that can work."""
    chosen = {name: value for name, value in options.items() if value is not None}
    try:
        settings = Settings.model_validate(home.settings.model_dump() | chosen)
    except ValidationError as error:
        raise option_error(error.errors()) from error
    file = home.path / FILE_NAME
    if file.exists() and settings != home.settings:
        raise ConflictError(f"{file} exists, with other values. Change them there.")
    stated = home.settings.model_fields_set | chosen.keys()
    if not settings.on_loopback and "broker" not in stated and not file.exists():
        settings = settings.model_copy(update={"broker": "mosquitto"})
    if settings.on_loopback and not is_loopback(settings.public_host):
        raise LentigoError(
            f"Nobody could reach {settings.public_host} on loopback. Add --listen 0.0.0.0."
        )
    if not settings.on_loopback and "public_host" not in stated:
        raise LentigoError("Add --public-host: the name or address at which devices reach it.")
    check_settings(settings)
    return Home(home.path, settings)
