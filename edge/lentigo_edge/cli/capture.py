"""`capture`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer
from typer import Option

from lentigo_edge.cli.options import DEFAULT_HOME, HomeOption
from lentigo_shared.clinical import History, Sex, Side, Site
from lentigo_shared.console import JsonOption, print_json
from lentigo_shared.diagnoses import DIAGNOSES
from lentigo_shared.errors import LentigoError

if TYPE_CHECKING:
    from lentigo_edge.outbox.entries import Entry


def capture(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The photo.")],
    patient: Annotated[str, Option(metavar="ID", help="The clinic's id for the patient.")],
    lesion: Annotated[UUID | None, Option(help="An earlier lesion. Default: a new one.")] = None,
    site: Annotated[
        Site, Option(case_sensitive=False, help="Of a new lesion.")
    ] = Site.NOT_RECORDED,
    side: Annotated[Side | None, Option(case_sensitive=False, help="Of a new lesion.")] = None,
    age: Annotated[int | None, Option(min=0, max=130, help="In years.")] = None,
    sex: Annotated[Sex | None, Option(case_sensitive=False)] = None,
    changing: Annotated[bool | None, Option("--changing/--not-changing")] = None,
    bleeding: Annotated[bool | None, Option("--bleeding/--not-bleeding")] = None,
    consent: Annotated[bool, Option("--consent", help="The picture may be sent.")] = False,
    wait: Annotated[float, Option(min=0, help="Seconds to wait for the result.")] = 20,
    as_json: JsonOption = False,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Take one photo through the device, and show the result."""
    from lentigo_edge.device import Device, Intake
    from lentigo_edge.outbox import entries
    from lentigo_edge.presence import link_line
    from lentigo_edge.vision.photo import MAX_BYTES

    device = Device.open(home)
    with device.outbox.read() as db:
        known = entries.of_patient(db, device.identity.clinic, patient)
    if lesion and all(entry.capture.lesion != lesion for entry in known):
        raise LentigoError("This device knows no such lesion of that patient.")
    with file.open("rb") as stream:
        photo = stream.read(MAX_BYTES + 1)
    history = History(age=age, sex=sex, changing=changing, bleeding=bleeding)
    intake = Intake(
        patient=patient, lesion=lesion, site=site, side=side, history=history, consent=consent
    )
    entry = device.capture(photo, intake)

    deadline = time.monotonic() + wait
    pending = (entries.State.WAITING, entries.State.STORED)
    while entry.state in pending and time.monotonic() < deadline:
        if link_line(device.home) is None:
            break
        time.sleep(0.02)
        entry = device.entry(entry.capture.id)

    if as_json:
        print_json(_facts(entry))
    else:
        typer.echo(_in_words(entry, link_line(device.home)))
    if entry.state is entries.State.REFUSED:
        raise LentigoError(f"The cloud set the capture aside. {entry.refusal}")
    if entry.state is entries.State.ERASED:
        raise LentigoError("This patient's record has just been erased. Take the photo again.")


def _facts(entry: "Entry") -> dict[str, object]:
    outcome = entry.outcome
    found = outcome.assessment if outcome else None
    chances = found.probabilities if found else None
    return {
        "id": entry.capture.id,
        "lesion": entry.capture.lesion,
        "state": entry.state,
        "triage": found and found.triage,
        "label": found and found.label,
        "probabilities": chances and dict(zip(DIAGNOSES, chances, strict=True)),
        "reason": entry.capture.findings.refusal,
        "rules": outcome.rules if outcome else (),
        "model_version": outcome and outcome.model,
    }


def _in_words(entry: "Entry", link: str | None) -> str:
    lines = [f"Capture  {entry.capture.id}", f"Lesion   {entry.capture.lesion}"]
    if refusal := entry.capture.findings.refusal:
        lines.append(f"Photo    {refusal.advice}")
    if entry.outcome and (found := entry.outcome.assessment):
        lines.append(f"Triage   {found.triage.words}")
        lines += [f"Rule     {rule.words}" for rule in entry.outcome.rules]
        lines.append(f"Model    {entry.outcome.model}")
        ranked = sorted(zip(found.probabilities or (), DIAGNOSES, strict=False), reverse=True)
        lines += [f"{chance:7.1%}  {name.words} ({name})" for chance, name in ranked]
    elif entry.state == "stored":
        lines.append("The capture is stored in the cloud, and waiting for its result.")
    elif entry.state == "waiting":
        why = f"Link: {link}." if link else "Start `lentigo-edge run` to send it."
        lines.append(f"The capture is safe on this device, and waiting to be sent. {why}")
    return "\n".join(lines)
