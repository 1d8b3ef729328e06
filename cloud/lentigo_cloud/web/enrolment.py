"""The routes that devices call. They take no token: a code or a signature is the credential."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request
from fastapi.responses import PlainTextResponse

from lentigo_cloud.fleet.enrolment import admit, applicant, certify, signer
from lentigo_cloud.pki.authority import trust_file
from lentigo_cloud.store.tables.fleet import Device
from lentigo_cloud.web.guards import PUBLIC, HomeDep
from lentigo_shared.enrolment import AUTHORITY_PATH, ENROL_PATH, RENEW_PATH, Application, Grant

router = APIRouter(tags=["Enrolment"], dependencies=[PUBLIC])


def _signed_device(request: Request, home: HomeDep) -> Device:
    authorization = request.headers.get("authorization", "")
    with home.database.read() as session:
        return signer(session, authorization, method=request.method, path=request.url.path)


SignedDevice = Annotated[Device, Depends(_signed_device)]
"""The enrolled, unrevoked device that signed the request. It belongs to no open transaction."""


@router.get(AUTHORITY_PATH, response_class=PlainTextResponse)
def get_authority(home: HomeDep) -> str:
    """The authority's certificate, in PEM. A device checks it against its code."""
    return trust_file(home).read_text()


@router.post(ENROL_PATH)
def enrol_device(application: Application, home: HomeDep) -> Grant:
    """Trade a one-time code for a certificate."""
    # A stranger is turned away before taking SQLite's one write lock, which ingest needs.
    with home.database.read() as session:
        applicant(session, application)
    with home.database.write() as session:
        return admit(home, session, application)


@router.post(RENEW_PATH)
def renew_certificate(device: SignedDevice, home: HomeDep) -> Grant:
    """A new certificate for the device that signed the request, even if its own has expired."""
    with home.database.write() as session:
        return certify(home, session.get_one(Device, device.id))
