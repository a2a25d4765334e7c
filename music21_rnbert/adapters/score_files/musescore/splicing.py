"""Put labels into the bytes of a MuseScore file, and leave all other bytes as they are."""

import warnings
from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from music21_rnbert.adapters.score_files.campania import to_font
from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore.archive import KIND, open_file
from music21_rnbert.adapters.score_files.musescore.labels import find_labels, record_tags
from music21_rnbert.adapters.score_files.musescore.rows import look_of
from music21_rnbert.adapters.score_files.musescore.walk import (
    StaffMeasure,
    WalkedStaves,
    quarters,
    walk,
)
from music21_rnbert.adapters.score_files.musicxml.record import RECORD_NAME
from music21_rnbert.adapters.score_files.musicxml.source_text import SourceText
from music21_rnbert.core.errors import AlignmentError, FormatError, RnbertWarning
from music21_rnbert.core.printed_label import PrintedLabel

_LINKS = ("linkedMain", "linked")
_TEXTS = ("root", "base", "name", "text", "leftParen", "rightParen")


def with_labels(
    score: Path | bytes,
    labels: Iterable[PrintedLabel],
    record: str = "",
    replacing: Collection[PrintedLabel] = (),
    *,
    suffix: str | None = None,
) -> bytes:
    """The contents of a MuseScore file with labels added, as numerals under its lowest staff.

    Parameters
    ----------
    score
        A .mscz or .mscx file from MuseScore 3 or 4, or its contents. The file is not changed.
    labels
        The labels to put in.
    record
        A line of text to keep in the score's properties, in place of any earlier one.
    replacing
        Labels to take out, as `read_labels` gave them. One that is also in `labels` is left as it
        is, wherever the user has dragged it.
    suffix
        ".mscz" or ".mscx", to write that kind of file instead of the kind that was read.

    Examples
    --------
    >>> tonic = PrintedLabel(0, Fraction(0), "C: I")
    >>> b"<name>C: I</name>" in with_labels(Path("cadence.mscx"), [tonic])
    True
    """
    new, old = dict.fromkeys(labels), set(replacing)
    for text in (record, *(label.text for label in new)):
        if not text.isprintable():
            raise FormatError(f"{text[:80]!r} cannot go in a score; expected one line of text")
    with reporting_damage(KIND):
        file = open_file(score)
        walked, source = walk(file.score), SourceText(file.content, file.root)
        found = [each for each in (find_labels(walked) if old else ()) if each.label in old]
        _take_out({each.element for each in found if each.label not in new}, walked, source)
        staying = {each.label for each in found}
        _put_in([label for label in new if label not in staying], file.version, walked, source)
        _store(record, file.score, source)
        content = source.content()
        if (suffix or (".mscz" if file.archive else ".mscx")).lower() == ".mscz":
            return file.packed(content)
        file.warn_of_other_members()
        return content


def _put_in(
    labels: list[PrintedLabel], version: float, walked: WalkedStaves, source: SourceText
) -> None:
    lowest = next((staff for staff in walked.staves[::-1] if staff.is_shown), walked.staves[-1])
    labels.sort(key=lambda label: (label.measure, label.offset, len(label.row), label.row))
    for index, in_measure in groupby(labels, lambda label: label.measure):
        is_there = 0 <= index < len(walked.measures)
        starts = _starts(lowest.measures[index]) if is_there else []
        for label in in_measure:
            if not starts or not 0 <= label.offset < walked.measures[index].length:
                raise AlignmentError(
                    f"the score has no place for {label.text}, {label.offset} quarter notes into "
                    f"written measure {index + 1}"
                )
            place = max(bisect_right(starts, label.offset, key=lambda start: start[0]) - 1, 0)
            time, before = starts[place]
            elements = [_numeral(label, version)]
            if step := label.offset - time:
                elements = [_location(step), *elements, _location(-step)]
            for element in elements:
                source.insert(_xml(element), lowest.measures[index].element, before)


def _starts(measure: StaffMeasure) -> list[tuple[Fraction, Element]]:
    """The chords and rests of the first voice that has any."""
    voices = (
        [(each.time, each.element) for each in voice if each.duration] for voice in measure.voices
    )
    return sorted(next(filter(None, voices), []), key=lambda start: start[0])


def _numeral(label: PrintedLabel, version: float) -> Element:
    harmony = Element("Harmony")
    add(harmony, "harmonyType", "1")
    add(add(harmony, "harmonyInfo") if version >= 4.6 else harmony, "name", to_font(label.text))
    add(harmony, "play", "0")
    add(harmony, "placement", "below")
    harmony.extend(look_of(label.row))
    return harmony


def _location(step: Fraction) -> Element:
    location = Element("location")
    add(location, "fractions", "{}/{}".format(*(Fraction(step) / 4).as_integer_ratio()))
    return location


def _xml(element: Element) -> str:
    return tostring(element, "us-ascii").decode()


def _take_out(elements: set[Element], walked: WalkedStaves, source: SourceText) -> None:
    linked = {each for each in elements if any(child.tag in _LINKS for child in each)}
    # Such links are counted along each beat, so with one fewer the wrong things would be joined.
    going = [child for each in linked for child in each if child.tag in _TEXTS]
    going += (unlinked := elements - linked)
    for staff in walked.staves if unlinked else ():
        for measure in staff.measures:
            for voice in measure.voices:
                going += _steps_around(unlinked, [each.element for each in voice])
    for element in going:
        source.remove(element)
    if linked:
        message = "any parts that were made from the labelled score keep their old labels"
        warnings.warn(message, RnbertWarning, stacklevel=3)


def _steps_around(labels: set[Element], voice: list[Element]) -> Iterator[Element]:
    """A step forward to one of the labels and straight back has no other use."""
    for there, label, back in zip(voice, voice[1:], voice[2:], strict=False):
        if label in labels and there.tag == back.tag == "location" and len(there) == len(back) == 1:
            forth, home = (quarters(each.findtext("fractions", "0")) for each in (there, back))
            if forth == -home and forth > 0:
                yield from (there, back)


def _store(record: str, score: Element, source: SourceText) -> None:
    for earlier in record_tags(score):
        source.remove(earlier)
    if record:
        tag = Element("metaTag", name=RECORD_NAME)
        tag.text = record
        source.insert(_xml(tag), score, score.findall("Part")[0])
