"""Every page of the clinician's."""

from fastapi import APIRouter

from lentigo_cloud.web.pages import case, patients, worklist

router = APIRouter(include_in_schema=False)
for part in (worklist, case, patients):
    router.include_router(part.router)
