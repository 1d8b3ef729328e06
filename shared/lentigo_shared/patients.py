"""A patient id is the clinic's own: letter case and outer spaces do not count, leading zeros do."""

import unicodedata

from lentigo_shared.errors import LentigoError

MAX_LENGTH = 64


def clean_patient_id(typed: str) -> str:
    """The id as it is shown. Errors never repeat it, because they can reach a log."""
    identifier = unicodedata.normalize("NFC", typed.strip())
    if not any(character.isalnum() for character in identifier):
        raise LentigoError("A patient id needs at least one letter or digit.")
    if len(identifier) > MAX_LENGTH:
        raise LentigoError(f"A patient id has at most {MAX_LENGTH} characters.")
    if not identifier.isprintable():
        raise LentigoError("A patient id cannot hold line breaks or invisible characters.")
    return identifier


def patient_key(typed: str) -> str:
    """What two spellings of one id have in common."""
    return unicodedata.normalize("NFC", typed.strip().casefold())
