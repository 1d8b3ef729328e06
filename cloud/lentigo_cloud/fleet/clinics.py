"""The clinics of a deployment."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from lentigo_cloud.names import clean_name, same_name
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError


def add_clinic(session: Session, name: str) -> Clinic:
    name = clean_name(name)
    if any(same_name(other.name, name) for other in session.scalars(select(Clinic))):
        raise ConflictError(f"There is already a clinic named {name}.")
    clinic = Clinic(name=name)
    session.add(clinic)
    session.flush()
    return clinic


def find_clinic(session: Session, name: str | None) -> Clinic:
    """The clinic of that name, or the only one."""
    clinics = session.scalars(select(Clinic).order_by(Clinic.name)).all()
    names = ", ".join(clinic.name for clinic in clinics)
    if name is None:
        if len(clinics) != 1:
            raise LentigoError(f"Choose a clinic with --clinic: {names}.")
        return clinics[0]
    for clinic in clinics:
        if same_name(clinic.name, name):
            return clinic
    raise NotFoundError(f"No clinic is named {name}. The clinics are: {names}.")
