"""Notes that are printed but not played, or not played at the pitch that is printed."""

from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.musicxml.shorthand import passages
from music21_rnbert.adapters.score_files.musicxml.timing import TimedMeasure, number_of, staff_of

_SILENT_STAVES = ("ossia", "cue")


def is_muted(note: Element) -> bool:
    loudness = note.get("dynamics")
    return loudness is not None and not loudness.strip("0. ")


def is_silent(note: Element) -> bool:
    """Muted, and hidden or small as well. A muted note of full size is still part of the music."""
    return is_muted(note) and (
        note.get("print-object") == "no" or note.find("type[@size='cue']") is not None
    )


def _silence(note: Element, measure: TimedMeasure) -> None:
    """Make `is_silent` true, since music21 keeps these marks and drops <cue>."""
    if note.find("pitch") is not None:
        value = note.find("type")
        (SubElement(note, "type") if value is None else value).set("size", "cue")
        note.set("dynamics", "0")
        measure.is_changed = True


def silence_cues(measures: list[TimedMeasure], *, means_small: bool) -> None:
    """With `means_small`, the program that wrote the file calls every small note a cue."""
    for measure in measures:
        is_cue = False
        for note in measure.element.iterfind("note"):
            is_cue = note.find("cue") is not None or (is_cue and note.find("chord") is not None)
            if is_cue and not means_small:
                _silence(note, measure)
            elif is_cue and note.find("pitch") is not None and note.find("grace") is None:
                measure.remarks.append(
                    "small notes are analysed, since MuseScore before version 4 does not say "
                    "whether they are cues; delete them if they are"
                )


def silence_ossias(measures: list[TimedMeasure]) -> None:
    kinds: dict[str, str] = {}
    for measure in measures:
        for _, details in measure.settings("staff-details[staff-type]"):
            kinds[details.get("number", "1")] = details.findtext("staff-type", "").strip()
        for _, _, note in measure.notes():
            if kinds.get(staff_of(note)) in _SILENT_STAVES:
                _silence(note, measure)


def mark_slashes(measures: list[TimedMeasure]) -> None:
    """The notes under slash notation only hold its place."""
    for passage in passages(measures, "slash"):
        measure = measures[passage.index_of_measure]
        for _, _, note in passage.notes(measure):
            head = note.find("notehead")
            (SubElement(note, "notehead") if head is None else head).text = "slash"
            measure.is_changed = True


def remark_on_pitches(part: Element, measures: list[TimedMeasure], tags: set[str]) -> None:
    """Say where the pitches that are analysed may not be heard. `tags` are those in the part."""
    for tag, is_doubtful, remark in _DOUBTS:
        elements = set(filter(is_doubtful, part.iter(tag) if tag in tags else ()))
        for measure in measures if elements else ():
            if not elements.isdisjoint(measure.element.iter(tag)):
                measure.remarks.append(remark)


def _is_microtone(alter: Element) -> bool:
    return "." in (alter.text or "") and bool(number_of(alter.text) % 1)


def _is_printed_but_muted(note: Element) -> bool:
    if not is_muted(note) or is_silent(note):
        return False
    return note.find("pitch") is not None and note.find("grace") is None


def _is_stopped(harmonic: Element) -> bool:
    return any(each.tag in ("artificial", "touching-pitch") for each in harmonic)


_DOUBTS: list[tuple[str, Callable[[Element], bool], str]] = [
    ("notehead", lambda head: head.text == "slash", "slashes have no pitch, and are read as rests"),
    ("alter", _is_microtone, "microtones are read as the nearest semitone"),
    ("harmonic", _is_stopped, "artificial harmonics are read as they are fingered"),
    ("scordatura", lambda _: True, "scordatura is not applied; notes are read as they are written"),
    ("note", _is_printed_but_muted, "notes that are printed but muted are analysed"),
]
