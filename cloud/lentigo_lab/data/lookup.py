"""Finding the photo that a cell of a table, or the name of a mask, means."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from lentigo_edge.vision.photo import SUFFIXES
from lentigo_lab.data.files import NamedPhoto, fold, group


class PhotoIndex:
    def __init__(self, photos: Sequence[NamedPhoto]) -> None:
        self._by_name = {photo.name: photo for photo in photos}
        self._by_stem = group(photos, lambda photo: _stem_key(photo.path.stem))

    def find(self, text: str) -> list[NamedPhoto]:
        """The best matches for a stem, file name or path. Several mean that it is ambiguous."""
        if text in self._by_name:
            return [self._by_name[text]]
        written = PurePosixPath(fold(text).replace("\\", "/"))
        suffix = written.suffix if written.suffix in SUFFIXES else ""
        stem = written.name.removesuffix(suffix)
        namesakes = self._by_stem.get(_stem_key(stem), [])
        if len(namesakes) < 2:
            return namesakes

        def likeness(path: Path) -> tuple[bool, int, int, bool]:
            theirs, ours = written.parent.parts, tuple(map(fold, path.parent.parts))
            # The nearest folders count first: one far above the data set may have any name.
            nearest = sum(theirs[-n:] == ours[-n:] for n in range(1, len(theirs) + 1))
            shared = len(set(theirs) & set(ours))
            return fold(path.stem) == stem, nearest, shared, fold(path.suffix) == suffix

        ranked = group(namesakes, lambda photo: max(map(likeness, photo.copies)))
        return ranked[max(ranked)]


def _stem_key(stem: str) -> str:
    """Blind to what spreadsheets do to a name: 0012 as 12 or 12.0, and a guarding apostrophe."""
    plain = fold(stem).replace("'", "").strip()
    number = re.fullmatch(r"0*(\d+?)(?:[.,]0+)?", plain)
    return number[1] if number else plain
