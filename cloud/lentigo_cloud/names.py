"""The names that people give to users, tokens, clinics and devices."""

import re

from lentigo_shared.errors import LentigoError


def clean_name(typed: str) -> str:
    name = " ".join(typed.split())
    # Persian and Indic names need the two joiners, which do not count as printable.
    if not 0 < len(name) <= 100 or not re.sub("[\u200c\u200d]", "", name).isprintable():
        raise LentigoError("A name has 1 to 100 printable characters.")
    return name


def same_name(one: str, other: str) -> bool:
    """Letter case and the number of spaces do not count."""
    return one.casefold().split() == other.casefold().split()
