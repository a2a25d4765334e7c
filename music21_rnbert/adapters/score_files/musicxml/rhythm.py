"""Ways of writing time that music21 gets wrong, put in ways that it gets right."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    Timed,
    TimedMeasure,
    quarters,
    ticks_of,
)


def mend_rhythm(measure: TimedMeasure) -> None:
    _mend_notes(measure)
    if measure.element.find("forward") is not None:
        _fill_to_the_end(measure)
    _keep_markings_inside(measure)


def mend_bar_rests(measures: Sequence[TimedMeasure]) -> None:
    """A whole-bar rest fills its bar whatever its <duration>, unless other parts agree with that.

    `measures` are those of all the parts at one time. music21 always fills the bar, even an upbeat.
    """
    odd = [each for each in measures if each.end != each.bar_length and _is_bar_rest(each)]
    played = {each.end for each in measures if each not in odd} if odd else ()
    for measure in odd:
        if measure.end not in played:
            measure.end = measure.bar_length
            continue
        for _, _, note in measure.notes():  # in two halves, which music21 leaves alone
            note.tag, note.attrib = "forward", {}
            note[:] = note.findall("duration")
        halves = [(n * measure.end / Fraction(2), measure.end / Fraction(2)) for n in (0, 1)]
        measure.add_notes((*half, _hidden_rest()) for half in halves)


def _is_bar_rest(measure: TimedMeasure) -> bool:
    notes = measure.notes()
    return bool(notes) and all(
        not onset
        and (rest := note.find("rest")) is not None
        and note.findtext("type", "whole") in ("whole", "breve")
        and note.find("dot") is None
        and (rest.get("measure") == "yes" or quarters(length) in (4, 8))
        for onset, length, note in notes
    )


def _hidden_rest() -> Element:
    rest = Element("note", {"print-object": "no"})
    SubElement(rest, "rest")
    return rest


def _mend_notes(measure: TimedMeasure) -> None:
    """music21 ends a chord at any other element, and gives all its notes one length."""
    strays: list[Timed] = []
    head_length: Ticks | None = None
    for onset, length, child in measure.children:
        if child.tag != "note":
            head_length = None
            continue
        if child.find("pitch") is None:
            _rest_if_blank(child, measure)
        elif not length and child.find("grace") is None:
            measure.remarks.append("a note has no <duration>, and is left out")
        if child.find("chord") is None:
            head_length = length
        elif length and length != head_length and onset + length <= measure.end:
            strays.append((onset, length, child))
    if strays:
        moved = {note for _, _, note in strays}
        measure.element[:] = [each for each in measure.element if each not in moved]
        for note in moved:
            note[:] = [each for each in note if each.tag != "chord"]
        measure.add_notes(strays)


def _rest_if_blank(note: Element, measure: TimedMeasure) -> None:
    if note.find("rest") is None and note.find("unpitched") is None:
        note.insert(0, Element("rest"))  # music21 would make it middle C
        measure.remarks.append("a note has no <pitch>, and is read as a rest")
        measure.is_changed = True


def _fill_to_the_end(measure: TimedMeasure) -> None:
    """A <forward> after the last note takes time too."""
    reached = max((onset + length for onset, length, _ in measure.notes()), default=0)
    end = min(measure.end, measure.bar_length)
    if reached < end and (reached or end < measure.bar_length):
        measure.add_notes([(reached, end - reached, _hidden_rest())])


def _keep_markings_inside(measure: TimedMeasure) -> None:
    """music21 lengthens a measure to reach a marking that is set beyond its end."""
    for onset, _, child in measure.children:
        if child.tag != "note" and (offset := child.find("offset")) is not None:
            room = (measure.end or measure.bar_length) - onset
            if ticks_of(offset.text, measure.divisions) > room:
                offset.text = measure.duration(room)
                measure.is_changed = True
