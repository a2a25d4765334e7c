"""The MusicXML measures of one part."""

from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore import signs
from music21_rnbert.adapters.score_files.musescore.sounding import (
    Instruments,
)
from music21_rnbert.adapters.score_files.musescore.staves import StaffWriter, Translation
from music21_rnbert.adapters.score_files.musescore.walk import (
    WalkedStaff,
)


class PartWriter:
    """Measures are asked for in order, since clefs and keys carry on."""

    def __init__(self, staves: list[WalkedStaff], shared: Translation) -> None:
        self._shared = shared
        instruments = Instruments(staves)
        self._staves = [
            StaffWriter(staff, place, len(staves), instruments, shared)
            for place, staff in enumerate(staves, 1)
        ]

    def contents(self, index: int) -> list[Element]:
        shared, measure = self._shared, self._shared.measures[index]
        opening = Element("attributes")
        if measure.opens_piece:
            add(opening, "divisions", str(shared.divisions))
        found = [staff.open_measure(index) for staff in self._staves]
        opening.extend(each for own in found for each in own if each.tag == "key")
        if measure.opens_piece or measure.metre != shared.measures[index - 1].metre:
            opening.append(signs.time(*measure.metre))
        if measure.opens_piece and len(self._staves) > 1:
            add(opening, "staves", str(len(self._staves)))
        opening.extend(each for own in found for each in own if each.tag == "clef")

        contents = shared.barlines.left(index) + ([opening] if len(opening) else [])
        ticks = 0
        for staff in self._staves:
            for voice, end in staff.voices(index):
                contents += [signs.move("backup", ticks), *voice] if ticks else voice
                ticks = end
        if gap := shared.ticks(measure.length) - ticks:
            contents.append(signs.move("forward", gap))
        return contents + shared.barlines.right(index)
