"""Column types that mean the same on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, ClassVar

import msgspec
from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    Enum,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    String,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, mapped_column


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """A time that always comes back in UTC; SQLite itself keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Document(TypeDecorator[Any]):
    """A typed value, kept as JSON."""

    impl = JSON(none_as_null=True)
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape
        # msgspec analyses a type anew for each value, unless it is a struct.
        self._box: Any = msgspec.defstruct("Box", [("value", shape | None)], array_like=True)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return msgspec.convert([value], self._box).value


class Packed(TypeDecorator[Any]):
    """A typed value with binary parts, kept as MessagePack."""

    impl = LargeBinary
    cache_ok = True

    def __init__(self, shape: Any) -> None:
        super().__init__()
        self.shape = shape

    def process_bind_param(self, value: Any, dialect: Dialect) -> bytes:
        return msgspec.msgpack.encode(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else msgspec.msgpack.decode(value, type=self.shape)


# SQLite numbers rows by itself only for a column of exactly this type, which has 64 bits there.
_WHOLE = BigInteger().with_variant(Integer, "sqlite")
# Byte order on both databases, so that paging and prefix search use the index and agree.
SORTABLE = String().with_variant(String(collation="C"), "postgresql")

Id = Annotated[int, mapped_column(primary_key=True)]
ClinicId = Annotated[int, mapped_column(ForeignKey("clinics.id"))]
DeviceId = Annotated[str, mapped_column(ForeignKey("devices.id"))]
CaptureId = Annotated[int, mapped_column(ForeignKey("captures.id", ondelete="CASCADE"))]
Stamp = Annotated[datetime, mapped_column(insert_default=now)]


class Table(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_key",
            "fk": "%(table_name)s_%(column_0_name)s_link",
            "uq": "%(table_name)s_one_per_%(column_0_N_name)s",
            "ix": "%(table_name)s_by_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: _WHOLE,
        float: Double,
        datetime: Moment,
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=32,
            values_callable=lambda members: [member.value for member in members],
        ),
    }
