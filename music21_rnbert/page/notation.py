"""A score as MEI whose measures are those of its timeline, one for one."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from music21 import roman, stream
from music21.musicxml.m21ToXml import GeneralObjectExporter, ScoreExporter

from music21_rnbert.adapters.score_files import mei as mei_files
from music21_rnbert.adapters.score_files import musescore, musicxml
from music21_rnbert.adapters.score_files.musicxml.files import MUSICXML_SUFFIXES
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.elements import find_inserted, remove
from music21_rnbert.annotate.tones import unmark_non_chord_tones
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.page.engraver import to_mei
from music21_rnbert.page.mei import Written, measures_of, write_out_rests

_ROUNDING = Fraction(1, 16)
_TRANSLATORS: dict[str, Callable[[Path], list[Element]]] = {
    ".mei": mei_files.trees_of,
    **dict.fromkeys(musescore.MUSESCORE_SUFFIXES, musescore.trees_of),
}
_ORDER = re.compile(r"!!+\s*(filter|verovio)")  # Verovio would obey it, and might show other notes


class Notation(NamedTuple):
    """`overfull` counts the measures whose notes, as Verovio reads them, run past their end."""

    mei: Element
    measures: list[Written]
    overfull: int


def notation_of(layout: Layout, path: Path | None) -> Notation:
    """Verovio reads the file itself where it can: that is truer and quicker than an export.

    music21's export serves where Verovio fails or finds other rhythms, as with unmarked tuplets.
    """
    direct = None
    if path and (original := _original(path)):
        with suppress(ScoreError):
            direct = _matched(to_mei(*original), layout)
    if direct is None:
        return _through_music21(layout)
    if direct.overfull:
        with suppress(ScoreError):
            return min(direct, _through_music21(layout), key=lambda each: each.overfull)
    return direct


def _through_music21(layout: Layout) -> Notation:
    return _matched(to_mei(_exported(layout), "musicxml"), layout)


def _original(path: Path) -> tuple[str, str] | None:
    suffix = path.suffix.lower()
    if suffix in MUSICXML_SUFFIXES:
        return _text(musicxml.read_root(path)), "musicxml"
    if read_trees := _TRANSLATORS.get(suffix):
        # As it was analysed, with the same choice of readings. Its warnings have been given.
        with warnings.catch_warnings(action="ignore", category=RnbertWarning):
            return _text(read_trees(path)[0]), "musicxml"
    if suffix in (".krn", ".kern"):
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        return "".join(f"{line}\n" for line in lines if line and not _ORDER.match(line)), "humdrum"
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
        root = ScoreExporter(_as_score(music, has_bars=bool(layout.guide.measures))).parse()
    except Exception as error:  # music21's exporter fails on odd scores in many ways
        raise ScoreError(f"music21 cannot write this score for engraving ({error})") from error
    for symbol in root.iter("harmony"):
        if symbol.find("kind[@text]") is not None:  # Verovio would print its degrees a second time
            symbol[:] = [each for each in symbol if each.tag != "degree"]
    return _text(root)


def _as_score(music: stream.Stream, *, has_bars: bool) -> stream.Score:
    """music21's own preparation copies the music twice more, and re-bars over-long measures."""
    if isinstance(music, stream.Voice):
        part = stream.Part()
        part.mergeElements(music)
        music = part
    if isinstance(music, stream.Part):
        music = stream.Score([music])
    if isinstance(music, stream.Score) and has_bars:
        return music
    return GeneralObjectExporter().fromGeneralObject(music)


def _text(root: Element) -> str:
    return ElementTree.tostring(root, encoding="unicode")


def _matched(mei: Element, layout: Layout) -> Notation:
    for header in mei.findall("meiHead"):
        mei.remove(header)
    write_out_rests(mei)
    measures = list(measures_of(mei))
    expected = len(layout.timeline.measures)
    if len(measures) != expected and len(measures) == len(layout.guide.measures):
        starts = [*layout.guide.starts, layout.timeline.end]
        measures = [each for i, each in enumerate(measures) if starts[i] < starts[i + 1]]
    if len(measures) != expected:
        raise ScoreError(
            f"the score has {expected} measures but is engraved with {len(measures)}, so the "
            "numerals cannot be placed; save it as MusicXML from a notation program"
        )
    pairs = zip(measures, layout.timeline.measures, strict=True)
    overfull = sum(written.notes_end > measure.length + _ROUNDING for written, measure in pairs)
    return Notation(mei, measures, overfull)
