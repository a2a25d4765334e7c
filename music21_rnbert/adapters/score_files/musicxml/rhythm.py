"""Ways of writing time that music21 gets wrong, put in ways that it gets right."""

from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    Timed,
    TimedMeasure,
    ticks_of,
)


def mend_rhythm(measure: TimedMeasure) -> None:
    _mend_notes(measure)
    if measure.element.find("forward") is not None:
        _fill_to_the_end(measure)
    _keep_markings_inside(measure)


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
        rest = Element("note", {"print-object": "no"})
        SubElement(rest, "rest")
        measure.add_notes([(reached, end - reached, rest)])


def _keep_markings_inside(measure: TimedMeasure) -> None:
    """music21 lengthens a measure to reach a marking that is set beyond its end."""
    for onset, _, child in measure.children:
        if child.tag != "note" and (offset := child.find("offset")) is not None:
            room = (measure.end or measure.bar_length) - onset
            if ticks_of(offset.text, measure.divisions) > room:
                offset.text = measure.duration(room)
                measure.is_changed = True
