from contextlib import closing

import pytest

from lentigo_edge.outbox.database import FILE_NAME, Outbox


@pytest.fixture
def outbox(tmp_path):
    with closing(Outbox(tmp_path / FILE_NAME)) as opened:
        yield opened
