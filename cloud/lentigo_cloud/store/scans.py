"""Conditions that lead the planner through many of a clinic's rows by the right index."""

from sqlalchemy import ColumnElement, Engine, func
from sqlalchemy.orm import InstrumentedAttribute

from lentigo_cloud.store.tables.records import Capture

BY_PERIOD = Capture.seen_at.is_not(None)
"""Goes with a clinic and a range of `seen_at`. SQLite 3.40 does not infer the index's condition."""


def in_clinic(
    engine: Engine, column: InstrumentedAttribute[int], clinic_id: int
) -> ColumnElement[bool]:
    """For a walk by id. SQLite takes a clinic to have few rows, and would sort each page."""
    own = column == clinic_id
    return func.likely(own) if engine.dialect.name == "sqlite" else own
