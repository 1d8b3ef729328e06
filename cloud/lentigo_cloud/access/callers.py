"""Who is asking, and what they may do."""

from dataclasses import dataclass

from lentigo_shared.clinical import Term
from lentigo_shared.errors import DeniedError


class Scope(Term):
    READ = "read"
    REVIEW = "review"
    ADMIN = "admin"
    METRICS = "metrics"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Scope.READ: "Read patients, results and reports",
    Scope.REVIEW: "Sign reviews, add histology and move captures",
    Scope.ADMIN: "Manage users, tokens and devices, and erase patients",
    Scope.METRICS: "Read the metrics",
}


class Role(Term):
    CLINICIAN = "clinician"
    ADMINISTRATOR = "administrator"

    @property
    def scopes(self) -> frozenset[Scope]:
        return frozenset(Scope if self is Role.ADMINISTRATOR else (Scope.READ, Scope.REVIEW))


@dataclass(frozen=True)
class Caller:
    """A signed-in user, or a system with a token."""

    clinic_id: int
    name: str
    scopes: frozenset[Scope]
    user_id: int | None = None
    token_id: int | None = None
    must_change_password: bool = False


def operator(clinic_id: int) -> Caller:
    """Whoever runs `lentigo-cloud` on the server, and so holds the keys already."""
    return Caller(clinic_id, "Command line", frozenset(Scope))


class ForbiddenError(DeniedError):
    """The caller is known, but may not do this."""
