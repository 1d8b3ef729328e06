"""A table as a picture: a panel for each of its plotted columns."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lentigo_lab.data.files import group
from lentigo_lab.papers.table import Row, Table

_ACROSS = 3
_COLOURS = {"Served model": "tab:green", "Published": "tab:orange"}


def plot(table: Table) -> Figure:
    figure = _lines(table, table.against) if table.against else _dots(table)
    figure.suptitle(table.title, weight="bold")
    for panel, column in zip(figure.axes, table.plot, strict=False):
        panel.set_title(_in_words(column), fontsize="medium")
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    return figure


def _lines(table: Table, against: str) -> Figure:
    down = -(-len(table.plot) // _ACROSS)
    figure = Figure(figsize=(3.6 * _ACROSS, 0.8 + 2.8 * down), dpi=130, layout="constrained")
    for place, column in enumerate(table.plot, 1):
        panel = figure.add_subplot(down, _ACROSS, place, xlabel=_in_words(against))
        for method, line in group(table.rows, lambda row: row["method"]).items():
            points = ([row[name] for row in line] for name in (against, column))
            panel.plot(*points, marker="o", label=method)
    figure.axes[0].legend()
    return figure


def _dots(table: Table) -> Figure:
    size = (3.5 + 2.8 * len(table.plot), 1.4 + 0.32 * len(table.rows))
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    panels = figure.subplots(1, len(table.plot), squeeze=False, sharex=True, sharey=True)[0]
    for panel, column in zip(panels, table.plot, strict=True):
        for place, row in enumerate(table.rows):
            if column in row:
                _dot(panel, place, row, column)
        if column.endswith("_gain"):
            panel.axvline(0, color="grey", linewidth=1)
        panel.margins(x=0.12)
    names = [
        " · ".join(str(row[key]) for key in ("method", "input", "on") if row.get(key))
        for row in table.rows
    ]
    panels[0].set_yticks(range(len(names)), names, parse_math=False)
    panels[0].set_ylim(len(names) - 0.5, -0.8)
    if any(f"{column}_low" in table.columns() for column in table.plot):
        figure.supxlabel("Lines span 95% intervals over resampled lesions", fontsize="small")
    return figure


def _dot(panel: Axes, place: int, row: Row, column: str) -> None:
    method, value = str(row["method"]), float(row[column])
    colour = next((_COLOURS[start] for start in _COLOURS if method.startswith(start)), "tab:blue")
    if f"{column}_low" in row:
        panel.hlines(place, float(row[f"{column}_low"]), float(row[f"{column}_high"]), colour)
    panel.plot(value, place, "o", color=colour, markersize=5)
    panel.text(value, place - 0.16, f"{value:.3f}", ha="center", va="bottom", fontsize=7)


def _in_words(column: str) -> str:
    words = column.replace("paper_", "paper's ").replace("f_measure", "F-measure")
    words = words.replace("_", " ").replace("auc", "AUC")
    return words[0].upper() + words[1:]
