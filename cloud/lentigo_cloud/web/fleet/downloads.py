"""Bundles, for the devices that are to run them."""

import msgspec
from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from lentigo_cloud.fleet.models import find_model
from lentigo_cloud.web.enrolment import SignedDevice
from lentigo_cloud.web.guards import PUBLIC, HomeDep, Reading
from lentigo_shared.errors import NotFoundError
from lentigo_shared.releases import FILE_PATH, RELEASE_PATH

router = APIRouter(tags=["Model updates"], dependencies=[PUBLIC])


@router.get(RELEASE_PATH)
def get_release(_: SignedDevice, session: Reading, version: str) -> Response:
    """The bundle's `manifest` and its `signature`, both in base 64. A device signs the request."""
    release = find_model(session, version).release
    return Response(msgspec.json.encode(release), media_type="application/json")


@router.get(FILE_PATH, response_class=FileResponse)
def get_bundle_file(
    _: SignedDevice, home: HomeDep, session: Reading, version: str, name: str
) -> FileResponse:
    """One file that the manifest lists. `Range` resumes it. A device signs the request."""
    model = find_model(session, version)
    path = home.bundles / model.version / name
    if name not in msgspec.json.decode(model.release.manifest)["files"] or not path.is_file():
        raise NotFoundError(f"Model {model.version} has no such file.")
    return FileResponse(path, media_type="application/octet-stream")
