"""The pages for signing in and out, and for choosing a password."""

import re
from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from lentigo_cloud.access import authentication
from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.access.links import follow_link
from lentigo_cloud.access.passwords import MIN_LENGTH, hash_secret
from lentigo_cloud.access.sign_ins import end_sign_in
from lentigo_cloud.access.users import login_key
from lentigo_cloud.store.tables.people import User
from lentigo_cloud.web.guards import PUBLIC, SESSION_COOKIE, HomeDep, SignedIn, Writing
from lentigo_cloud.web.pages import render
from lentigo_cloud.web.problems import headers_for, status_of
from lentigo_shared.errors import DeniedError, LentigoError

router = APIRouter(include_in_schema=False)

Text = Annotated[str, Form()]
_MARK_SECONDS = int(timedelta(days=365).total_seconds())


@router.get("/sign-in", dependencies=[PUBLIC])
def sign_in_page(request: Request, onward: Annotated[str, Query(alias="next")] = "/") -> Response:
    return render(request, "people/sign_in.html", onward=onward, login="", error=None)


@router.post("/sign-in", dependencies=[PUBLIC])
def sign_in(
    request: Request,
    home: HomeDep,
    login: Text = "",
    password: Text = "",
    onward: Annotated[str, Form(alias="next")] = "/",
) -> Response:
    # Several people share a clinic's computer, so each login has its own mark.
    mark_cookie = f"lentigo_known_{hash_secret(login_key(login)).hex()[:8]}"
    try:
        secret = authentication.sign_in(
            home,
            login=login,
            password=password,
            address=request.client.host if request.client else "",
            mark=request.cookies.get(mark_cookie, ""),
        )
    except LentigoError as error:
        page = render(request, "people/sign_in.html", onward=onward, login=login, error=error)
        return _refused(page, error)
    # Only a path of ours: browsers read //host and /\host as another site, and skip tabs.
    ours = re.fullmatch(r"/(?![/\\])[!-~]*", onward)
    response = _enter(request, secret, onward if ours else "/")
    response.set_cookie(
        mark_cookie,
        authentication.browser_mark(home, login),
        max_age=_MARK_SECONDS,
        path="/sign-in",
        httponly=True,
        samesite="strict",
        secure=request.url.scheme == "https",
    )
    return response


@router.get("/sign-in/{secret}", dependencies=[PUBLIC])
def sign_in_by_link(request: Request, home: HomeDep, secret: str) -> Response:
    try:
        return _enter(request, follow_link(home, secret), "/")
    except DeniedError as error:
        if SESSION_COOKIE in request.cookies:
            # Most likely a second click in the browser that the first one signed in.
            return RedirectResponse("/", 303)
        page = render(request, "people/sign_in.html", onward="/", login="", error=error)
        return _refused(page, error)


@router.post("/sign-out")
def sign_out(request: Request, caller: SignedIn, session: Writing) -> Response:
    end_sign_in(session, request.cookies[SESSION_COOKIE])
    note(session, caller, Action.SIGN_OUT, session.get_one(User, caller.user_id))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(SESSION_COOKIE)
    return response


def _own_user(home: HomeDep, caller: SignedIn) -> User:
    with home.database.read() as session:
        return session.get_one(User, caller.user_id)


@router.get("/account")
def account_page(
    request: Request, home: HomeDep, caller: SignedIn, changed: bool = False
) -> Response:
    return _account(request, _own_user(home, caller), changed=changed)


@router.post("/account")
def change_password(
    request: Request,
    home: HomeDep,
    caller: SignedIn,
    current: Text = "",
    new: Text = "",
    again: Text = "",
) -> Response:
    user = _own_user(home, caller)
    try:
        if new != again:
            raise LentigoError("The two new passwords differ.")
        secret = authentication.change_password(home, user, current=current, new=new)
    except LentigoError as error:
        return _refused(_account(request, user, error=error), error)
    return _enter(request, secret, "/" if user.must_change_password else "/account?changed=1")


def _account(
    request: Request, user: User, *, changed: bool = False, error: LentigoError | None = None
) -> Response:
    context = {"user": user, "changed": changed, "error": error, "shortest": MIN_LENGTH}
    return render(request, "people/account.html", status_code=200, **context)


def _refused(page: Response, error: LentigoError) -> Response:
    page.status_code = status_of(error)
    page.headers.update(headers_for(error))
    return page


def _enter(request: Request, secret: str, address: str) -> Response:
    response = RedirectResponse(address, 303)
    secure = request.url.scheme == "https"
    response.set_cookie(SESSION_COOKIE, secret, httponly=True, samesite="lax", secure=secure)
    return response
