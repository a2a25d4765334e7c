"""How labels are typed for Campania, MuseScore's numeral font."""

import re


def to_font(text: str) -> str:
    """The font has no `ø`, and would set `no3` as `n°3` and the key `bb:` as `♭b:`."""
    text = re.sub(r"(?<=[IViv])ø", "0", text).replace("[no", "[n\\o")
    return re.sub(r"(?<!\S)(?=bb+:)", r"\\", text)


def from_font(typed: str) -> str:
    """A backslash only stops the font from changing the next letter, and `h` is a natural."""
    text = re.sub(r"(?<=[IViv])0", "ø", typed)
    text = re.sub(r"(?<![A-Za-z\\])h(?=[IViv\d])|(?<=[IViv])h(?=\d)", "♮", text)
    return re.sub(r"\\(?=[bho#\d=^+-])", "", text)
