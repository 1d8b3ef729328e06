"""Every route of the results API."""

from fastapi import APIRouter

from lentigo_cloud.web.api import captures, clinic, patients

# Each part has its whole prefix, which the log would otherwise leave out.
router = APIRouter()
for part in (patients, captures, clinic):
    router.include_router(part.router)
