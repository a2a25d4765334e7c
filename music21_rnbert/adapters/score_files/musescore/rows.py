"""How the rows of labels are told apart."""

from xml.etree.ElementTree import Element

from music21_rnbert.core.errors import OptionError

MOST_ROWS = 99
# The row is in the stacking order, which shows nowhere and survives dragging and colouring.
_STACKING_ORDER = 7700
_FIRST_ROW_SPACES, _SPACES_PER_ROW = 3.5, 3.5
_COLOURS = ((0, 82, 165), (0, 115, 62), (142, 68, 0), (112, 48, 160), (0, 110, 120))


def look_of(row: str) -> list[Element]:
    """The children of <Harmony> that put it in this row. Row 1 looks like any numeral."""
    if not (row.isdecimal() and 1 <= (number := int(row)) <= MOST_ROWS):
        raise OptionError(f"a score has no row {row!r} for labels; expected 1 to {MOST_ROWS}")
    order = Element("z")
    order.text = str(_STACKING_ORDER + number)
    if number == 1:
        return [order]
    red, green, blue = map(str, _COLOURS[(number - 2) % len(_COLOURS)])
    return [
        order,
        Element("offset", x="0", y=f"{_FIRST_ROW_SPACES + _SPACES_PER_ROW * (number - 1):g}"),
        Element("color", r=red, g=green, b=blue, a="255"),
    ]


def row_of(harmony: Element) -> str | None:
    """Of a label that we wrote, or a copy of one."""
    number = int(harmony.findtext("z", "0")) - _STACKING_ORDER
    return str(number) if 1 <= number <= MOST_ROWS else None
