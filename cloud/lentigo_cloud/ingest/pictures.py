"""Putting review pictures together from their parts."""

import io

from PIL import Image
from sqlalchemy import delete, select

from lentigo_cloud.ingest.desk import Desk
from lentigo_cloud.ingest.inbox import Envelope
from lentigo_cloud.store.tables.delivery import PictureSlice
from lentigo_cloud.store.tables.records import Capture, Picture
from lentigo_shared.messages import PicturePart

LONGEST_SIDE = 2048


def store_part(desk: Desk, envelope: Envelope, part: PicturePart) -> None:
    session = desk.session
    capture = session.execute(
        select(Capture.id, Capture.consent, Capture.withdrawn_at).where(
            Capture.uid == part.capture,
            Capture.clinic_id == desk.clinic.id,
            Capture.device_id == envelope.device,
        )
    ).first()
    if capture is None:
        # No answer: its capture may still come, and the device will send the part again.
        return
    if not capture.consent:
        desk.refuse(envelope, "The capture records no consent to a picture.", keep_payload=False)
        return
    if capture.withdrawn_at is None and session.get(Picture, capture.id) is None:
        session.merge(PictureSlice(capture_id=capture.id, index=part.index, data=part.data))
        if not _assemble(desk, capture.id, part.count):
            reason = f"The picture is no JPEG of at most {LONGEST_SIDE} pixels a side."
            desk.refuse(envelope, reason, keep_payload=False)
            return
    desk.accept(envelope)


def _assemble(desk: Desk, capture_id: int, count: int) -> bool:
    """Store the picture if all its parts are in. False if together they are no usable picture."""
    session, its_own = desk.session, PictureSlice.capture_id == capture_id
    if not set(session.scalars(select(PictureSlice.index).where(its_own))) >= set(range(count)):
        return True
    slices = select(PictureSlice.data).where(its_own).order_by(PictureSlice.index).limit(count)
    jpeg = b"".join(session.scalars(slices))
    session.execute(delete(PictureSlice).where(its_own))
    try:
        with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
            width, height = image.size
            if max(width, height) > LONGEST_SIDE:
                return False
            # Decoding at an eighth of the size is enough to notice a cut file.
            image.draft("L", (1, 1))
            image.load()
    except (OSError, Image.DecompressionBombError):
        return False
    session.add(Picture(capture_id=capture_id, width=width, height=height, jpeg=jpeg))
    return True
