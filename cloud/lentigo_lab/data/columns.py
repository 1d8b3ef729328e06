"""What the columns of a label table mean, and which diagnosis a row gives."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lentigo_lab.data.files import group
from lentigo_lab.data.tables import Row
from lentigo_lab.data.vocabulary import (
    diagnosis_named,
    is_unknown,
    number_in,
    run_together,
    spellings,
    unknown_label,
)
from lentigo_shared.diagnoses import Diagnosis

_ROLES = spellings(
    {
        "image": "image, images, image id, image name, image file, image filename, image path, img,"
        "img id, isic id, file, filename, filepath, path, photo, photo id, picture, name, id",
        "label": "dx, diagnosis, label, labels, class, class name, category, ground truth,"
        "true label, final diagnosis, histology, histopathology, lesion type, cell type,"
        "diagnosis2, diagnosis3",
        "lesion": "lesion id, lesion, lesion no, lesion number",
        "split": "split, set, subset, partition",
        "age": "age, age approx, age approximate, age years, patient age",
        "sex": "sex, gender, patient sex",
        "site": "site, localization, localisation, location, body site, anatomical site,"
        "anatomic site, anatom site general, anatom site general challenge, anatom site1",
    }
)
_TICKS = {"true": 1, "yes": 1, "x": 1, "false": 0, "no": 0}


@dataclass(frozen=True)
class Columns:
    roles: dict[str, list[int]]
    classes: dict[int, Diagnosis]
    """Columns that are headed by a diagnosis and hold 0 or 1."""
    otherwise: Diagnosis | None
    """What a row of zeros means."""
    archive: bool
    """An export of the ISIC Archive, which knows many more diagnoses than our seven."""

    @classmethod
    def of(cls, header: Sequence[str]) -> "Columns":
        names = [run_together(re.sub(r"\(.*\)", "", name)) for name in header]
        known = [column for column, name in enumerate(names) if name in _ROLES]
        classes = {column: d for column, name in enumerate(header) if (d := diagnosis_named(name))}
        # ISIC 2017 has three classes and a column for two: every other image is a naevus.
        isic_2017 = {names[column] for column in classes} == {"melanoma", "seborrheickeratosis"}
        return cls(
            roles=group(known, lambda column: _ROLES[names[column]]),
            classes=classes if len(classes) > 1 else {},
            otherwise=Diagnosis.NV if isic_2017 else None,
            archive="isicid" in names and not {"attribution", "diagnosis1"}.isdisjoint(names),
        )

    def are_predictions(self, rows: Sequence[Row]) -> bool:
        """Scores under the class names: a model's answers, such as `predict` writes, not truth."""
        cells = [row[c] for _, row in rows for c in self.classes if c < len(row) and row[c]]
        scores = sum(0 < (number_in(cell) or 0) < 1 for cell in cells)
        return scores > len(cells) / 10

    def diagnosis(self, cells: Sequence[str]) -> Diagnosis | None:
        """Raises ValueError if the row's label is unknown, or if its columns disagree."""
        written = [cells[column] for column in self.roles.get("label", [])]
        ticks = {column: _ticked(cells[column]) for column in self.classes}
        given = {diagnosis for text in written if (diagnosis := diagnosis_named(text))}
        given |= {self.classes[column] for column, ticked in ticks.items() if ticked}
        if len(given) > 1:
            raise ValueError(f"the row gives both {' and '.join(sorted(given))}")
        if given or self.archive:
            return next(iter(given), None)
        for text in written:
            if not is_unknown(text):
                raise ValueError(unknown_label(text))
        return None if None in ticks.values() else self.otherwise


def is_header(cells: Sequence[str]) -> bool:
    columns = Columns.of(cells)
    return "image" in columns.roles and (len(columns.roles) > 1 or bool(columns.classes))


def _ticked(text: str) -> bool | None:
    if is_unknown(text):
        return None
    number = _TICKS.get(run_together(text), number_in(text))
    if number not in {0, 1}:
        raise ValueError(f"{text!r} stands under a diagnosis: write 1 or 0")
    return number == 1
