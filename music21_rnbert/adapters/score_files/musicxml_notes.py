"""A quicker import of MusicXML, for when only the notes, bars and tempo are wanted.

The stream gives the same `Notes` as music21's own, but is not fit to be shown or written.
"""

from collections.abc import Container
from xml.etree.ElementTree import Element, SubElement

from music21 import spanner, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter, PartParser

_ON_THE_PAGE = frozenset({"stem", "beam", "lyric"})
_POSITIONS = ("default-x", "default-y", "relative-x", "relative-y")


def strip_markings(measure: Element) -> None:
    """Take out all that does not change which pitches sound when."""
    has_gaps = measure.find("forward") is not None
    kept = []
    for element in measure:
        if element.tag == "note":
            _strip_note(element)
        elif element.tag == "print":
            continue
        elif element.tag == "direction" and not _sets_tempo(element):
            # A marking after the last note lengthens its measure.
            if not _has_own_time(element) or not (has_gaps or element.find("offset") is not None):
                continue
            element[:] = [each for each in element if each.tag in ("offset", "staff")]
            SubElement(SubElement(element, "direction-type"), "words")
        kept.append(element)
    measure[:] = kept


def _strip_note(note: Element) -> None:
    for name in _POSITIONS:
        note.attrib.pop(name, None)
    note[:] = [each for each in note if each.tag not in _ON_THE_PAGE]
    for signs in note.findall("notations"):
        signs[:] = [each for each in signs if each.tag == "tuplet" or each.findall("tremolo")]
        if not len(signs):
            note.remove(signs)


def _sets_tempo(direction: Element) -> bool:
    return bool(direction.findall("sound[@tempo]") or direction.findall("*/metronome"))


def _has_own_time(direction: Element) -> bool:
    """music21 hangs lines, such as hairpins, on the notes instead."""
    timed = ("words", "dynamics", "rehearsal", "coda", "segno")
    return any(each.tag in timed for each in direction.iter())


class NotesImporter(MusicXMLImporter):
    def xmlPartToPart(self, mxPart: Element, mxScorePart: Element) -> stream.Part | None:
        parser = _PartParser(mxPart, mxScorePart=mxScorePart, parent=self)
        parser.parse()
        return parser.stream if parser.appendToScoreAfterParse else None

    def partGroups(self) -> None:
        """Braces are only for the eye."""


class _PartParser(PartParser):
    def xmlMeasureToMeasure(self, mxMeasure: Element) -> stream.Measure:
        # To keep a part sorted, music21 would look at every earlier measure for each new one.
        self.stream.isSorted = False
        return super().xmlMeasureToMeasure(mxMeasure)

    def separateOutPartStaves(self) -> list[stream.PartStaff]:
        """music21 copies what the staves have in common, which takes as long as all the rest."""
        sources = list(self.stream.getElementsByClass(stream.Measure))
        staves = [self._staff(number, sources) for number in self._getUniqueStaffKeys()]
        for staff in staves:
            self.parent.stream.coreInsert(0, staff)
        self.appendToScoreAfterParse = False
        return staves

    def _staff(self, number: int, sources: list[stream.Measure]) -> stream.PartStaff:
        measures = {}
        for source, on_staves in zip(sources, self.staffReferenceList, strict=True):
            measure = measures[id(source)] = stream.Measure()
            measure.mergeAttributes(source)
            _share(source, measure, set(map(id, self._getStaffExclude(on_staves, number))))
            measure.coreElementsChanged()

        staff = stream.PartStaff()
        staff.atSoundingPitch = self.atSoundingPitch
        for element in self.stream.elements:
            offset = self.stream.elementOffset(element)
            staff.coreInsert(offset, measures.get(id(element), element), ignoreSort=True)
            if isinstance(element, spanner.RepeatBracket):
                for each in element.getSpannedElements():
                    if id(each) in measures:
                        element.replaceSpannedElement(each, measures[id(each)])
        staff.coreElementsChanged()
        return staff


def _share(source: stream.Stream, measure: stream.Measure, left_out: Container[int]) -> None:
    """Put the very elements of a measure, and of its voices, into another."""
    for element in source._elements:  # `elements` would sort them first
        if isinstance(element, stream.Voice):
            _share(element, measure, left_out)
        elif id(element) not in left_out:
            offset = source.elementOffset(element)
            measure.coreInsert(offset, element, ignoreSort=True, setActiveSite=False)
    for element in source._endElements:
        measure.coreStoreAtEnd(element)
