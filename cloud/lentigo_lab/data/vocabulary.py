"""The words in which people write diagnoses, splits, ages and sexes.

Each `parse_*` gives None for a cell that says "not known", and raises ValueError for any other
that it does not understand.
"""

import re
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from lentigo_lab.data.sample import Split
from lentigo_shared.diagnoses import CANCERS, DIAGNOSES, Diagnosis

T = TypeVar("T")


@lru_cache(maxsize=4096)
def words(text: str) -> str:
    """Lower case, without accents or punctuation. A question mark stays: it changes the meaning."""
    bare = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(re.findall(r"[^\W_]+|\?", bare))


def spellings(table: Mapping[T, str]) -> dict[str, T]:
    """From {meaning: "one name, another"} to {name without spaces: meaning}."""
    return {
        name.replace(" ", ""): meaning
        for meaning, names in table.items()
        for name in names.split(",")
    }


def run_together(text: str) -> str:
    return words(text).replace(" ", "")


# Whole names only, so that "not melanoma" and "melanoma?" are never taken for melanoma.
_DIAGNOSES = spellings(
    {
        Diagnosis.MEL: "mel, mm, melanoma, melanomas, lentigo maligna, lentigo maligna melanoma,"
        "melanocytic proliferations melanoma",
        Diagnosis.NV: "nv, nevus, nevi, mole, moles, melanocytic nevus, melanocytic nevi",
        Diagnosis.BCC: "bcc, basal cell carcinoma, basal cell carcinomas, basalioma",
        # HAM10000 has no class for squamous cell carcinoma; the ISIC Archive gives that name to
        # images that HAM10000 calls akiec.
        Diagnosis.AKIEC: "akiec, ak, iec, scc, actinic keratosis, solar keratosis,"
        "solar or actinic keratosis, intraepithelial carcinoma, intraepidermal carcinoma,"
        "actinic keratosis or intraepithelial carcinoma, bowen, bowens, bowen disease,"
        "actinic keratosis and intraepithelial carcinoma, bowens disease, squamous cell carcinoma",
        Diagnosis.BKL: "bkl, sk, lplk, keratosis, seborrheic keratosis, solar lentigo,"
        "solar lentigines, lichenoid keratosis, lichen planus keratosis",
        Diagnosis.DF: "df, dermatofibroma, dermatofibromas",
        Diagnosis.VASC: "vasc, vascular, angioma, hemangioma, angiokeratoma, pyogenic granuloma,"
        "soft tissue proliferations vascular",
    }
)
_QUALIFIER = re.compile(
    r"\b(nos|in situ|invasive|malignant|pigmented|nodular|superficial|spreading|acral|lentiginous"
    r"|compound|junctional|dermal|intradermal|dysplastic|atypical|blue|congenital|cherry|benign"
    r"|skin|lesions?|like)\b"
)
_RESPELLINGS = {"naev": "nev", "haem": "hem", "rrhoe": "rrhe", "keratoses": "keratosis"}
_UNKNOWN = frozenset(
    {"", "?", "na", "nan", "none", "null", "unk", "unknown", "unlabelled", "unlabeled", "pending"}
)
_SPLITS: dict[str, Split] = spellings(
    {"train": "train, training", "val": "val, valid, validation, dev", "test": "test, testing"}
)
_SEXES = spellings({"female": "female, f, woman, w", "male": "male, m, man", "other": "other, x"})


def is_unknown(text: str) -> bool:
    return run_together(text) in _UNKNOWN


@lru_cache(maxsize=4096)
def diagnosis_named(text: str) -> Diagnosis | None:
    """For a code, a clinical name, or both as in "Melanoma (MEL)"."""
    parts = {_diagnosis(part) for part in re.split(r"[()/:]| [-–] ", text) if words(part)}
    return _diagnosis(text) or (parts.pop() if len(parts) == 1 else None)


def _diagnosis(text: str) -> Diagnosis | None:
    name = words(text)
    for variant, usual in _RESPELLINGS.items():
        name = name.replace(variant, usual)
    diagnosis = _DIAGNOSES.get(_QUALIFIER.sub("", name).replace(" ", ""))
    contradicted = "malignant" in name and diagnosis not in CANCERS
    return None if contradicted else diagnosis


@lru_cache(maxsize=4096)
def number_in(text: str) -> float | None:
    """With a decimal point or comma. Ages and scores have no thousands to confuse it with."""
    try:
        return float(unicodedata.normalize("NFKC", text).replace(",", "."))
    except ValueError:
        return None


def split_named(text: str) -> Split | None:
    return _SPLITS.get(run_together(text))


def parse_split(text: str) -> Split | None:
    if not (split := split_named(text)) and not is_unknown(text):
        raise ValueError(f"{text!r} is not a split: write train, val or test")
    return split


def parse_sex(text: str) -> str | None:
    if not (sex := _SEXES.get(run_together(text))) and not is_unknown(text):
        raise ValueError(f"{text!r} is not a sex: write female, male or other")
    return sex


def parse_age(text: str) -> int | None:
    """Whole years. 0 is unknown: in HAM10000 it cannot be told from a blank."""
    if is_unknown(text):
        return None
    years = number_in(re.sub(r"(?i)(\+|y|yo|yrs?|years?)\.?$", "", text))
    if years is None or not 0 <= years <= 120:
        raise ValueError(f"{text!r} is not an age in years")
    return int(years) if years else None


def parse_site(text: str) -> str | None:
    return (
        None
        if is_unknown(text)
        else " ".join(text.casefold().replace("_", " ").split()).rstrip(".")
    )


def unknown_label(text: str) -> str:
    return f"{text!r} is not a known diagnosis: write {', '.join(DIAGNOSES)} or a clinical name"
