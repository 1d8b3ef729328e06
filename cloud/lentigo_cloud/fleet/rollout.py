"""Changing the model: first on chosen devices, then on all, and back again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from lentigo_cloud.access.audit import Action, note, note_everywhere
from lentigo_cloud.access.callers import operator
from lentigo_cloud.fleet.models import keep_bundle, releases
from lentigo_cloud.fleet.status import Concern, survey
from lentigo_cloud.home import Home
from lentigo_cloud.model.classifier import calibrated_probabilities
from lentigo_cloud.store.tables.base import now
from lentigo_cloud.store.tables.fleet import Device, Model
from lentigo_shared.bundle import Bundle
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import ConflictError, LentigoError


@dataclass(frozen=True)
class Progress:
    version: str
    extractor: str
    stage: str
    """fleet, trial, former or added."""
    wanted_on: int
    running_on: int
    failures: dict[str, str]
    """The cause, for each device that is to run it and could not, by the device's id."""


def add_model(home: Home, session: Session, bundle: Bundle) -> Model:
    """Keep a bundle whose classifier answers its known input. Devices try the extractor."""
    try:
        features = bundle.arrays("trial")["features"][None].astype(np.float64)
        answer = calibrated_probabilities(bundle.arrays("classifier"), features)
    except LentigoError:
        raise
    except Exception as error:
        raise LentigoError(f"The classifier of {bundle.path} does not run: {error!r}") from error
    if answer.shape != (1, len(DIAGNOSES)) or not np.isfinite(answer).all():
        raise LentigoError(f"The classifier of {bundle.path} gives no probabilities.")
    model = keep_bundle(home, session, bundle)
    note_everywhere(session, Action.ADD, model)
    return model


def try_on(home: Home, session: Session, model: Model, devices: Sequence[Device]) -> None:
    """Add devices to the model's trial. There is one trial at a time."""
    _check_fit(home, session, model)
    for device in devices:
        if device.revoked_at:
            raise ConflictError(f"{device.name} is revoked.")
        device.wanted_model = model.version
        note(session, operator(device.clinic_id), Action.ROLL_OUT, model, device)
    model.tried_at = now()


def release(home: Home, session: Session, model: Model) -> None:
    """Give the model to every device, once one has shown that it works and none has failed."""
    _check_fit(home, session, model)
    state = next(each for each in progress(session) if each.version == model.version)
    for device, cause in state.failures.items():
        raise ConflictError(
            f"Device {device}, {cause} Mend that, or roll back and try other devices."
        )
    in_use = select(Device).where(Device.heard_at.is_not(None), Device.revoked_at.is_(None))
    if not state.running_on and not model.released_at and session.scalar(in_use.limit(1)):
        raise ConflictError(
            f"No device runs {model.version} yet. Roll it out with --device first, "
            "and wait until `lentigo-cloud model list` shows it running."
        )
    model.released_at = now()
    note_everywhere(session, Action.ROLL_OUT, model)
    _end_trial(session)


def roll_back(home: Home, session: Session) -> tuple[str, str]:
    """End the trial, or else undo the last release. Returns that model, and the fleet's now."""
    fleet_model, *former = releases(session)
    if tried := _on_trial(session):
        _end_trial(session)
        note_everywhere(session, Action.ROLL_BACK, session.get_one(Model, tried))
        return tried, fleet_model
    if not former:
        raise ConflictError(f"There is nothing to roll back: {fleet_model} is the first model.")
    _check_whole(home, former[0])
    gone = session.get_one(Model, fleet_model)
    gone.released_at = None
    note_everywhere(session, Action.ROLL_BACK, gone)
    return fleet_model, former[0]


def progress(session: Session) -> list[Progress]:
    """Each model, oldest first, with what the enrolled devices last told of it."""
    fleet_model, *former = releases(session)
    stages = dict.fromkeys(former, "former") | {_on_trial(session): "trial", fleet_model: "fleet"}
    devices = [each for _, each in survey(session) if each.state.in_use]
    return [
        Progress(
            version=model.version,
            extractor=model.extractor,
            stage=stages.get(model.version, "added"),
            wanted_on=sum(each.wanted_model == model.version for each in devices),
            running_on=sum(each.model == model.version for each in devices),
            failures={
                each.id: f"{each.name}: {cause}"
                for each in devices
                if each.wanted_model == model.version
                and model.version in (cause := each.concerns.get(Concern.UPDATE_FAILED, ""))
            },
        )
        for model in session.scalars(select(Model).order_by(Model.added_at))
    ]


def _check_fit(home: Home, session: Session, model: Model) -> None:
    if model.version == releases(session)[0]:
        raise ConflictError(f"{model.version} is already the fleet's model.")
    if (tried := _on_trial(session)) not in (None, model.version):
        raise ConflictError(f"{tried} is on trial. Roll it out to all, or roll it back, first.")
    _check_whole(home, model.version)


def _check_whole(home: Home, version: str) -> None:
    try:
        Bundle.open(home.bundles / version)
    except LentigoError as error:
        cause = f"The cloud's copy of {version} is damaged: add the bundle again."
        raise ConflictError(cause) from error


def _on_trial(session: Session) -> str | None:
    query = select(Device.wanted_model).where(Device.wanted_model.is_not(None))
    return session.scalar(query.limit(1))


def _end_trial(session: Session) -> None:
    session.execute(
        update(Device).where(Device.wanted_model.is_not(None)).values(wanted_model=None)
    )
