"""What a route depends on: the home, a transaction, and a statement of who may call it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Path, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from sqlalchemy.orm import Session

from lentigo_cloud.access.callers import Caller, ForbiddenError, Scope
from lentigo_cloud.access.sign_ins import cookie_caller
from lentigo_cloud.access.tokens import token_caller
from lentigo_cloud.home import Home
from lentigo_shared.errors import DeniedError

__all__ = ["PUBLIC", "Caller", "HomeDep", "Reading", "Scope", "Writing", "allow"]

SESSION_COOKIE = "lentigo_session"
MAX_ROW_ID = 2**53

RowId = Annotated[int, Path(ge=1, le=MAX_ROW_ID)]


class PasswordChangeError(ForbiddenError):
    """The user has yet to replace a password that an administrator has seen."""


async def _home(request: Request) -> Home:
    home: Home = request.app.state.home
    return home


HomeDep = Annotated[Home, Depends(_home)]


def _reading(home: HomeDep) -> Iterator[Session]:
    with home.database.read() as session:
        yield session


def _writing(home: HomeDep) -> Iterator[Session]:
    with home.database.write() as session:
        yield session


# The function scope ends the transaction before the answer is sent, so a failed commit is told.
Reading = Annotated[Session, Depends(_reading, scope="function")]
Writing = Annotated[Session, Depends(_writing, scope="function")]

_BEARER = HTTPBearer(
    scheme_name="Token", description="From `lentigo-cloud token add`.", auto_error=False
)
Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


@dataclass(frozen=True)
class Guard:
    """Lets in callers that hold `scope`; without one, any signed-in user."""

    scope: Scope | None

    def __call__(
        self,
        request: Request,
        home: HomeDep,
        bearer: Bearer,
    ) -> Caller:
        if bearer and self.scope:
            with home.database.read() as session:
                caller = token_caller(session, bearer.credentials)
        elif secret := request.cookies.get(SESSION_COOKIE):
            active = "lentigo-background" not in request.headers
            caller = cookie_caller(home.database, secret, active=active)
        else:
            raise DeniedError("Sign in, or send a token: `Authorization: Bearer TOKEN`.")
        request.state.caller = caller
        if self.scope and caller.must_change_password:
            raise PasswordChangeError("Choose a password of your own first.")
        if self.scope and self.scope not in caller.scopes:
            raise ForbiddenError(
                f"This needs a token with the scope '{self.scope}'."
                if caller.token_id
                else "Only an administrator can do this."
            )
        return caller


def allow(scope: Scope) -> Any:
    """The dependency of a route for those who hold `scope`. Its value is the `Caller`."""
    return Depends(Guard(scope))


async def anyone() -> None:
    """Says that a route is open on purpose, or checks a credential of its own."""


PUBLIC = Depends(anyone)
SignedIn = Annotated[Caller, Depends(Guard(None))]
Reader = Annotated[Caller, allow(Scope.READ)]
Reviewer = Annotated[Caller, allow(Scope.REVIEW)]
Administrator = Annotated[Caller, allow(Scope.ADMIN)]
