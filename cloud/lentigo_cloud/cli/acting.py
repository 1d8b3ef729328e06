"""A command's transaction on one clinic, in the name of the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from lentigo_cloud.access.callers import Caller
    from lentigo_cloud.home import Home


class Acting(NamedTuple):
    home: "Home"
    session: "Session"
    caller: "Caller"


@contextmanager
def acting(home: Path, clinic: str | None, *, writing: bool = True) -> Iterator[Acting]:
    from lentigo_cloud.access.callers import operator
    from lentigo_cloud.fleet.clinics import find_clinic
    from lentigo_cloud.home import Home

    cloud = Home.open(home)
    with cloud.database.write() if writing else cloud.database.read() as session:
        yield Acting(cloud, session, operator(find_clinic(session, clinic).id))
