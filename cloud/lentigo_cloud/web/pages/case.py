"""The case page and its forms."""

from contextlib import suppress
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note
from lentigo_cloud.cases import corrections, histology, reviewing
from lentigo_cloud.cases.captures import find_capture
from lentigo_cloud.cases.directory import list_lesions
from lentigo_cloud.cases.dossier import open_case, outline_of
from lentigo_cloud.cases.patients import find_patient
from lentigo_cloud.cases.visits import visit_of
from lentigo_cloud.cases.worklist import Filter, next_case, place_of
from lentigo_cloud.web.guards import Caller, Reader, Reading, Reviewer, Writing
from lentigo_cloud.web.listings import Filtering
from lentigo_cloud.web.pages.forms import HistologyForm, MoveForm, ReviewForm, WithdrawalForm
from lentigo_cloud.web.pages.rendering import render
from lentigo_cloud.web.pages.worklist import just_signed, keeping
from lentigo_cloud.web.paging import MAX_LIMIT
from lentigo_cloud.web.problems import status_of
from lentigo_shared.errors import ConflictError, LentigoError, NotFoundError

router = APIRouter(prefix="/cases/{uid}")


@router.get("")
def case_page(
    request: Request,
    uid: UUID,
    caller: Reader,
    session: Reading,
    wanted: Filtering,
    signed: UUID | None = None,
) -> Response:
    return _page(request, session, caller, uid, wanted, signed=just_signed(session, caller, signed))


@router.post("/review")
def review_form(
    request: Request,
    uid: UUID,
    form: Annotated[ReviewForm, Form()],
    caller: Reviewer,
    session: Writing,
    wanted: Filtering,
) -> Response:
    listed = visit_of(session, find_capture(session, caller.clinic_id, uid)).listed
    place = place_of(listed) if listed else None
    try:
        reviewing.sign_review(session, caller, uid, form.entry())
    except LentigoError as error:
        if isinstance(error, ConflictError):
            # The page now shows what changed, so the next signature is a knowing one.
            form.version = ""
        return _page(request, session, caller, uid, wanted, error=error, review_form=form)
    address = f"/cases/{uid}"
    if not form.stay:
        following = next_case(session, caller.clinic_id, wanted, place)
        address = f"/cases/{following.uid}" if following else "/worklist"
    return RedirectResponse(address + keeping(wanted, signed=uid), 303)


@router.post("/histology")
def histology_form(
    request: Request,
    uid: UUID,
    form: Annotated[HistologyForm, Form()],
    caller: Reviewer,
    session: Writing,
) -> Response:
    try:
        histology.add_histology(session, caller, uid, form.entry())
    except LentigoError as error:
        return _page(request, session, caller, uid, Filter(), error=error, histology_form=form)
    return RedirectResponse(f"/cases/{uid}#record", 303)


@router.post("/withdrawal")
def withdrawal_form(
    request: Request,
    uid: UUID,
    form: Annotated[WithdrawalForm, Form()],
    caller: Reviewer,
    session: Writing,
) -> Response:
    try:
        corrections.withdraw_photo(session, caller, uid, form.entry())
    except LentigoError as error:
        return _page(request, session, caller, uid, Filter(), error=error, withdrawal_form=form)
    return RedirectResponse(f"/cases/{uid}", 303)


@router.post("/move")
def move_form(
    request: Request,
    uid: UUID,
    form: Annotated[MoveForm, Form()],
    caller: Reviewer,
    session: Writing,
) -> Response:
    """First shows whom the typed id belongs to, and moves the visit once that is confirmed."""
    refusal = None
    if form.confirmed:
        try:
            corrections.move_visit(session, caller, uid, form.entry())
            return RedirectResponse(f"/cases/{uid}#record", 303)
        except LentigoError as error:
            refusal = error
    case, target = open_case(session, caller, uid), None
    with suppress(NotFoundError):
        target = find_patient(session, caller.clinic_id, form.patient_id)
        note(session, caller, Action.READ, target)
    return render(
        request,
        "cases/move.html",
        status_code=status_of(refusal) if refusal else 200,
        case=case,
        form=form,
        target=target,
        timelines=list_lesions(session, target, after=None, limit=MAX_LIMIT) if target else [],
        error=refusal,
    )


def _page(
    request: Request,
    session: Session,
    caller: Caller,
    uid: UUID,
    wanted: Filter,
    *,
    error: LentigoError | None = None,
    **context: object,
) -> Response:
    """A refused form is passed under its name, and is shown again with `error`."""
    case = open_case(session, caller, uid)
    return render(
        request,
        "cases/case.html",
        status_code=status_of(error) if error else 200,
        case=case,
        outline=outline_of(case.capture),
        kept=keeping(wanted),
        error=error,
        conflict=isinstance(error, ConflictError),
        **context,
    )
