from pathlib import Path

import pytest

from lentigo_cloud.backup import restoring
from lentigo_cloud.backup.making import back_up
from lentigo_shared import bundle


@pytest.fixture(autouse=True)
def small_bundle(monkeypatch):
    sample = Path(__file__).parents[2] / "formats" / "samples" / f"bundle-{bundle.FORMAT}"
    monkeypatch.setattr(bundle, "DEFAULT_PATH", sample)


@pytest.fixture
def backup_of(tmp_path):
    (tmp_path / "backups").mkdir()
    return lambda home: back_up(home, tmp_path / "backups")[0]


@pytest.fixture
def restore(tmp_path):
    """Into a new folder, unless one is given."""
    homes = []

    def run(backup, into=None, **options):
        restored = restoring.restore(backup, into or tmp_path / f"copy-{len(homes)}", **options)
        homes.append(restored.home)
        return restored

    yield run
    for home in homes:
        home.database.engine.dispose()
