"""What tables and folder names say about each photo, and where they contradict each other."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lentigo_lab.data import vocabulary
from lentigo_lab.data.columns import Columns
from lentigo_lab.data.files import NamedPhoto
from lentigo_lab.data.lookup import PhotoIndex
from lentigo_lab.data.sample import Split
from lentigo_lab.data.tables import Table
from lentigo_shared.diagnoses import Diagnosis


@dataclass
class Facts:
    """About one photo. Each label and split comes with the place that first stated it."""

    labels: dict[Diagnosis, str] = field(default_factory=dict)
    splits: dict[Split, str] = field(default_factory=dict)
    archive_label: Diagnosis | None = None
    lesions: set[str] = field(default_factory=set)
    age: int | None = None
    sex: str | None = None
    site: str | None = None

    @property
    def label(self) -> Diagnosis | None:
        """The Archive has revised diagnoses since the challenges, whose own truth comes first."""
        return next(iter(self.labels), self.archive_label)


@dataclass
class Statements:
    facts: defaultdict[str, Facts] = field(default_factory=lambda: defaultdict(Facts))
    lesions: dict[str, str] = field(default_factory=dict)
    """The first spelling of each id, so that a lesion typed in two ways cannot cross the split."""
    faults: list[str] = field(default_factory=list)
    """Each would make a label or the split wrong."""
    missing: dict[str, str] = field(default_factory=dict)
    """Photos that a table lists and the folder lacks, with the place of the first mention."""
    unread: list[str] = field(default_factory=list)
    """Ages and sexes that were not understood, and count as unknown."""


_DETAILS: dict[str, Callable[[str], object]] = {
    "age": vocabulary.parse_age,
    "sex": vocabulary.parse_sex,
    "site": vocabulary.parse_site,
}


def add_table(said: Statements, table: Table, index: PhotoIndex) -> None:
    columns = Columns.of(table.header)
    width = len(table.header)
    rows = [(number, cells + [""] * (width - len(cells))) for number, cells in table.rows]
    # "id" or "name" may be the patient's, so the photos decide between such columns.
    candidates = columns.roles["image"]
    image = candidates[0]
    if len(candidates) > 1:
        image = max(candidates, key=lambda column: _naming(index, [r[column] for _, r in rows]))
    for number, cells in rows:
        name, place = cells[image], f"{table.place} {number}"
        photos = index.find(name)
        if len(photos) > 1:
            choices = " or ".join(photo.name for photo in photos[:3])
            said.faults.append(f"{place}: {name!r} could be {choices}: write which")
        elif not photos:
            if vocabulary.words(name) not in {"", "total"} and sum(map(bool, cells)) > 1:
                said.missing.setdefault(name, place)
        elif any(cells[width:]):
            said.faults.append(f"{place}: more cells than the header: quote text with a separator")
        else:
            _add_row(said, said.facts[photos[0].name], columns, cells, place)


def _naming(index: PhotoIndex, cells: list[str]) -> tuple[int, int]:
    """How well a column names photos. Row numbers can match 1.jpg, so fuller names win a tie."""
    found = [cell for cell in cells if len(index.find(cell)) == 1]
    return len(found), sum(map(len, found))


def _add_row(
    said: Statements, facts: Facts, columns: Columns, cells: list[str], place: str
) -> None:
    def cell(role: str) -> str:
        return next((cells[c] for c in columns.roles.get(role, []) if cells[c]), "")

    try:
        label = columns.diagnosis(cells)
        if columns.archive:
            facts.archive_label = label
        elif label:
            facts.labels.setdefault(label, place)
        if split := vocabulary.parse_split(cell("split")):
            facts.splits.setdefault(split, place)
    except ValueError as error:
        said.faults.append(f"{place}: {error}")
    if not vocabulary.is_unknown(lesion := cell("lesion")):
        facts.lesions.add(said.lesions.setdefault(vocabulary.words(lesion), lesion))
    for role, parse in _DETAILS.items():
        try:
            setattr(facts, role, getattr(facts, role) or parse(cell(role)))
        except ValueError as error:
            said.unread.append(f"{place}: {error}")


def add_class_folders(said: Statements, photos: Sequence[NamedPhoto], root: Path) -> None:
    """Label photos by the nearest folder that is named for a diagnosis."""
    folders = {path.parent for photo in photos for path in photo.copies}
    classes = {folder: _class_folder(folder.relative_to(root)) for folder in folders}
    homes = {found[0].parent for found in classes.values() if found}
    strays = set()
    for photo in photos:
        facts = said.facts[photo.name]
        for path in photo.copies:
            if found := classes[path.parent]:
                facts.labels.setdefault(found[1], f"folder {found[0]}")
        if homes and not facts.label:
            above = photo.path.relative_to(root).parents[:-1]
            strays |= {folder for folder in above if folder.parent in homes}
    said.faults += [
        f"folder {folder}: {vocabulary.unknown_label(folder.name)}, or 'unlabelled'"
        for folder in sorted(strays)
        if not vocabulary.is_unknown(folder.name)
    ]


def _class_folder(folder: Path) -> tuple[Path, Diagnosis] | None:
    for candidate in (folder, *folder.parents):
        # People number and count their folders: "0_mel", "Melanoma (1113)".
        if diagnosis := vocabulary.diagnosis_named(re.sub(r"\d+", "", candidate.name)):
            return candidate, diagnosis
    return None


def contradictions(said: Statements) -> list[str]:
    return [
        f"{name} is " + " but ".join(f"{value} ({place})" for value, place in stated.items())
        for name, facts in said.facts.items()
        for stated in (facts.labels, facts.splits)
        if len(stated) > 1
    ]
