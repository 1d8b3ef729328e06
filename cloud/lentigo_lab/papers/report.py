"""A run's tables, and their files: one JSON for all, a CSV for each, and a plot for most."""

import csv
import json
from pathlib import Path

import msgspec
from msgspec import Struct

from lentigo_lab.machine import whole_file
from lentigo_lab.papers.plots import plot
from lentigo_lab.papers.table import Table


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
            plot(table).savefig(folder / f"{name}.png")
