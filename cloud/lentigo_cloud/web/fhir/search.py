"""Finding rows by FHIR's ids and search parameters, always within one clinic."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import Row, Select, select
from sqlalchemy.orm import Session

from lentigo_cloud.store.scans import in_clinic
from lentigo_cloud.store.tables.records import Patient
from lentigo_cloud.web.fhir.kinds import PATIENT, Kind
from lentigo_cloud.web.fhir.resources import Server
from lentigo_shared.errors import LentigoError
from lentigo_shared.patients import patient_key

MAX_VALUES = 100

_NOT_FILTERS = ("_count", "_after", "_format", "_pretty")
_ALIASES = {"patient:identifier": "patient.identifier", "subject:Patient": "subject"}


def row_with_id(
    session: Session, server: Server, kind: Kind, id_: str
) -> Row[*tuple[Any, ...]] | None:
    with suppress(ValueError):
        query = kind.rows.where(kind.clinic == server.clinic.id, kind.with_id(id_))
        if (row := session.execute(query).first()) and str(kind.build(server, *row)["id"]) == id_:
            return row
    return None


def matching(
    session: Session, server: Server, kind: Kind, parameters: Iterable[tuple[str, str]]
) -> Select[*tuple[Any, ...]]:
    """Parameters must all hold, and a comma between values means either."""
    query = kind.rows.where(in_clinic(session.get_bind().engine, kind.clinic, server.clinic.id))
    filters = [(name, _split(",", text)) for name, text in parameters if name not in _NOT_FILTERS]
    if sum(len(values) for _, values in filters) > MAX_VALUES:
        raise LentigoError(f"A search has at most {MAX_VALUES} values.")
    for name, values in filters:
        own, _, chain = _ALIASES.get(name, name).partition(".")
        is_reference = kind.parameters.get(own) == "reference"
        # Ignoring a filter, as FHIR allows, would hand other patients' reports to its sender.
        if own not in kind.parameters or (chain and not (is_reference and chain == "identifier")):
            known = ", ".join(kind.parameters)
            raise LentigoError(f"{kind.name} is searched by {known}, not by {name[:50]}.")
        if own == "_id":
            query = query.where(kind.order.in_(_row_ids(session, server, kind, values)))
            continue
        assert kind.patient
        if is_reference and not chain:
            patients = _referred_to(session, server, values)
        else:
            patients = _identified(session, server, values)
        query = query.where(kind.patient.in_(patients))
    return query


def _row_ids(session: Session, server: Server, kind: Kind, ids: Iterable[str]) -> list[Any]:
    return [row[0].id for id_ in ids if (row := row_with_id(session, server, kind, id_))]


def _referred_to(session: Session, server: Server, references: list[str]) -> list[int]:
    ids = [reference.rpartition("Patient/")[2] for reference in references]
    found = _row_ids(session, server, PATIENT, ids)
    # An empty answer would read as a patient without findings.
    if not found and _identified(session, server, ids):
        raise LentigoError("That is the clinic's id for a patient: search by patient.identifier.")
    return found


def _identified(session: Session, server: Server, tokens: Iterable[str]) -> list[int]:
    """A token is the clinic's id for a patient, after an optional `system|`."""
    keys = []
    for token in tokens:
        *system, value = _split("|", token)
        if system in ([], [server.patient_system]):
            keys.append(patient_key(re.sub(r"\\([\\,|$])", r"\1", value)))
    query = select(Patient.id).where(Patient.clinic_id == server.clinic.id, Patient.key.in_(keys))
    return list(session.scalars(query))


def _split(separator: str, text: str) -> list[str]:
    """At each separator that no backslash escapes. The escapes stay."""
    parts = [""]
    for piece in re.findall(r"\\.|.", text, re.DOTALL):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
