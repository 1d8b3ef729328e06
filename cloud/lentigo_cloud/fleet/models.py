"""The bundles that a deployment holds, and which of them score captures."""

import shutil
import tempfile
from functools import lru_cache
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Model
from lentigo_shared.bundle import Bundle
from lentigo_shared.errors import LentigoError, UnavailableError


def keep_bundle(home: Home, session: Session, bundle: Bundle) -> Model:
    """Copy a bundle into the home, where it outlives the release that brought it.

    The first model of an extractor serves at once, since nothing else can score its captures.
    """
    manifest = bundle.manifest
    target = home.bundles / manifest.version
    if not target.exists():
        home.bundles.mkdir(mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.bundles) as scratch:
            shutil.copytree(bundle.path, Path(scratch, "bundle")).rename(target)
    if (model := session.get(Model, manifest.version)) is None:
        first = manifest.extractor not in serving(session)
        model = Model(
            version=manifest.version,
            extractor=manifest.extractor,
            serving_since=now() if first else None,
        )
        session.add(model)
    return model


def serving(session: Session) -> dict[str, str]:
    """The model version that scores each extractor's features."""
    query = (
        select(Model.extractor, Model.version)
        .where(Model.serving_since.is_not(None))
        .order_by(Model.serving_since)
    )
    return dict(session.execute(query).all())


def kept_bundle(home: Home, version: str) -> Bundle:
    try:
        return _open(home.bundles / version)
    except (LentigoError, OSError) as error:
        raise UnavailableError(f"Model {version} cannot be loaded: {error}") from error


@lru_cache(maxsize=16)
def _open(path: Path) -> Bundle:
    return Bundle.open(path)
