"""Keep users' text from being run as a formula when a table is opened in a spreadsheet."""

import re

# Apostrophes before the sign are guarded too, so that the guard can always be taken off again.
_FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r\n])")


def as_text_cell(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def from_text_cell(cell: str) -> str:
    """The text that `as_text_cell` was given."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
