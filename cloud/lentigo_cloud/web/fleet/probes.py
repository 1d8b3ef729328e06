"""What a supervisor, a load balancer and Prometheus ask."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy import select

from lentigo_cloud.cases.changes import current_epoch
from lentigo_cloud.fleet.metrics import Gauges
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.web.gate import REQUEST_SECONDS
from lentigo_cloud.web.guards import PUBLIC, Bearer, Guard, HomeDep, Reading, Scope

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


def _scraped_clinic(request: Request, home: HomeDep, bearer: Bearer) -> int | None:
    """None, for all clinics, if the token is the operator's."""
    path = home.metrics_token_path
    operators = path.read_bytes().strip() if path.exists() else None
    if bearer and operators and hmac.compare_digest(bearer.credentials.encode(), operators):
        return None
    return Guard(Scope.METRICS)(request, home, bearer).clinic_id


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(
    clinic_id: Annotated[int | None, Depends(_scraped_clinic)], home: HomeDep, session: Reading
) -> Response:
    """For Prometheus. A token with the scope `metrics` shows its clinic; the operator's, all."""
    query = select(Clinic.id, Clinic.name)
    clinics = session.execute(query.where(Clinic.id == clinic_id) if clinic_id else query).all()
    text = generate_latest(Gauges(home, session, dict(clinics))) + generate_latest(REQUEST_SECONDS)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
