"""Where the notes of an MEI document lie in time, in quarter notes."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.core.limits import MAX_BARS

_LONG_VALUES = {"breve": 8, "long": 16, "maxima": 32}


class Written(NamedTuple):
    """A measure. `step` is the unit of its time stamps.

    `notes` has each note that takes time, after the number of its staff and its offset.
    """

    element: Element
    step: Fraction
    notes: list[tuple[str, Fraction, Element]]
    notes_end: Fraction


def measures_of(mei: Element) -> Iterator[Written]:
    step = Fraction(1)
    for element in mei.iter():
        if element.tag == "measure":
            yield _written(element, step)
        elif element.tag in ("meterSig", "scoreDef", "staffDef") and (unit := _metre_unit(element)):
            step = Fraction(4, unit)


def write_out_rests(mei: Element) -> None:
    """Turn each rest of several bars into single bars, since any of them may have a label."""
    for parent in [*mei.iter("section"), *mei.iter("ending")]:
        parent[:] = [each for child in parent for each in _rests_written_out(child)]


def _written(measure: Element, step: Fraction) -> Written:
    notes, end = [], Fraction(0)
    for staff in measure.iter("staff"):
        for layer in staff.iter("layer"):
            offset = Fraction(0)
            for event, length in _events(layer):
                home = event.get("staff", staff.get("n", ""))
                found = [(note.get("staff", home), offset, note) for note in event.iter("note")]
                notes += found
                offset += length
                end = max(end, offset) if found else end
    return Written(measure, step, notes, end)


def _events(parent: Element) -> Iterator[tuple[Element, Fraction]]:
    for child in parent[:1] if parent.tag in ("app", "choice") else parent:
        if child.get("grace") or child.tag == "graceGrp":
            continue
        if child.tag in ("note", "chord", "rest", "space"):
            valued = next((each for each in child.iter() if each.get("dur")), child)
            yield child, _value(valued.get("dur", "4"), valued.get("dots", "0"), *_ratio(child))
        elif child.tag in ("tuplet", "fTrem"):
            # Each of a tremolo's two notes is written with the length of both.
            scale = Fraction(*_ratio(child)) if child.tag == "tuplet" else Fraction(1, 2)
            yield from ((event, scale * length) for event, length in _events(child))
        else:
            yield from _events(child)


def _ratio(element: Element) -> tuple[int, int]:
    return int(element.get("numbase", 1)), int(element.get("num", 1)) or 1


@cache
def _value(name: str, dots: str, time: int, count: int) -> Fraction:
    plain = Fraction(4, int(name)) if name.isdigit() else Fraction(_LONG_VALUES.get(name, 1))
    return plain * (2 - Fraction(1, 2 ** int(dots))) * time / count


def _rests_written_out(measure: Element) -> list[Element]:
    rests = measure.findall("staff/layer/multiRest")
    if not rests:
        return [measure]
    count = min(int(rests[0].get("num", 1)), MAX_BARS)
    for rest in rests:
        rest.clear()
        rest.tag = "mRest"
    bars = [measure, *(Element("measure") for _ in range(count - 1))]
    for bar in bars[1:]:
        for staff in measure.iterfind("staff"):
            SubElement(SubElement(SubElement(bar, "staff", n=staff.get("n", "")), "layer"), "mRest")
    if barline := measure.attrib.pop("right", None):
        bars[-1].set("right", barline)
    return bars


def _metre_unit(element: Element) -> int:
    prefix = "" if element.tag == "meterSig" else "meter."
    by_sign = {"common": 4, "cut": 2}.get(element.get(f"{prefix}sym", ""), 0)
    return int(element.get(f"{prefix}unit", by_sign))
