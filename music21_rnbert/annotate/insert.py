"""Put an analysis into the stream that it is aligned with."""

from collections.abc import Container, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count, zip_longest
from typing import Any

from music21 import base, expressions, key, stream, style

from music21_rnbert.adapters.streams import Layout, Staff
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.values import to_music21_key
from music21_rnbert.annotate.elements import (
    GROUP,
    Cadence,
    Inserted,
    KeyChange,
    NoHarmony,
    Numeral,
    Origin,
    Signature,
)
from music21_rnbert.annotate.numerals import NumeralMaker
from music21_rnbert.annotate.tones import mark_non_chord_tones, unmark_non_chord_tones
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Mark

# In tenths of a staff space below the top line.
_FIRST_ROW_Y, _ROW_HEIGHT = -95, 30
# Too small to see. Unlike an id or a group, it comes back when music21 reads the export.
_MODEL_NUDGE = 0.013


def insert_analysis(
    analysis: Analysis,
    layout: Layout,
    *,
    key_signatures: bool = False,
    cadences: bool = False,
    non_chord_tones: bool = False,
    corrected: Container[Fraction] = (),
) -> None:
    """Replace the annotator's earlier labels; all models count as one annotator.

    `corrected` holds the starts of labels that are the user's own edits. Everything is built
    before the stream is touched, so a failure leaves it as it was.
    """
    if any(label.chord and not label.key for label in analysis):
        raise AnalysisError("the analysis has chord symbols without keys; expected Roman numerals")
    earlier = find_inserted(layout.music)
    stale = [pair for pair in earlier if _is_by(pair[1], analysis.annotator)]
    taken = {each.origin.row for _, each in earlier if not _is_by(each, analysis.annotator)}
    row = next(each for each in count() if each not in taken)

    header = replace(analysis, labels=(), timeline=None)
    origins = [
        Origin(
            header,
            row,
            replace(label, timeline=None),
            before_gap=not after or after.start > label.end,
            corrected=label.start in corrected,
            coloured=non_chord_tones,
        )
        for label, after in zip_longest(analysis, analysis[1:])
    ]
    changes = {label.start for label in analysis.key_changes}
    staff, maker = _lowest_staff(layout), NumeralMaker()
    placed = [
        (*staff.place(origin.label.start), element)
        for origin in origins
        for element in _elements(origin, origin.label.start in changes, maker)
    ]

    if cadences and origins:
        placed += [(*staff.place(time), each) for time, each in _cadences(analysis, origins[0])]

    remove(stale + _reimported(layout) if analysis.annotator.automatic else stale)
    if any(each.origin.coloured for _, each in (earlier if non_chord_tones else stale)):
        unmark_non_chord_tones(layout)
    if non_chord_tones:
        mark_non_chord_tones(analysis, layout)
    for container, offset, element in placed:
        container.coreInsert(offset, element)
    for container in {id(each): each for each, _, _ in placed}.values():
        container.coreElementsChanged()
    if key_signatures:
        _insert_signatures([each for each in origins if each.label.start in changes], layout)


def find_inserted(music: stream.Stream) -> list[tuple[stream.Stream, Any]]:
    """Each of our objects in a stream, with the stream that holds it."""
    found = []
    for element in music.elements:
        if isinstance(element, Inserted) and element.origin:
            found.append((music, element))
        elif isinstance(element, stream.Stream):
            found += find_inserted(element)
    return found


def remove(inserted: list[tuple[stream.Stream, Any]]) -> None:
    for container, element in inserted:
        offset = container.elementOffset(element)
        container.remove(element)
        for own in element.displaced if isinstance(element, Signature) else ():
            container.insert(offset, own)


def _is_by(element: Inserted, annotator: Annotator) -> bool:
    assert element.origin is not None
    author = element.origin.header.annotator
    return author == annotator or (author.automatic and annotator.automatic)


def _lowest_staff(layout: Layout) -> Staff:
    """The lowest one that has all the bars; without bars, the one that lasts longest."""
    if not layout.guide.measures:
        return max(reversed(layout.staves), key=lambda s: s.loose.offset + s.loose.notes_end)
    return [each for each in layout.staves if len(each.measures) == len(layout.guide.measures)][-1]


def _elements(origin: Origin, starts_key: bool, maker: NumeralMaker) -> list[base.Music21Object]:
    label = origin.label
    elements: list[Any] = [KeyChange(maker.key(label.key))] if starts_key else []
    if label.chord is None:
        elements.append(NoHarmony("?" if label.harmony.unknown else "NC"))
    else:
        numeral = maker.numeral(label.harmony)
        numeral.followsKeyChange = starts_key
        numeral.pivotChord = maker.numeral(label.pivot) if label.pivot else None
        if label.confidence is not None or label.alternatives:
            numeral.editorial.update(confidence=label.confidence, alternatives=label.alternatives)
        elements.append(numeral)
    for element in elements:
        _sign(element, origin)
        if not isinstance(element, Numeral):
            place_under_staff(element, origin)
    return elements


def _cadences(analysis: Analysis, origin: Origin) -> Iterator[tuple[Fraction, Cadence]]:
    at_labels = [Mark(label.start, label.cadence, label.phrase) for label in analysis]
    for time, cadence, phrase in (*at_labels, *analysis.marks):
        if text := " ".join(filter(None, (cadence, "||" * ("}" in phrase)))):
            element = Cadence(text)
            element.placement = "above"
            element.style.fontWeight = "bold"  # type: ignore[attr-defined]
            _sign(element, origin)
            yield time, element


def place_under_staff(text: expressions.TextExpression, origin: Origin | None) -> None:
    printed = text.style = style.TextStyle()
    printed.absoluteY = _FIRST_ROW_Y - (origin.row if origin else 0) * _ROW_HEIGHT
    printed.fontStyle = "normal"
    text.placement = "below"
    if origin and origin.header.annotator.automatic and not origin.corrected:
        is_key = isinstance(text, KeyChange)
        printed.relativeX = _MODEL_NUDGE if is_key or text.content == origin.label.figure else None


def _reimported(layout: Layout) -> list[tuple[stream.Stream, Any]]:
    """The model's labels that have been through MusicXML, and so are plain text."""
    return [
        (cell.container, each)
        for staff in layout.staves
        for cell in staff.measures
        for each in cell.container.elements
        if type(each) is expressions.TextExpression and each.style.relativeX == _MODEL_NUDGE
    ]


def _sign(element: Any, origin: Origin) -> None:
    element.origin = origin
    element.groups.append(GROUP)


def _insert_signatures(changes: list[Origin], layout: Layout) -> None:
    """A true Key at each change, on every pitched staff and at its written pitch."""
    remove([pair for pair in find_inserted(layout.music) if isinstance(pair[1], Signature)])
    for staff in layout.staves:
        sounding = Sounding(staff)
        for number, origin in enumerate(changes if sounding.has_pitches else ()):
            assert isinstance(origin.label.key, Key)
            time = origin.label.start if number else Fraction(0)
            written = to_music21_key(origin.label.key.transposed(-sounding.shift(time).fifths))
            container, offset = staff.place(time)
            signature = Signature(written.tonic, written.mode)
            signature.displaced = tuple(
                container.getElementsByClass(key.KeySignature).getElementsByOffset(offset)
            )
            _sign(signature, origin)
            container.remove(list(signature.displaced))
            container.insert(offset, signature)
