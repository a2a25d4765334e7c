"""The numbers, endings and repeat signs of a part's measures."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.timing import TimedMeasure, quarters
from music21_rnbert.adapters.streams.bars import Heading


def headings_of(measures: Sequence[TimedMeasure], endings: Mapping[int, int]) -> Iterator[Heading]:
    """As music21 has them, so that a bar has one name in a file and in its stream."""
    number, follows_short = 0, False
    for index, measure in enumerate(measures):
        given, suffix = (
            int(re.sub(r"\D", "", measure.number) or 0),
            re.sub(r"\d", "", measure.number),
        )
        if suffix != "X" or given == number + 1:  # an uncounted measure is X1, X2 and so on
            number = given
        missing = max(measure.bar_length - measure.length, 0)
        is_upbeat = missing and (follows_short or not index)
        if missing and index:
            follows_short = not follows_short
        barlines = measure.element.findall("barline")
        yield Heading(
            number,
            suffix,
            quarters(missing) if is_upbeat else Fraction(0),
            endings.get(index),
            starts_repeat=any(_repeats(each, "left", "forward") for each in barlines),
            ends_repeat=any(_repeats(each, "right", "backward") for each in barlines),
        )


def _repeats(barline: Element, side: str, direction: str) -> bool:
    has_sign = barline.find(f"repeat[@direction='{direction}']") is not None
    return has_sign and barline.get("location", "right") == side


def endings_of(measures: Sequence[TimedMeasure]) -> dict[int, int]:
    """The volta number of each measure that has one, by the measure's index."""
    endings: dict[int, int] = {}
    first, number = None, 1
    for index, measure in enumerate(measures):
        for barline in measure.element.findall("barline"):
            for sign in barline.findall("ending"):
                if sign.get("type") == "start":
                    first, number = index, _number_of(sign)
                    endings[index] = number
                elif first is not None:
                    endings |= dict.fromkeys(range(first, index + 1), number)
                    first = None
                else:
                    endings.setdefault(index, 1)
    return endings


def _number_of(ending: Element) -> int:
    printed = re.fullmatch(r"(\d{1,4})\.?", ending.text or "")
    numbers = printed.groups() if printed else re.findall(r"\d+", ending.get("number", ""))
    return min(map(int, numbers), default=1) or 1
