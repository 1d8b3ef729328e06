"""Every route of the results API."""

from fastapi import APIRouter

from lentigo_cloud.web.api import captures, clinic, patients

router = APIRouter(prefix="/api/v1")
for part in (patients, captures, clinic):
    router.include_router(part.router)
