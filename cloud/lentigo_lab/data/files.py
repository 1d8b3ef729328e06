"""Which files of a folder are photos, masks and tables, and which photos are copies."""

import hashlib
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from lentigo_edge.vision.photo import MAX_BYTES, SUFFIXES
from lentigo_lab.data.masks import PREDICTED_MASK
from lentigo_shared.errors import LentigoError

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_MASK_END = re.compile(r"[_-](segmentation|mask)$", re.IGNORECASE)
_MASK_FOLDER = re.compile(r"masks?|segmentations?", re.IGNORECASE)
_ISIC_ANNOTATION = re.compile(r"_(superpixels|attribute_\w+)$", re.IGNORECASE)
# Dataverse saves its tables without a suffix. Kaggle's hmnist tables hold pixels, not names.
_TABLE = re.compile(
    r"(?!hmnist_).*\.(csv|tsv|tab|txt|xlsx|xlsm|xls|ods)|[^.]*(metadata|groundtruth)", re.IGNORECASE
)
_LITTER = (".", "~$", "__MACOSX", "@eaDir")


@dataclass
class Files:
    photos: list[Path] = field(default_factory=list)
    masks: list[Path] = field(default_factory=list)
    tables: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class NamedPhoto:
    name: str
    """The stem, or where another photo has that stem, as much of the path as tells them apart."""
    copies: tuple[Path, ...]
    """Files with the same stem and the same bytes."""

    @property
    def path(self) -> Path:
        return self.copies[0]


def find_files(folder: Path) -> Files:
    """All under `folder`, in order of path, without what systems and programs leave behind."""
    if not folder.is_dir():
        raise LentigoError(f"{folder} {'is not a folder' if folder.exists() else 'does not exist'}")
    found = Files()
    pictures = {}
    for path, among_masks in _walk(folder, among_masks=False, above=set()):
        if _TABLE.fullmatch(path.name):
            found.tables.append(path)
        elif _is_picture(path):
            pictures[path] = among_masks or bool(_MASK_END.search(path.stem))
    stems = {path.stem for path, mask_like in pictures.items() if not mask_like}
    for path, mask_like in pictures.items():
        # A lone face_mask.jpg is a photo, and must not drop out unnoticed.
        is_mask = mask_like and (path.suffix == ".png" or _MASK_END.sub("", path.stem) in stems)
        (found.masks if is_mask else found.photos).append(path)
    return found


def _is_picture(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".png":
        return not _ISIC_ANNOTATION.search(path.stem) and not is_predicted_mask(path)
    if not suffix.strip(".0123456789"):  # As imaging systems name DICOM: IM0001, or 1.2.840.1.
        return path.name != "DICOMDIR" and _start(path)[128:] == b"DICM"
    return suffix in SUFFIXES


def is_predicted_mask(path: Path) -> bool:
    return PREDICTED_MASK in _start(path)


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(132)
    except OSError:
        return b""  # Whoever reads the photo reports the cause.


def _walk(folder: Path, *, among_masks: bool, above: set[Path]) -> Iterator[tuple[Path, bool]]:
    """Follows links, as data sets are often linked together, but never back up to an ancestor."""
    real = folder.resolve()
    if real in above:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(_LITTER):
            continue
        if entry.is_dir():
            masks = among_masks or bool(_MASK_FOLDER.fullmatch(entry.name))
            yield from _walk(folder / entry.name, among_masks=masks, above=above | {real})
        elif entry.is_file() or entry.is_symlink():
            yield folder / entry.name, among_masks


def photo_bytes(path: Path) -> bytes:
    """Of a file that is too large, only enough for the photo reader to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(min(path.stat().st_size, MAX_BYTES) + 1)
    except OSError as error:
        raise LentigoError(error.strerror) from error


def masked_photo(mask: Path) -> str:
    """The path by which a mask names its photo."""
    return str(mask.with_name(_MASK_END.sub("", mask.stem) or mask.stem))


def fold(name: str) -> str:
    """Equal for names that some file system takes for the same."""
    return unicodedata.normalize("NFKC", name).casefold()


def group(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def name_photos(paths: Iterable[Path]) -> list[NamedPhoto]:
    """One entry for each distinct photo, under names that differ in more than letter case."""
    photos = []
    for namesakes in group(dict.fromkeys(paths), lambda path: fold(path.stem)).values():
        distinct = same_bytes(namesakes)
        names = _telling_names([copies[0] for copies in distinct])
        photos += [NamedPhoto(n, tuple(copies)) for n, copies in zip(names, distinct, strict=True)]
    return photos


def same_bytes(paths: list[Path]) -> list[list[Path]]:
    """`paths` grouped by content. Only files of equal size are read."""
    if len(paths) == 1:
        return [paths]
    groups: list[list[Path]] = []
    for alike in group(paths, _size).values():
        # Kaggle holds all 2.8 GB twice, in folders that differ in letter case: spare that read.
        if len({(fold(str(path.parent)), path.name) for path in alike}) == 1:
            groups.append(alike)
        else:
            groups += group(alike, _digest).values()
    return groups


def _size(path: Path) -> int | Path:
    return path.stat().st_size if path.is_file() else path


def _digest(path: Path) -> bytes | Path:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
    except OSError:
        return path  # Whoever reads the photo reports the cause, and goes on with the others.


def _telling_names(paths: list[Path]) -> list[str]:
    if len(paths) == 1:
        return [paths[0].stem]
    whole = [path.parent.resolve() / path.name for path in paths]
    common = os.path.commonpath([path.parent for path in whole])
    relative = [path.relative_to(common) for path in whole]
    for names in ([p.with_suffix("") for p in relative], relative):
        if len({fold(str(name)) for name in names}) == len(paths):
            return [name.as_posix() for name in names]
    return [f"{path.as_posix()} ({number})" for number, path in enumerate(relative, 1)]
