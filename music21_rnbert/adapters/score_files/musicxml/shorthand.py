"""Write out the signs that stand for notes or rests, which music21 reads as silence."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    Timed,
    TimedMeasure,
    quarters_of_type,
    staff_of,
)
from music21_rnbert.core.limits import MAX_BARS, MAX_NOTES
from music21_rnbert.core.notes import TICKS_PER_QUARTER


class Passage(NamedTuple):
    """The stretch of a measure that is under a sign, on one staff or, with "", on all."""

    index_of_measure: int
    start: Ticks
    stop: Ticks
    staff: str
    sign: Element

    def notes(self, measure: TimedMeasure) -> list[Timed]:
        spared = {(each.text or "").strip() for each in self.sign.iterfind("except-voice")}
        return [
            (onset, length, note)
            for onset, length, note in measure.notes(self.staff)
            if self.start <= onset < self.stop and note.findtext("voice", "1") not in spared
        ]


def passages(measures: list[TimedMeasure], tag: str) -> Iterator[Passage]:
    """Where a <measure-style> of this kind is in force."""
    active: dict[str, tuple[Ticks, Element]] = {}
    for index, measure in enumerate(measures):
        for onset, style in measure.settings("measure-style"):
            if (sign := style.find(tag)) is None:
                continue
            staff = style.get("number", "")
            for ended in [each for each in active if staff in ("", each) or not each]:
                start, earlier = active.pop(ended)
                if start < onset:
                    yield Passage(index, start, onset, ended, earlier)
            if sign.get("type") == "start":
                active[staff] = onset, sign
        for staff, (start, sign) in active.items():
            yield Passage(index, start, measure.end or measure.bar_length, staff, sign)
        active = {staff: (0, sign) for staff, (_, sign) in active.items()}


def write_out_repeats(measures: list[TimedMeasure], count: int) -> int:
    """Fill what is empty under repeat-bar and repeat-beat signs, and add its notes to `count`."""
    signed = [*passages(measures, "beat-repeat"), *passages(measures, "measure-repeat")]
    for passage in sorted(signed, key=lambda each: (each.index_of_measure, each.start)):
        measure = measures[passage.index_of_measure]
        copied = _repeated_beats if passage.sign.tag == "beat-repeat" else _repeated_bar
        staves = {staff_of(note) for _, _, note in measure.notes()}
        for staff in [passage.staff] if passage.staff or len(staves) < 2 else sorted(staves):
            on_staff = passage._replace(staff=staff)
            blanks = [note for _, _, note in on_staff.notes(measure)]
            if not any(map(_has_pitch, blanks)):
                count += _fill(measure, blanks, copied(measures, on_staff))
                MAX_NOTES.check(count)
    return count


def _has_pitch(note: Element) -> bool:
    return note.find("rest") is None and note.findtext("notehead") != "slash"


def _repeated_bar(measures: list[TimedMeasure], passage: Passage) -> list[Timed]:
    index = passage.index_of_measure - max(int((passage.sign.text or "").strip() or 1), 1)
    return measures[index].notes(passage.staff) if index >= 0 else []


def _repeated_beats(measures: list[TimedMeasure], passage: Passage) -> list[Timed]:
    index, sign = passage.index_of_measure, passage.sign
    quarters = quarters_of_type(sign.findtext("slash-type"), len(sign.findall("slash-dot")))
    beat = (quarters or measures[index].metre.beat_length) * TICKS_PER_QUARTER
    model = measures[index if passage.start or not index else index - 1]
    until = passage.start or (model.end if index else 0)
    notes = passage._replace(start=until - beat, stop=until).notes(model)
    times = -((passage.start - passage.stop) // beat)
    MAX_NOTES.check(times * len(notes))
    return [
        (start, min(length, passage.stop - start), note)
        for time in range(1, times + 1 if notes else 0)
        for onset, length, note in notes
        if (start := onset - until + passage.start + time * beat) < passage.stop
    ]


def _fill(measure: TimedMeasure, blanks: list[Element], notes: list[Timed]) -> int:
    if not notes:
        measure.remarks.append(
            "a repeat sign has nothing before it to repeat, and is read as a rest"
        )
        return 0
    if len(blanks) == len(measure.notes()):
        moves = ("note", "backup", "forward")
        measure.element[:] = [each for each in measure.element if each.tag not in moves]
    for note in blanks:
        note[:] = [each for each in note if each.tag == "duration" and note.find("chord") is None]
        note.tag, note.attrib = "forward", {}
    measure.changed()
    measure.add_notes((onset, length, deepcopy(note)) for onset, length, note in notes)
    return len(notes)


def skipped_numbers(part: Element) -> dict[Element, range]:
    """For the first measure of a multi-bar rest, the bars after it that the file leaves out."""
    skipped, count = {}, 0
    for measure, after in pairwise(part.findall("measure")):
        text = measure.findtext("attributes/measure-style/multiple-rest", "").strip()
        numbers = text, measure.get("number", ""), after.get("number", "")
        if all(map(str.isdecimal, numbers)):
            bars, first, following = map(int, numbers)
            if following == first + bars > first + 1:
                MAX_BARS.check(count := count + bars)
                skipped[measure] = range(first + 1, following)
    return skipped


def write_out_long_rests(part: Element) -> int:
    """Add the measures of a multi-bar rest where the file skips them, and count them."""
    skipped = skipped_numbers(part)
    children, part[:] = list(part), []
    for child in children:
        part.append(child)
        if child in skipped:  # its one rest may last for all the bars
            child[:] = [each for each in child if each.tag not in ("note", "backup", "forward")]
        for number in skipped.get(child, ()):
            SubElement(part, "measure", number=str(number))
    return sum(map(len, skipped.values()))
