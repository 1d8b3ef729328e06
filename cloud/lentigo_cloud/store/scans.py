"""Walking all of a clinic's rows in the order of their ids, a page at a time."""

from sqlalchemy import ColumnElement, Engine, func
from sqlalchemy.orm import InstrumentedAttribute


def in_clinic(
    engine: Engine, column: InstrumentedAttribute[int], clinic_id: int
) -> ColumnElement[bool]:
    """SQLite takes a clinic to have few rows unless told, and would sort them for each page."""
    own = column == clinic_id
    return func.likely(own) if engine.dialect.name == "sqlite" else own
