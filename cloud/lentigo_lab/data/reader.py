"""The one reader of data sets.

It knows no layouts by name. It finds the photos, and joins to them whatever the tables, the
folder names and the masks say, so HAM10000, ISIC and a clinic's own folder take the same path.
"""

import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lentigo_lab.data import labels
from lentigo_lab.data.columns import Columns, is_header
from lentigo_lab.data.files import find_files, group, masked_photo, name_photos
from lentigo_lab.data.lookup import PhotoIndex
from lentigo_lab.data.sample import Sample, Split
from lentigo_lab.data.splitting import assign_splits, splits_by_folder
from lentigo_lab.data.tables import HEADER_WITHIN, Table, read_tables
from lentigo_lab.data.vocabulary import diagnosis_named, split_named
from lentigo_shared.errors import LentigoError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Survey:
    samples: list[Sample]
    tables: list[str]
    ignored_tables: list[str]
    split_source: str
    said: labels.Statements
    doubled: list[tuple[Path, ...]]
    """Files with one stem and the same bytes, read as one image."""


def read_dataset(folder: Path, *, seed: int = 0) -> list[Sample]:
    """Every photo under `folder`, in order of name. Refuses labels or splits that are in doubt."""
    found = survey(folder, seed=seed)
    if faults := found.said.faults:
        more = f" (and {len(faults) - 1} more: see `lentigo-lab data check`)" if faults[1:] else ""
        raise LentigoError(faults[0] + more)
    if missing := found.said.missing:
        name, place = next(iter(missing.items()))
        log.warning("Listed but not found: %d, such as %r (%s)", len(missing), name, place)
    if unread := found.said.unread:
        log.warning("Details taken as unknown: %d, such as %s", len(unread), unread[0])
    tables = found.tables + found.ignored_tables
    if tables and not any(sample.label for sample in found.samples):
        log.warning("No labels for these photos in %s", ", ".join(tables))
    return found.samples


def survey(folder: Path, *, seed: int = 0) -> Survey:
    """What `read_dataset` reads, with all that is wrong on the way."""
    files = find_files(folder)
    if not files.photos:
        packed = ": unpack the zip files first" if any(folder.glob("*.zip")) else ""
        raise LentigoError(f"{folder} holds no photos{packed}")
    photos = sorted(name_photos(files.photos), key=lambda photo: photo.name)
    index = PhotoIndex(photos)
    said = labels.Statements()
    used, ignored, doubts = _read_tables(said, files.tables, folder, index)
    labels.add_class_folders(said, photos, folder)
    # A stray file matters only where it may be the labels or the split that the user meant.
    unlabelled = not any(facts.label for facts in said.facts.values())
    said.faults += [why for path, why in doubts if unlabelled or _is_telling(path)]
    said.faults += labels.contradictions(said)

    owners = {mask: index.find(masked_photo(mask.relative_to(folder))) for mask in files.masks}
    masks = {found[0].name: mask for mask, found in owners.items() if len(found) == 1}
    samples = [
        Sample(
            image=photo.name,
            path=photo.path,
            label=(facts := said.facts[photo.name]).label,
            lesion=min(facts.lesions, default=photo.name),
            split="train",
            mask=masks.get(photo.name),
            age=facts.age,
            sex=facts.sex,
            site=facts.site,
        )
        for photo in photos
    ]
    said.faults += _crossings(samples, said)
    listed = {name: next(iter(facts.splits)) for name, facts in said.facts.items() if facts.splits}
    if not listed and "split.csv" in map(str.casefold, used + ignored):
        said.faults.append("split.csv gives no photo a split: it needs 'image' and 'split' columns")
    stated = listed or splits_by_folder(samples, folder)
    return Survey(
        samples=assign_splits(samples, stated=stated, seed=seed),
        tables=used,
        ignored_tables=ignored,
        split_source="table" if listed else "folders" if stated else f"seed {seed}",
        said=said,
        doubled=[photo.copies for photo in photos if photo.copies[1:]],
    )


def _read_tables(
    said: labels.Statements, paths: list[Path], folder: Path, index: PhotoIndex
) -> tuple[list[str], list[str], list[tuple[Path, str]]]:
    """The names of the files used and of those ignored, and why some could not be used."""
    used: list[str] = []
    ignored: list[str] = []
    doubts = []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        try:
            tables = read_tables(path, name=name, is_header=is_header)
        except LentigoError as error:
            tables = []
            doubts.append((path, str(error)))
        doubts += [(path, why) for table in tables if (why := _lost_header(table, index))]
        truths = [
            t for t in tables if t.header and not Columns.of(t.header).are_predictions(t.rows)
        ]
        for table in truths:
            labels.add_table(said, table, index)
        (used if truths else ignored).append(name)
    return used, ignored, doubts


def _is_telling(path: Path) -> bool:
    return any(word in path.stem.casefold() for word in ("split", "label", "metadata", "truth"))


def _lost_header(table: Table, index: PhotoIndex) -> str | None:
    """Why a table that pairs photos with diagnoses or splits gave none."""
    columns = Columns.of(table.header)
    if columns.classes or columns.roles.keys() & {"label", "split"}:
        return None
    for number, cells in table.rows[:HEADER_WITHIN]:
        value = next((cell for cell in cells if diagnosis_named(cell) or split_named(cell)), None)
        if value and any(map(index.find, cells)):
            heading = "split" if split_named(value) else "label"
            return (
                f"{table.place} {number}: {value!r} is under no known heading: "
                f"head the columns 'image' and {heading!r}"
            )
    return None


def _crossings(samples: list[Sample], said: labels.Statements) -> list[str]:
    crossings = []
    for lesion, views in group(samples, lambda sample: sample.lesion).items():
        places: dict[Split, str] = {}
        for view in views:
            places |= islice(said.facts[view.image].splits.items(), 1)
        if len(places) > 1:
            where = " and ".join(f"{split} ({place})" for split, place in places.items())
            crossings.append(f"lesion {lesion} is in {where}: keep a lesion in one split")
    return crossings
