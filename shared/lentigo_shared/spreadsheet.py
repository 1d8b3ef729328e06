"""Text that stays text when a spreadsheet opens the CSV file."""

import re

# A spreadsheet set to semicolons or tabs starts a new cell at each, whatever the file meant.
_FORMULA_START = re.compile(r"(?:^|(?<=[;\t]))(?=[\s\"]*[=+\-@＝＋－＠])")


def safe_cell(text: str) -> str:
    """`text` with an apostrophe wherever a formula would start. Not for numbers: -1 is marked."""
    return _FORMULA_START.sub("'", text)
