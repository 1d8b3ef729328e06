"""The first of pydantic's complaints, in words. Its own text is long, and repeats the input."""

from collections.abc import Mapping, Sequence
from typing import Any

from lentigo_shared.errors import LentigoError

Complaints = Sequence[Mapping[str, Any]]
"""What a validation error's `errors()` gives."""


def first_fault(complaints: Complaints, *, noun: str = "field") -> tuple[list[str], str]:
    """The path to the field, and the cause."""
    first = complaints[0]
    cause = f"no such {noun}" if first["type"] == "extra_forbidden" else first["msg"]
    return [str(part) for part in first["loc"]], cause.removeprefix("Value error, ")


def option_name(field: str) -> str:
    return f"--{field.replace('_', '-')}"


def option_error(complaints: Complaints) -> LentigoError:
    """For fields that a command's options of the same names have filled."""
    path, cause = first_fault(complaints)
    return LentigoError(f"{option_name(path[0])}: {cause}")
