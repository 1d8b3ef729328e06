"""Finding a clinic's captures, with all that is shown of them."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from lentigo_cloud.store.tables.records import Capture, Patient
from lentigo_shared.errors import NotFoundError

IN_FULL = select(Capture).options(
    joinedload(Capture.patient, innerjoin=True),
    joinedload(Capture.lesion, innerjoin=True),
    joinedload(Capture.device, innerjoin=True),
    joinedload(Capture.result),
    joinedload(Capture.review),
    joinedload(Capture.histology),
)


def find_capture(session: Session, clinic_id: int, uid: UUID) -> Capture:
    query = IN_FULL.where(Capture.uid == uid, Capture.clinic_id == clinic_id)
    if (capture := session.scalar(query.execution_options(populate_existing=True))) is None:
        raise NotFoundError("No such capture.")
    return capture


def results_of(
    session: Session, patient: Patient, *, after: int | None, limit: int, withdrawn: bool = False
) -> Sequence[Capture]:
    """Scored captures, the last to arrive first. `after` is the row id of the last one shown."""
    query = IN_FULL.where(Capture.patient_id == patient.id, Capture.result_id.is_not(None))
    if not withdrawn:
        query = query.where(Capture.withdrawn_at.is_(None))
    if after is not None:
        query = query.where(Capture.id < after)
    return session.scalars(query.order_by(Capture.id.desc()).limit(limit)).all()
