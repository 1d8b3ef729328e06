"""Every route about the fleet."""

from fastapi import APIRouter

from lentigo_cloud.web.fleet import api, probes

router = APIRouter()
for part in (api, probes):
    router.include_router(part.router)
