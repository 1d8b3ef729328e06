"""The bundles that a deployment holds, and which of them score captures."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from sqlalchemy import ColumnElement, case, func, select
from sqlalchemy.orm import Session

from lentigo_cloud.home import Home
from lentigo_cloud.pki.authority import Authority
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device, Model
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared.bundle import MANIFEST, Bundle
from lentigo_shared.errors import LentigoError, NotFoundError, UnavailableError
from lentigo_shared.files import write_whole
from lentigo_shared.releases import Release

_SERVING = select(Model.extractor, Model.version).order_by(
    Model.released_at.nulls_first(), Model.tried_at.nulls_first(), Model.added_at.desc()
)


def keep_bundle(home: Home, session: Session, bundle: Bundle) -> Model:
    """Sign a bundle and copy it into the home, where it outlives the release that brought it.

    Doing so again mends a damaged copy. A deployment's first bundle is the fleet's.
    """
    manifest = bundle.manifest
    model, target = session.get(Model, manifest.version), home.bundles / manifest.version
    if model and _is_whole(target, model):
        return model
    target.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in (*manifest.files, MANIFEST):
        write_whole(target / name, (bundle.path / name).read_bytes())
    if model is None:
        first = session.scalar(select(Model).limit(1)) is None
        model = Model(version=manifest.version, extractor=manifest.extractor)
        model.released_at = now() if first else None
    model.release = Release.sign((target / MANIFEST).read_bytes(), Authority.open(home).key)
    session.add(model)
    session.flush()
    return model


def find_model(session: Session, version: str) -> Model:
    if (model := session.get(Model, version.strip().lower())) is None:
        raise NotFoundError(f"No model has the version {version}. See `lentigo-cloud model list`.")
    return model


def releases(session: Session) -> list[str]:
    """The fleet's model, and after it those that rollbacks would return to."""
    query = select(Model.version).where(Model.released_at.is_not(None))
    return list(session.scalars(query.order_by(Model.released_at.desc())))


def serving(session: Session) -> dict[str, str]:
    """The model that scores each extractor's features.

    It is the one last released, or else the one last tried, or else the first added.
    """
    return dict(session.execute(_SERVING).all())


def scorer(models: Mapping[str, str]) -> ColumnElement[str]:
    """The model for a capture: the one that its device is trying if it fits, else `serving`'s."""
    tried = (
        select(Model.version)
        .join(Device, Device.wanted_model == Model.version)
        .where(Device.id == Capture.device_id, Model.extractor == Capture.extractor)
        .correlate(Capture)
    )
    return func.coalesce(tried.scalar_subquery(), case(models, value=Capture.extractor))


def kept_bundle(home: Home, version: str) -> Bundle:
    try:
        return _open(home.bundles / version)
    except (LentigoError, OSError) as error:
        raise UnavailableError(f"Model {version} cannot be loaded: {error}") from error


@lru_cache(maxsize=16)
def _open(path: Path) -> Bundle:
    return Bundle.open(path)


def _is_whole(path: Path, model: Model) -> bool:
    try:
        Bundle.open(path)
    except LentigoError:
        return False
    return (path / MANIFEST).read_bytes() == model.release.manifest
