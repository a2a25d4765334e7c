"""Colour the notes of a MusicXML file, and change nothing else."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.musicxml.files import partwise, repacked, tree_of, xml_of
from music21_rnbert.adapters.score_files.musicxml.grid import GridPart, staves_from_below
from music21_rnbert.adapters.score_files.musicxml.silent_notes import is_silent
from music21_rnbert.adapters.score_files.musicxml.source_text import SourceText
from music21_rnbert.adapters.score_files.musicxml.timing import number_of, quarters, staff_of
from music21_rnbert.adapters.score_files.musicxml.transposing import SEMITONES
from music21_rnbert.adapters.score_files.note_colours import IsMarked, Recolouring


def with_colours(score: Path | bytes, change: Recolouring) -> bytes:
    with reporting_damage("MusicXML"):
        content = xml_of(score)
        root = tree_of(content)
        text = SourceText(content, root)
        parts = dict.fromkeys(staff.part for staff in staves_from_below(partwise(root)))
        marked = {note for part in parts for note in _marked(part, change.is_marked)}
        for note in root.iter("note"):
            for element in (note, *note.iterfind("notehead[@color]")):
                present = element.get("color", "")
                if (colour := change.colour(present, marked=note in marked)) != present:
                    text.set_attributes(element, {"color": colour})
        return repacked(text.content(), score, None)


def _marked(part: GridPart, is_marked: IsMarked) -> Iterator[Element]:
    shifts: dict[str, float] = {}
    for index, measure in enumerate(part.measures):
        for onset, length, child in measure.children if measure else ():
            for transpose in child.iterfind("transpose") if child.tag == "attributes" else ():
                staves = [transpose.attrib["number"]] if transpose.get("number") else part.staves
                shifts |= dict.fromkeys(staves, float(number_of(transpose.findtext("chromatic"))))
            pitch = child.find("pitch")
            if pitch is None or not length or is_silent(child):
                continue
            step = SEMITONES[pitch.findtext("step", "").strip().upper()]
            tone = step + number_of(pitch.findtext("alter")) + shifts.get(staff_of(child), 0)
            if is_marked(index, quarters(onset), quarters(length), round(tone) % 12):
                yield child
