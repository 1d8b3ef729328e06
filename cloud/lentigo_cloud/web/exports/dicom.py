"""A review picture as a DICOM file, for an image archive."""

import io
from importlib.metadata import version
from uuid import uuid5

import numpy as np
from PIL import Image
from pydicom import Dataset, uid

from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.store.tables.records import Capture
from lentigo_shared.clinical import Sex, Side, Site
from lentigo_shared.errors import ConflictError

_SEXES = {Sex.FEMALE: "F", Sex.MALE: "M", Sex.OTHER: "O", None: ""}
_SIDES = {Side.LEFT: "L", Side.RIGHT: "R", Side.MIDLINE: "U", None: ""}
_NO_BODY_PART = (Site.GENITAL_SKIN, Site.NAIL, Site.MUCOSA, Site.NOT_RECORDED)
_BODY_PARTS = {Site.ARM: "UPPERLIMB", Site.LEG: "LOWERLIMB"}
# Attributes that must be present, and are empty where they are unknown.
_UNKNOWN = (
    *("PatientName", "PatientBirthDate", "ReferringPhysicianName", "AccessionNumber"),
    *("PatientOrientation", "AcquisitionContextSequence"),
)
_UNKNOWN_OPTICS = (
    *("LightSourcePolarization", "EmitterColorTemperature"),
    *("ContactMethod", "OpticalMagnificationFactor"),
)


def dicom_file(clinic: Clinic, capture: Capture, jpeg: bytes) -> bytes:
    """One study for each visit. The same capture always gets the same UIDs, until it is moved."""
    patient, lesion = capture.patient, capture.lesion
    if "\\" in patient.identifier:
        raise ConflictError("DICOM cannot hold this patient's id, because it has a backslash.")

    def uid_of(*identity: object) -> str:
        return f"2.25.{uuid5(clinic.uid, repr((patient.key, identity))).int}"

    image = Dataset()
    image.SpecificCharacterSet = "ISO_IR 192"
    for name in (*_UNKNOWN, *(_UNKNOWN_OPTICS if capture.dermatoscope else ())):
        setattr(image, name, None)
    image.PatientID = patient.identifier
    image.IssuerOfPatientID = image.InstitutionName = clinic.name.replace("\\", "/")[:64]
    image.PatientSex = _SEXES[capture.history.sex]
    if capture.history.age is not None:
        image.PatientAge = f"{capture.history.age:03}Y"

    image.StudyInstanceUID = uid_of("study", capture.visit)
    image.SeriesInstanceUID = uid_of("series", capture.uid)
    image.SOPInstanceUID = uid_of("image", capture.uid)
    image.StudyID, image.SeriesNumber, image.InstanceNumber = capture.visit.hex[:16], 1, 1
    image.StudyDescription = "Skin lesion"
    image.StudyDate = image.ContentDate = f"{capture.seen_at:%Y%m%d}"
    image.StudyTime = image.ContentTime = f"{capture.seen_at:%H%M%S}"
    image.TimezoneOffsetFromUTC = "+0000"
    image.SeriesDescription = lesion.site.words
    if lesion.site not in _NO_BODY_PART:
        image.BodyPartExamined = _BODY_PARTS.get(lesion.site, lesion.site.upper())
    setattr(image, "ImageLaterality" if lesion.side else "Laterality", _SIDES[lesion.side])

    image.Manufacturer = image.ManufacturerModelName = "Lentigo"
    image.DeviceSerialNumber = capture.device_id
    image.SoftwareVersions = version("lentigo")
    recognisable = lesion.site is Site.FACE or not capture.dermatoscope
    image.RecognizableVisualFeatures = "YES" if recognisable else "NO"
    if capture.dermatoscope:
        image.SOPClassUID, image.Modality = uid.DermoscopicPhotographyImageStorage, "DMS"
        image.FrameOfReferenceUID = uid_of("frame", capture.uid)
        image.PositionReferenceIndicator = ""
        image.TrackingID, image.TrackingUID = str(lesion.uid), uid_of("lesion", lesion.uid)
    else:
        image.SOPClassUID, image.Modality = uid.VLPhotographicImageStorage, "XC"

    # Plain pixels, which every archive reads, whatever kind of JPEG the device sent.
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as picture:
        pixels = np.asarray(picture.convert("RGB"))
    image.set_pixel_data(pixels, "RGB", 8, generate_instance_uid=False)
    image.ImageType = ["DERIVED", "PRIMARY"]
    image.LossyImageCompression, image.LossyImageCompressionMethod = "01", "ISO_10918_1"
    file = io.BytesIO()
    image.save_as(file, enforce_file_format=True)
    return file.getvalue()
