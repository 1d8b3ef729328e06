"""Consented, confirmed photos as a data set that names nobody."""

import csv
import hmac
import io
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from PIL import Image
from sqlalchemy import or_, select

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.callers import Caller
from lentigo_cloud.cases.dossier import pictures_of
from lentigo_cloud.cases.visits import Visit, visits_by_lesion
from lentigo_cloud.home import Home
from lentigo_cloud.store.tables.records import Capture
from lentigo_cloud.web.exports.patient import read_jpeg
from lentigo_shared.clinical import Site
from lentigo_shared.diagnoses import Diagnosis

BATCH = 200
OLDEST = 85


class Evidence(StrEnum):
    HISTOLOGY = "histology"
    REVIEW = "review"


class Example(NamedTuple):
    """A row of `labels.csv`."""

    image: str
    label: Diagnosis
    confirmed_by: Evidence
    lesion_id: str
    age: int | None
    sex: str | None
    site: str | None
    dermatoscope: str


def training_files(
    home: Home, caller: Caller, *, histology_only: bool
) -> Iterator[tuple[str, bytes]]:
    """In order of their made-up names, which says nothing about who came when."""
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(Example._fields)
    for example, capture_id in sorted(_examples(home, caller, histology_only)):
        if (jpeg := read_jpeg(home.database, capture_id)) is not None:
            writer.writerow(example)
            yield f"images/{example.image}.jpg", _pixels_only(jpeg)
    yield "labels.csv", table.getvalue().encode()


def _examples(home: Home, caller: Caller, histology_only: bool) -> Iterator[tuple[Example, int]]:
    signed = or_(Capture.review_id.is_not(None), Capture.histology_id.is_not(None))
    query = select(Capture.lesion_id).where(Capture.clinic_id == caller.clinic_id, signed)
    with home.database.read() as session:
        lesions = session.scalars(query.where(Capture.consent).distinct()).all()
    for start in range(0, len(lesions), BATCH):
        with home.database.read() as session:
            found = [
                (photo, label, evidence)
                for visits in visits_by_lesion(session, lesions[start : start + BATCH]).values()
                for photo, label, evidence in _confirmed(visits)
                if evidence is Evidence.HISTOLOGY or not histology_only
            ]
            stored = pictures_of(session, [photo for photo, _, _ in found])
            found = [each for each in found if each[0].id in stored]
            note(session, caller, Action.EXPORT, *(photo for photo, _, _ in found))
        yield from ((_example(home, *each), each[0].id) for each in found)


def _confirmed(visits: Sequence[Visit]) -> Iterator[tuple[Capture, Diagnosis, Evidence]]:
    """Histology outranks review. A visit whose diagnosis was later overturned is left out."""
    reports = [visit.histology for visit in visits if visit.histology]
    reviews = [visit.review for visit in visits if visit.review]
    final = reports[-1].diagnosis if reports else reviews[-1].diagnosis if reviews else None
    for visit in visits:
        signed = visit.histology or visit.review
        if final and signed and signed.diagnosis is final:
            evidence = Evidence.HISTOLOGY if visit.histology else Evidence.REVIEW
            for photo in visit.photos:
                if photo.consent and photo.result and photo.result.label:
                    yield photo, final, evidence


def _example(home: Home, photo: Capture, label: Diagnosis, evidence: Evidence) -> Example:
    age, site = photo.history.age, photo.lesion.site
    return Example(
        image=_alias(home, "image", photo.clinic_id, photo.uid),
        label=label,
        confirmed_by=evidence,
        lesion_id=_alias(home, "lesion", photo.clinic_id, photo.patient.key, photo.lesion.uid),
        age=None if age is None else min(age // 5 * 5, OLDEST),
        sex=photo.history.sex,
        site=None if site is Site.NOT_RECORDED else site.words.lower(),
        dermatoscope="yes" if photo.dermatoscope else "no",
    )


def _alias(home: Home, kind: str, *identity: object) -> str:
    """The same in every export, so that a model is never scored on what it was trained on."""
    digest = hmac.digest(home.secret, repr((kind, identity)).encode(), "sha256")
    return f"{kind}_{digest[:10].hex()}"


def _pixels_only(jpeg: bytes) -> bytes:
    """Our devices send no EXIF or comments, but another maker's may."""
    bare = io.BytesIO()
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
        picture.info.clear()
        picture.save(bare, "JPEG", quality=95, subsampling="4:4:4")
    return bare.getvalue()
