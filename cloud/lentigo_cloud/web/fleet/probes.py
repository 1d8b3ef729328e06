"""What a supervisor or a load balancer asks."""

from fastapi import APIRouter

from lentigo_cloud.cases.changes import current_epoch
from lentigo_cloud.web.guards import PUBLIC, Reading

router = APIRouter(tags=["Monitoring"], dependencies=[PUBLIC])


@router.get("/healthz")
async def liveness() -> dict[str, str]:
    """The process answers. It asks nothing of the database, whose fault no restart would mend."""
    return {"status": "alive"}


@router.get("/readyz", responses={503: {"description": "The database is away"}})
def readiness(session: Reading) -> dict[str, str]:
    """The database answers too, which is all that the API needs."""
    current_epoch(session)
    return {"status": "ready"}
