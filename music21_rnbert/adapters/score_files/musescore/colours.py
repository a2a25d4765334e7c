"""Colour the notes of a MuseScore file, and change nothing else."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.musescore.archive import KIND, open_file
from music21_rnbert.adapters.score_files.musescore.sounding import Instruments
from music21_rnbert.adapters.score_files.musescore.walk import WalkedStaves, walk
from music21_rnbert.adapters.score_files.musicxml.source_text import SourceText
from music21_rnbert.adapters.score_files.note_colours import IsMarked, Recolouring

_OPAQUE = 255
_LINKS = ("eid", "linkedMain", "linked", "linkedTo")  # MuseScore reads these first


def with_colours(score: Path | bytes, change: Recolouring) -> bytes:
    with reporting_damage(KIND):
        file = open_file(score)
        source = SourceText(file.content, file.root)
        marked = set(_marked(walk(file.score), change.is_marked))
        # Parts too, since MuseScore gives them the colours of the score.
        for note in file.root.iter("Note"):
            element = note.find("color")
            present = "" if element is None else _as_text(element)
            colour = change.colour(present, marked=note in marked)
            if colour == present:
                continue
            if element is None:
                listed = "".join(f' {name}="{value}"' for name, value in _channels(colour).items())
                first = next((each for each in note if each.tag not in _LINKS), None)
                source.insert(f"<color{listed}/>", note, first)
            elif colour:
                source.set_attributes(element, _channels(colour))
            else:
                source.remove(element)
        return file.packed(source.content()) if file.archive else source.content()


def _marked(walked: WalkedStaves, is_marked: IsMarked) -> Iterator[Element]:
    for staff in walked.staves:
        if staff.settings.find("StaffType[@group='percussion']") is not None:
            continue
        instruments = Instruments([staff])
        for index, measure in enumerate(staff.measures):
            for chord, time, length, _ in measure.events():
                if length and not instruments.are_drums((index, time)):
                    for note in chord.iterfind("Note"):
                        if is_marked(index, time, length, int(note.findtext("pitch", "0")) % 12):
                            yield note


def _as_text(colour: Element) -> str:
    alpha, *rest = (int(colour.get(name, _OPAQUE * (name == "a"))) for name in "argb")
    return "#" + bytes(rest if alpha == _OPAQUE else [alpha, *rest]).hex().upper()


def _channels(colour: str) -> dict[str, str]:
    *alpha, red, green, blue = bytes.fromhex(colour[1:])
    return dict(zip("rgba", map(str, (red, green, blue, *(alpha or [_OPAQUE]))), strict=True))
