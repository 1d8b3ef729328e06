"""People and systems that may call the cloud."""

from sqlalchemy.orm import Mapped

from lentigo_cloud.store.tables.base import ClinicId, Id, Table


class User(Table):
    __tablename__ = "users"

    id: Mapped[Id]
    clinic_id: Mapped[ClinicId]
    name: Mapped[str]
