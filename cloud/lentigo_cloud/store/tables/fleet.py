"""The deployment, its clinics, their devices, and the models that they run."""

from datetime import datetime
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from lentigo_cloud.store.tables.base import ClinicId, Document, Id, Packed, Stamp, Table
from lentigo_shared.messages import Health
from lentigo_shared.releases import Release


class Deployment(Table):
    """One row."""

    __tablename__ = "deployment"

    id: Mapped[Id]
    epoch: Mapped[int]
    """Rises at each restore, which tells devices to offer their captures again."""


class Clinic(Table):
    __tablename__ = "clinics"

    id: Mapped[Id]
    uid: Mapped[UUID] = mapped_column(unique=True, insert_default=uuid4)
    """What devices know the clinic by; `id` could be another deployment's too."""
    name: Mapped[str] = mapped_column(unique=True)
    last_change: Mapped[int] = mapped_column(insert_default=0)


class Model(Table):
    """A bundle in the home's `bundles` folder."""

    __tablename__ = "models"

    version: Mapped[str] = mapped_column(primary_key=True)
    extractor: Mapped[str]
    added_at: Mapped[Stamp]
    release: Mapped[Release] = mapped_column(Packed(Release))
    tried_at: Mapped[datetime | None]
    """When it last went to chosen devices."""
    released_at: Mapped[datetime | None]
    """When it went to the whole fleet, unless it was rolled back."""


class Device(Table):
    __tablename__ = "devices"
    __table_args__ = (UniqueConstraint("clinic_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    """The name in its certificate and its topics."""
    clinic_id: Mapped[ClinicId]
    name: Mapped[str]
    added_at: Mapped[Stamp]
    revoked_at: Mapped[datetime | None]

    code_hash: Mapped[bytes | None] = mapped_column(unique=True)
    code_expires_at: Mapped[datetime | None]
    public_key: Mapped[bytes | None]
    certificate_expires_at: Mapped[datetime | None]

    online: Mapped[bool] = mapped_column(insert_default=False)
    heard_at: Mapped[datetime | None]
    health: Mapped[Health | None] = mapped_column(Document(Health))
    """As the device told it at `heard_at`."""
    wanted_model: Mapped[str | None] = mapped_column(ForeignKey("models.version"))
    """The model that it tries ahead of the fleet."""

    drift: Mapped[str | None]
    """How its latest photos differ from its baseline, if they do."""
    # Both are row ids of captures.
    baseline_after: Mapped[int] = mapped_column(insert_default=0)
    drift_judged_upto: Mapped[int] = mapped_column(insert_default=0)

    clinic: Mapped[Clinic] = relationship()
