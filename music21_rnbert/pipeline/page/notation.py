"""A score as MEI whose measures are those of its timeline, one for one."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from music21 import roman, stream
from music21.musicxml.m21ToXml import GeneralObjectExporter, ScoreExporter

from music21_rnbert.adapters.score_files import musicxml
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.insert import find_inserted, remove
from music21_rnbert.annotate.tones import unmark_non_chord_tones
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.pipeline.annotate import MUSICXML_SUFFIXES
from music21_rnbert.pipeline.page.engraver import to_mei, without_namespaces

_LONG_VALUES = {"breve": 8, "long": 16, "maxima": 32}


class Written(NamedTuple):
    """An MEI measure, and the quarter notes in one step of its time stamps."""

    element: Element
    step: Fraction


class Notation(NamedTuple):
    mei: Element
    measures: list[Written]


def notation_of(layout: Layout, path: Path | None) -> Notation:
    """Verovio reads the file itself where it can: that is truer and quicker than an export."""
    if path and (original := _original(path)):
        with suppress(ScoreError):
            return _matched(to_mei(*original), layout)
    return _matched(to_mei(_exported(layout), "musicxml"), layout)


def timed_notes(measure: Element) -> Iterator[tuple[str, Fraction, Element]]:
    """Each note that takes time, with the number of its staff and its offset in the measure."""
    for staff in measure.iter("staff"):
        for layer in staff.iter("layer"):
            offset = Fraction(0)
            for event, length in _events(layer, Fraction(1)):
                home = event.get("staff", staff.get("n", ""))
                yield from ((note.get("staff", home), offset, note) for note in event.iter("note"))
                offset += length


def _events(parent: Element, scale: Fraction) -> Iterator[tuple[Element, Fraction]]:
    for child in parent[:1] if parent.tag in ("app", "choice") else parent:
        if child.get("grace") or child.tag == "graceGrp":
            continue
        if child.tag in ("note", "chord", "rest", "space"):
            yield child, scale * _ratio(child) * _value(child)
        elif child.tag == "fTrem":
            yield from _events(child, scale / 2)
        else:
            yield from _events(child, scale * _ratio(child) if child.tag == "tuplet" else scale)


def _ratio(element: Element) -> Fraction:
    return Fraction(int(element.get("numbase", 1)), int(element.get("num", 1)) or 1)


def _value(event: Element) -> Fraction:
    written = next((each for each in event.iter() if each.get("dur")), event)
    name = written.get("dur", "4")
    plain = Fraction(4, int(name)) if name.isdigit() else Fraction(_LONG_VALUES.get(name, 1))
    return plain * (2 - Fraction(1, 2 ** int(written.get("dots", 0))))


def _original(path: Path) -> tuple[str, str] | None:
    suffix = path.suffix.lower()
    if suffix in MUSICXML_SUFFIXES:
        return _text(musicxml.read_root(path)), "musicxml"
    if suffix == ".mei":
        return _text(without_namespaces(ElementTree.parse(path).getroot())), "mei"
    if suffix in (".krn", ".kern"):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        # Verovio would obey the filters in global comments, and might show other notes.
        return "".join(f"{line}\n" for line in lines if line and line[:2] != "!!"), "humdrum"
    return None


def _exported(layout: Layout) -> str:
    music = deepcopy(layout.music)
    if inserted := find_inserted(music):
        unmark_non_chord_tones(Layout(music))
        remove(inserted)
    for container in music.recurse(streamsOnly=True, includeSelf=True):
        if numerals := list(container.getElementsByClass(roman.RomanNumeral)):
            container.remove(numerals)
        if container.atSoundingPitch is True:
            container.atSoundingPitch = "unknown"  # or the exporter would transpose the parts
    try:
        if not (isinstance(music, stream.Score) and layout.guide.measures):
            music = GeneralObjectExporter().fromGeneralObject(music)
        return _text(ScoreExporter(music).parse())
    except Exception as error:  # music21's exporter fails on odd scores in many ways
        raise ScoreError(f"music21 cannot write this score for engraving ({error})") from error


def _text(root: Element) -> str:
    return ElementTree.tostring(root, encoding="unicode")


def _matched(mei: Element, layout: Layout) -> Notation:
    for header in mei.findall("meiHead"):
        mei.remove(header)
    for parent in [*mei.iter("section"), *mei.iter("ending")]:
        parent[:] = [each for child in parent for each in _rests_written_out(child)]
    measures = list(_measures(mei))
    expected = len(layout.timeline.measures)
    if len(measures) != expected and len(measures) == len(layout.guide.measures):
        starts = [*layout.guide.starts, layout.timeline.end]
        measures = [each for i, each in enumerate(measures) if starts[i] < starts[i + 1]]
    if len(measures) != expected:
        raise ScoreError(
            f"the score has {expected} measures but is engraved with {len(measures)}, so the "
            "numerals cannot be placed; save it as MusicXML from a notation program"
        )
    return Notation(mei, measures)


def _rests_written_out(measure: Element) -> list[Element]:
    """A rest of several bars as single bars, since each may have a label."""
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


def _measures(mei: Element) -> Iterator[Written]:
    step = Fraction(1)
    for element in mei.iter():
        if element.tag == "measure":
            yield Written(element, step)
        elif unit := _metre_unit(element):
            step = Fraction(4, unit)


def _metre_unit(element: Element) -> int:
    prefix = "" if element.tag == "meterSig" else "meter."
    by_sign = {"common": 4, "cut": 2}.get(element.get(f"{prefix}sym", ""), 0)
    return int(element.get(f"{prefix}unit", by_sign))
