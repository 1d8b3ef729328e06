"""Every route about the fleet."""

from fastapi import APIRouter

from lentigo_cloud.web.fleet import api, downloads, pages, probes

router = APIRouter()
for part in (api, downloads, pages, probes):
    router.include_router(part.router)
