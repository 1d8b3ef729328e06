"""A run's tables, and their files: one JSON for all, a CSV for each, and a plot for most."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import msgspec
from matplotlib.figure import Figure
from msgspec import Struct

from lentigo_lab.data.files import group
from lentigo_lab.machine import whole_file

Row = dict[str, str | float]


class Table(Struct):
    title: str
    rows: list[Row]
    plot: tuple[str, ...] = ()
    """The columns to draw, a panel for each."""
    against: str | None = None
    """The column along the x axis, for a line of each method in place of a bar of each row."""

    def columns(self) -> list[str]:
        return list(dict.fromkeys(name for row in self.rows for name in row))

    def cells(self) -> Iterator[list[str | float | None]]:
        columns = self.columns()
        return ([row.get(name) for name in columns] for row in self.rows)


class Report(Struct):
    paper: str
    data: str
    bundle: str
    seed: int
    images: dict[str, int]
    tables: dict[str, Table]


def write(report: Report, folder: Path) -> None:
    with whole_file(folder / "report.json") as file:
        json.dump(msgspec.to_builtins(report), file, indent=2)
    for name, table in report.tables.items():
        with whole_file(folder / f"{name}.csv") as file:
            csv.writer(file).writerows([table.columns(), *table.cells()])
        if table.plot:
            _plot(table).savefig(folder / f"{name}.png")


def _plot(table: Table) -> Figure:
    height = 4 if table.against else 1.5 + 0.3 * len(table.rows)
    figure = Figure(figsize=(4 + 2.5 * len(table.plot), height), layout="constrained")
    figure.suptitle(table.title)
    panels = figure.subplots(1, len(table.plot), squeeze=False, sharey=not table.against)[0]
    for panel, column in zip(panels, table.plot, strict=True):
        panel.set_title(column.replace("_", " "))
        rows = [row for row in table.rows if column in row]
        if table.against:
            for method, line in group(rows, lambda row: row["method"]).items():
                points = ([row[name] for row in line] for name in (table.against, column))
                panel.plot(*points, marker="o", label=method)
            panel.set_xlabel(table.against.replace("_", " "))
            continue
        for row in rows:
            name = ", ".join(str(row[key]) for key in ("method", "input", "on") if key in row)
            panel.barh(name, row[column], color="lightsteelblue")
            if f"{column}_low" in row:
                panel.plot([row[f"{column}_low"], row[f"{column}_high"]], [name, name], color="k")
        panel.yaxis.set_inverted(True)
    if table.against:
        panels[0].legend()
    return figure
