"""Users, tokens and the audit log, for programs."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict

from lentigo_cloud.access import administration, tokens, users
from lentigo_cloud.access.audit_search import AuditFilter, AuditLine, search_audit
from lentigo_cloud.access.callers import Role, Scope
from lentigo_cloud.web.api.shapes import Listing
from lentigo_cloud.web.guards import Administrator, Reading, RowId, Writing
from lentigo_cloud.web.paging import address_after

router = APIRouter(prefix="/api/v1", tags=["Access"])


class _Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True, use_attribute_docstrings=True)


class NewUser(_Shape):
    login: str
    name: str
    role: Role = Role.CLINICIAN


class UserChange(_Shape):
    role: Role | None = None
    disabled: bool | None = None


class UserView(NewUser):
    added_at: datetime
    disabled_at: datetime | None


class Invitation(_Shape):
    user: UserView
    password: str
    """Shown this once. The user must replace it at the first sign-in."""


class NewToken(_Shape):
    name: str
    scopes: list[Scope] = [Scope.READ]


class TokenView(NewToken):
    id: int
    added_at: datetime
    revoked_at: datetime | None


class IssuedToken(TokenView):
    token: str
    """Shown this once."""


@router.get("/users")
def list_users(caller: Administrator, session: Reading) -> Listing[UserView]:
    found = users.list_users(session, caller.clinic_id)
    return Listing(items=[UserView.model_validate(user) for user in found], next=None)


@router.post("/users", status_code=201)
def add_user(caller: Administrator, session: Writing, new: NewUser) -> Invitation:
    user, password = administration.invite_user(session, caller, **dict(new))
    return Invitation(user=UserView.model_validate(user), password=password)


@router.patch("/users/{login}")
def change_user(
    caller: Administrator, session: Writing, login: str, change: UserChange
) -> UserView:
    """Disabling a user ends their sessions at once."""
    user = administration.amend_user(session, caller, login, **dict(change))
    return UserView.model_validate(user)


@router.post("/users/{login}/password")
def reset_password(caller: Administrator, session: Writing, login: str) -> Invitation:
    user, password = administration.reset_user(session, caller, login)
    return Invitation(user=UserView.model_validate(user), password=password)


@router.get("/tokens")
def list_tokens(caller: Administrator, session: Reading) -> Listing[TokenView]:
    found = tokens.list_tokens(session, caller.clinic_id)
    return Listing(items=[TokenView.model_validate(token) for token in found], next=None)


@router.post("/tokens", status_code=201)
def add_token(caller: Administrator, session: Writing, new: NewToken) -> IssuedToken:
    token, secret = administration.issue_token(session, caller, **dict(new))
    return IssuedToken(**dict(TokenView.model_validate(token)), token=secret)


@router.delete("/tokens/{token_id}")
def revoke_token(caller: Administrator, session: Writing, token_id: RowId) -> TokenView:
    return TokenView.model_validate(administration.withdraw_token(session, caller, token_id))


@router.get("/audit")
def search_audit_log(
    request: Request,
    caller: Administrator,
    session: Reading,
    wanted: Annotated[AuditFilter, Query()],
) -> Listing[AuditLine]:
    """Who read or changed which record, newest first. Days are in UTC."""
    lines, after = search_audit(session, caller.clinic_id, wanted)
    return Listing(items=lines, next=address_after(request, str(after)) if after else None)
