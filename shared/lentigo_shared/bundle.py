"""A model as one versioned folder: the extractor, the classifier's arrays and a manifest."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

import msgspec
from msgspec import Meta, Struct
from numpy.typing import NDArray
from safetensors.numpy import load_file

from lentigo_shared.diagnoses import DIAGNOSES, Diagnosis
from lentigo_shared.errors import LentigoError
from lentigo_shared.findings import ExtractorId

FORMAT = 1
DEFAULT_PATH = Path(__file__).with_name("default_bundle")
MANIFEST = "manifest.json"
EXTRACTOR = "extractor.tflite"
FITTED = "fitted.json"

T = TypeVar("T")
FileName = Annotated[str, Meta(pattern=r"^[a-z]+\.[a-z]+\Z")]


class Preprocessing(Struct, frozen=True):
    """The extractor sees the whole photo, landscape, at this size, in square patches."""

    height: int
    width: int
    patch: int


class Thresholds(Struct, frozen=True):
    low_risk: float
    """A lesion may be low risk while its probability of cancer is below this."""
    urgent: float
    """A lesion is urgent from this probability of melanoma."""


class Fitted(Struct, frozen=True):
    """What the model was fitted or calibrated on, which every scoring must leave out."""

    images: frozenset[str]
    lesions: frozenset[str]
    split: dict[str, Literal["train", "val", "test"]]
    """For every image of the data set, those held out included."""


class _Format(Struct, frozen=True):
    format: int


class Manifest(_Format, frozen=True):
    version: str
    extractor: ExtractorId
    """Two bundles with the same id give the same features."""
    feature_count: int
    files: dict[FileName, str]
    """The SHA-256 of each file."""
    preprocessing: Preprocessing
    classes: tuple[Diagnosis, ...]
    priors: tuple[float, ...]
    """Each class's share of the training photos."""
    thresholds: Thresholds
    figures: dict[str, float]
    """Measured on the validation photos, which also set the calibration and the thresholds."""
    recipe: dict[str, float]
    """The settings of the training run."""


@dataclass(frozen=True)
class Bundle:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: Path | None = None) -> Self:
        """Open the folder, or the bundle that ships with Lentigo, and check that it is whole."""
        path = path or DEFAULT_PATH
        if not (path / MANIFEST).is_file():
            raise LentigoError(f"{path} is not a model bundle: it has no {MANIFEST}")
        if (found := _read(path / MANIFEST, _Format).format) > FORMAT:
            raise LentigoError(
                f"{path} has bundle format {found}, and this Lentigo reads {FORMAT}: update Lentigo"
            )
        manifest = _read(path / MANIFEST, Manifest)
        for name, expected in manifest.files.items():
            if not (path / name).is_file() or _sha256(path / name) != expected:
                raise LentigoError(f"{path / name} is missing or damaged: copy the bundle again")
        if EXTRACTOR not in manifest.files or manifest != _stamped(manifest):
            raise LentigoError(f"{path / MANIFEST} was changed after the bundle was made")
        return cls(path, manifest)

    @classmethod
    def seal(
        cls,
        path: Path,
        *,
        feature_count: int,
        preprocessing: Preprocessing,
        priors: tuple[float, ...],
        thresholds: Thresholds,
        figures: Mapping[str, float],
        recipe: Mapping[str, float],
    ) -> Self:
        """Make a bundle of the files in a folder, by writing their manifest."""
        files = {file.name: _sha256(file) for file in path.iterdir() if file.name != MANIFEST}
        manifest = Manifest(
            format=FORMAT,
            version="",
            extractor="",
            feature_count=feature_count,
            files=files,
            preprocessing=preprocessing,
            classes=DIAGNOSES,
            priors=priors,
            thresholds=thresholds,
            figures=dict(figures),
            recipe=dict(recipe),
        )
        text = msgspec.json.format(msgspec.json.encode(_stamped(manifest), order="deterministic"))
        (path / MANIFEST).write_bytes(text + b"\n")
        return cls.open(path)

    @cached_property
    def fitted(self) -> Fitted:
        return _read(self.file(FITTED), Fitted)

    def file(self, name: str) -> Path:
        """A file whose hash has been checked."""
        if name not in self.manifest.files:
            raise LentigoError(f"The bundle {self.path} has no {name}")
        return self.path / name

    def arrays(self, name: str) -> dict[str, NDArray[Any]]:
        """The arrays of one part, "classifier" or "gate"."""
        return load_file(self.file(f"{name}.safetensors"))


def _stamped(manifest: Manifest) -> Manifest:
    """The manifest with both ids worked out from everything that bears on an answer."""
    extractor = _digest(manifest.files[EXTRACTOR], manifest.preprocessing)
    version = _digest(
        extractor, manifest.files, manifest.classes, manifest.priors, manifest.thresholds
    )
    return msgspec.structs.replace(manifest, extractor=extractor[:16], version=version[:12])


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="deterministic")).hexdigest()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise LentigoError(f"{path} is damaged: {error}") from error
