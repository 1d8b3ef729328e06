"""What a method found, in rows that name it in the column `method`."""

from collections.abc import Iterator

from msgspec import Struct

Row = dict[str, str | float]


class Table(Struct):
    title: str
    rows: list[Row]
    plot: tuple[str, ...] = ()
    """The columns to draw, a panel for each."""
    against: str | None = None
    """The column along the x axis, for a line of each method in place of a dot of each row."""

    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def cells(self) -> Iterator[list[str | float | None]]:
        columns = self.columns()
        return ([row.get(name) for name in columns] for row in self.rows)
