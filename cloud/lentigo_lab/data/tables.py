"""CSV files and workbooks as people save them, read into a header and numbered rows."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer

from lentigo_shared.errors import LentigoError

MAX_BYTES = 100_000_000
HEADER_WITHIN = 50
"""How many lines of titles and notes may stand above the header."""

Row = tuple[int, list[str]]
"""The number that an editor shows for the row, and its cells without outer spaces."""


@dataclass(frozen=True)
class Table:
    place: str
    """Completed by a row's number, it tells the user where to look."""
    header: list[str]
    """Empty if no row was accepted as one."""
    rows: list[Row]


def read_tables(
    path: Path, *, name: str, is_header: Callable[[Sequence[str]], bool]
) -> list[Table]:
    """One table for a text file, and one for each visible sheet of a workbook."""
    _check_size(path.stat().st_size, name)
    if path.suffix.lower() in {".xls", ".ods"}:
        raise LentigoError(
            f"{name} is in a format that Lentigo cannot read: save it as xlsx or CSV"
        )
    if path.suffix.lower() in {".xlsx", ".xlsm"}:
        return [
            _sheet_table(f"{name}, sheet {title!r}, row", rows, is_header)
            for title, rows in _sheets(path, name).items()
        ]
    return [_text_table(path, name, is_header)]


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise LentigoError(f"{name} holds over {MAX_BYTES // 10**6} MB, too much for a label file")


def _text_table(path: Path, name: str, is_header: Callable[[Sequence[str]], bool]) -> Table:
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise LentigoError(f"{name} is not readable text: save it as CSV in UTF-8")
    lines = [line.rstrip(" \n") + "\n" for line in io.StringIO(str(text), newline=None)]
    place = f"{name}, line"
    for start, line in enumerate(lines[:HEADER_WITHIN]):
        for separator in ",;\t|":
            if is_header([cell.strip('" \n') for cell in line.split(separator)]):
                (_, header), *rows = _parse(lines, start, separator, place)
                return Table(place, header, rows)
    loose = (re.split(r"[,;\t|]", line) for line in lines[:HEADER_WITHIN])
    return Table(place, [], [(n, [c.strip('" \n') for c in row]) for n, row in enumerate(loose, 1)])


def _parse(lines: list[str], start: int, separator: str, place: str) -> Iterator[Row]:
    # Strict, because a quote that is never closed would swallow the rows below it unnoticed.
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    number = start + 1
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = start + reader.line_num + 1
    except csv.Error as error:
        raise LentigoError(f"{place} {number}: a quote is out of place ({error})") from error


def _sheets(path: Path, name: str) -> dict[str, list[Row]]:
    import openpyxl  # Takes longer to import than HAM10000 takes to read.

    try:
        with zipfile.ZipFile(path) as archive:
            parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
        _check_size(sum(part.file_size for part in parts), name)
        with path.open("rb") as file:
            sheets = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Many programs write them wrong.
                    sheets[sheet.title] = [
                        (number, ["" if cell is None else str(cell).strip() for cell in cells])
                        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1)
                    ]
            return sheets
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError) as error:
        raise LentigoError(f"{name} is damaged, or is locked with a password: {error}") from error


def _sheet_table(place: str, rows: list[Row], is_header: Callable[[Sequence[str]], bool]) -> Table:
    for number, cells in islice(rows, HEADER_WITHIN):
        if is_header(cells):
            # A sheet's cells cannot slip sideways, so one beyond the header is only a remark.
            return Table(place, cells, [(n, row[: len(cells)]) for n, row in rows[number:]])
    return Table(place, [], rows[:HEADER_WITHIN])
