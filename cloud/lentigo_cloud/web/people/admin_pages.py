"""Users, tokens and the audit log, for administrators."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from lentigo_cloud.access import administration
from lentigo_cloud.access.audit import Action
from lentigo_cloud.access.audit_search import AuditFilter, search_audit
from lentigo_cloud.access.callers import Caller, Role, Scope
from lentigo_cloud.access.tokens import list_tokens
from lentigo_cloud.access.users import list_users
from lentigo_cloud.web.guards import Administrator, HomeDep, Reading, RowId, Writing
from lentigo_cloud.web.pages import render
from lentigo_cloud.web.pages.zones import reader_zone
from lentigo_cloud.web.paging import address_after
from lentigo_cloud.web.people.admin_api import NewUser, UserChange
from lentigo_cloud.web.problems import status_of
from lentigo_shared.errors import LentigoError

router = APIRouter(prefix="/admin", include_in_schema=False)


@router.get("/users")
def users_page(request: Request, caller: Administrator, session: Reading) -> Response:
    return _users(request, session, caller)


@router.post("/users")
def add_user_form(
    request: Request, caller: Administrator, home: HomeDep, new: Annotated[NewUser, Form()]
) -> Response:
    try:
        with home.database.write() as session:
            invited = administration.invite_user(session, caller, **dict(new))
            return _users(request, session, caller, invited=invited)
    except LentigoError as error:
        with home.database.read() as session:
            return _users(request, session, caller, error=error, typed=new)


@router.post("/users/{login}")
def change_user_form(
    caller: Administrator, session: Writing, login: str, change: Annotated[UserChange, Form()]
) -> Response:
    administration.amend_user(session, caller, login, **dict(change))
    return RedirectResponse("/admin/users", 303)


@router.post("/users/{login}/password")
def reset_password_form(
    request: Request, caller: Administrator, session: Writing, login: str
) -> Response:
    invited = administration.reset_user(session, caller, login)
    return _users(request, session, caller, invited=invited)


@router.get("/tokens")
def tokens_page(request: Request, caller: Administrator, session: Reading) -> Response:
    return _tokens(request, session, caller)


@router.post("/tokens")
def add_token_form(
    request: Request,
    caller: Administrator,
    session: Writing,
    name: Annotated[str, Form()] = "",
    scopes: Annotated[tuple[Scope, ...], Form()] = (),
) -> Response:
    try:
        issued = administration.issue_token(session, caller, name=name, scopes=scopes)
    except LentigoError as error:
        return _tokens(request, session, caller, error=error, typed=name)
    return _tokens(request, session, caller, issued=issued)


@router.post("/tokens/{token_id}/revoke")
def revoke_token_form(caller: Administrator, session: Writing, token_id: RowId) -> Response:
    administration.withdraw_token(session, caller, token_id)
    return RedirectResponse("/admin/tokens", 303)


@router.get("/audit")
def audit_page(
    request: Request,
    caller: Administrator,
    session: Reading,
    wanted: Annotated[AuditFilter, Query()],
) -> Response:
    lines, after = search_audit(session, caller.clinic_id, wanted, zone=reader_zone(request))
    return render(
        request,
        "people/audit.html",
        lines=lines,
        older=after and address_after(request, str(after)),
        wanted=wanted,
        actions=Action,
        users=list_users(session, caller.clinic_id),
    )


def _users(
    request: Request,
    session: Session,
    caller: Caller,
    error: LentigoError | None = None,
    **shown: object,
) -> Response:
    status = status_of(error) if error else 200
    shown |= {"users": list_users(session, caller.clinic_id), "roles": Role, "error": error}
    return render(request, "people/users.html", status_code=status, **shown)


def _tokens(
    request: Request,
    session: Session,
    caller: Caller,
    error: LentigoError | None = None,
    **shown: object,
) -> Response:
    status = status_of(error) if error else 200
    shown |= {"tokens": list_tokens(session, caller.clinic_id), "scopes": Scope, "error": error}
    return render(request, "people/tokens.html", status_code=status, **shown)
