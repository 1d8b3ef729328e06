"""The capability statement, and read and search for each type of resource."""

from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Path, Query, Request
from sqlalchemy import Row, func

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.store.bulk import look_up_by_key
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Clinic
from lentigo_cloud.web import paging
from lentigo_cloud.web.fhir.answers import FhirResponse
from lentigo_cloud.web.fhir.codes import Json
from lentigo_cloud.web.fhir.kinds import KINDS, Kind
from lentigo_cloud.web.fhir.resources import Server
from lentigo_cloud.web.fhir.search import matching, row_with_id
from lentigo_cloud.web.guards import PUBLIC, HomeDep, Reader, Reading
from lentigo_shared.errors import NotFoundError

router = APIRouter(prefix="/fhir", tags=["FHIR"], default_response_class=FhirResponse)


def _origin(request: Request) -> str:
    return str(request.base_url).rstrip("/")


def _server(request: Request, caller: Reader, home: HomeDep, session: Reading) -> Server:
    return Server(session.get_one(Clinic, caller.clinic_id), home.secret, _origin(request))


ServerDep = Annotated[Server, Depends(_server)]


@router.get("/metadata", dependencies=[PUBLIC])
def fhir_metadata(request: Request) -> FhirResponse:
    """The CapabilityStatement."""
    kinds = [
        {
            "type": kind.name,
            "interaction": [{"code": "read"}, {"code": "search-type"}],
            "searchParam": [{"name": name, "type": of} for name, of in kind.parameters.items()],
        }
        for kind in KINDS
    ]
    security = {"description": "Send `Authorization: Bearer TOKEN`, with the scope `read`."}
    return FhirResponse(
        {
            "resourceType": "CapabilityStatement",
            "status": "active",
            "date": now().date(),
            "kind": "instance",
            "software": {"name": "Lentigo", "version": version("lentigo")},
            "implementation": {"description": "Lentigo", "url": f"{_origin(request)}/fhir"},
            "fhirVersion": "4.0.1",
            "format": ["json"],
            "rest": [{"mode": "server", "security": security, "resource": kinds}],
        }
    )


def _resource(server: Server, kind: Kind, row: Row[*tuple[Any, ...]]) -> Json:
    return {"resourceType": kind.name} | kind.build(server, *row)


def _add_routes(kind: Kind) -> None:
    names = list(kind.parameters) + ["patient.identifier"] * ("patient" in kind.parameters)
    filters = [{"name": name, "in": "query", "schema": {"type": "string"}} for name in names]

    @router.get(f"/{kind.name}", name=f"search_{kind.name}", openapi_extra={"parameters": filters})
    def search(
        request: Request,
        caller: Reader,
        session: Reading,
        server: ServerDep,
        count: Annotated[int, Query(alias="_count", ge=0, description="At most 500 come.")] = 50,
        after: Annotated[str, Query(alias="_after", description="From the `next` link.")] = "",
    ) -> FhirResponse:
        """A Bundle of matches, oldest first. Its first page has the total."""
        parameters = request.query_params.multi_items()
        query = matching(session, server, kind, parameters)
        pager = paging.Pager(request, after, min(count, paging.MAX_LIMIT))
        total = None
        if after:
            shape = paging.Row if kind.order.type.python_type is int else paging.Key
            query = query.where(kind.order > pager.after(shape))
        else:
            total = session.scalar(query.with_only_columns(func.count(kind.order)))
        # A merge join would read all that lies before the page.
        look_up_by_key(session)
        rows = session.execute(query.order_by(kind.order).limit(pager.one_more)).all()
        page, base = rows[: pager.limit], f"{server.origin}/fhir/{kind.name}"
        note(session, caller, Action.LIST, *(row[0] for row in page))

        links = {"self": parameters}
        if page and len(rows) > len(page):
            kept = [pair for pair in parameters if pair[0] != "_after"]
            links["next"] = [*kept, ("_after", paging.write_place(page[-1][0].id))]
        entries = [
            {"fullUrl": f"{base}/{found['id']}", "resource": found, "search": {"mode": "match"}}
            for found in (_resource(server, kind, row) for row in page)
        ]
        return FhirResponse(
            {
                "resourceType": "Bundle",
                "type": "searchset",
                "total": total,
                "link": [
                    {"relation": relation, "url": f"{base}?{urlencode(pairs)}".rstrip("?")}
                    for relation, pairs in links.items()
                ],
                "entry": entries or None,
            }
        )

    @router.get(f"/{kind.name}/{{id}}", name=f"read_{kind.name}")
    def read(
        id_: Annotated[str, Path(alias="id")], caller: Reader, session: Reading, server: ServerDep
    ) -> FhirResponse:
        if (row := row_with_id(session, server, kind, id_)) is None:
            raise NotFoundError(f"No such {kind.name}.")
        note(session, caller, Action.READ, row[0])
        return FhirResponse(_resource(server, kind, row))


for _kind in KINDS:
    _add_routes(_kind)
