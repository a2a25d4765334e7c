"""Put an analysis into the stream that it is aligned with."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import count
from typing import Any

from music21 import base, roman

from music21_rnbert.adapters.streams import Layout, Staff
from music21_rnbert.annotate.anchors import origins_of
from music21_rnbert.annotate.elements import (
    Anchor,
    Cadence,
    Inserted,
    InsertedNumeral,
    InsertedSignature,
    KeyChange,
    NoHarmony,
    Origin,
    find_inserted,
    remove,
)
from music21_rnbert.annotate.figures import check_has_keys
from music21_rnbert.annotate.marks import cadence_texts
from music21_rnbert.annotate.numerals import NumeralMaker
from music21_rnbert.annotate.signatures import insert_signatures
from music21_rnbert.annotate.standing import share_a_row, standing_in
from music21_rnbert.annotate.tones import mark_non_chord_tones, unmark_non_chord_tones
from music21_rnbert.core.analysis import Analysis, Annotator


def insert_analysis(
    analysis: Analysis,
    layout: Layout,
    *,
    key_signatures: bool = False,
    cadences: bool = False,
    non_chord_tones: bool = False,
) -> None:
    """Replace the annotator's earlier labels.

    Everything is built before the stream is touched, so a failure leaves it as it was.
    """
    check_has_keys(analysis)
    earlier = find_inserted(layout.music)
    stale = [pair for pair in earlier if _is_by(pair[1], analysis.annotator)]
    anchored = [e.origin.index for _, e in stale if isinstance(e, Anchor) and e.origin]
    if 0 not in anchored:
        # An excerpt shares its bars with the whole score, whose signatures must stay.
        stale = [pair for pair in stale if not isinstance(pair[1], InsertedSignature)]
    taken = {each.origin.row for _, each in earlier if not _is_by(each, analysis.annotator)}
    row = next(each for each in count() if each not in taken)

    own = [e for e in standing_in(layout, (roman.RomanNumeral, KeyChange)) if _is_own(e.element)]
    numerals = [each for each in own if not isinstance(each.element, KeyChange)]
    beside_own = not all(_is_in(analysis, each.time, each.element) for each in numerals)
    if analysis.annotator.is_our_model and anchored:
        # The key changes that the user added to the last draft are part of the new one.
        stale += [(e.container, e.element) for e in own if isinstance(e.element, KeyChange)]
    origins = origins_of(
        analysis, row, cadences=cadences, coloured=non_chord_tones, beside_own=beside_own
    )
    staff, maker = _lowest_staff(layout), NumeralMaker()
    placed = [
        (*place, element)
        for origin in origins
        for place in [staff.place(origin.label.start)]
        for element in _elements(origin, maker)
    ]
    if cadences and origins:
        placed += [(*staff.place(time), each) for time, each in _cadences(analysis, origins[0])]

    remove(stale)
    if any(e.origin and e.origin.coloured for _, e in (earlier if non_chord_tones else stale)):
        unmark_non_chord_tones(layout)
    if non_chord_tones:
        mark_non_chord_tones(analysis, layout)
    for container, offset, element in placed:
        container.coreInsert(offset, element)
    for container in {id(each): each for each, _, _ in placed}.values():
        container.coreElementsChanged()
    if key_signatures:
        insert_signatures([each for each in origins if each.starts_key], layout)


def _is_own(element: Any) -> bool:
    return getattr(element, "origin", None) is None


def _is_in(analysis: Analysis, time: Fraction, numeral: roman.RomanNumeral) -> bool:
    """Whether an analysis has a numeral of the user's own as one of its labels."""
    label = analysis.at_time(time)
    return bool(label and label.start == time and numeral.figure in (label.figure, label.text))


def _is_by(element: Inserted, annotator: Annotator) -> bool:
    return element.origin is not None and share_a_row(annotator, element.origin.header.annotator)


def _lowest_staff(layout: Layout) -> Staff:
    """The lowest one that has all the bars; without bars, the one that lasts longest."""
    if not layout.guide.measures:
        return max(reversed(layout.staves), key=lambda s: s.loose.offset + s.loose.notes_end)
    return [each for each in layout.staves if len(each.measures) == len(layout.guide.measures)][-1]


def _elements(origin: Origin, maker: NumeralMaker) -> list[base.Music21Object]:
    label = origin.label
    texts: list[Any] = [KeyChange(maker.key(label.key))] if origin.starts_key else []
    others: list[Any] = [Anchor()]
    if label.chord is None:
        texts.append(NoHarmony(str(label.printed)))
        texts[-1].in_key = maker.key(label.key) if label.key else None
    else:
        others.append(_numeral(origin, maker))
    for text in texts:
        text.placement = "below"
    for element in texts + others:
        element.sign(origin)
    return texts + others


def _numeral(origin: Origin, maker: NumeralMaker) -> InsertedNumeral:
    label = origin.label
    numeral = maker.numeral(label.harmony)
    numeral.followsKeyChange = origin.starts_key
    numeral.pivotChord = maker.numeral(label.pivot) if label.pivot else None
    if label.confidence is not None or label.alternatives:
        numeral.editorial.update(confidence=label.confidence, alternatives=label.alternatives)
    return numeral


def _cadences(analysis: Analysis, origin: Origin) -> Iterator[tuple[Fraction, Cadence]]:
    for time, text in cadence_texts(analysis).items():
        element = Cadence(text)
        element.placement = "above"
        element.style.fontWeight = "bold"  # type: ignore[attr-defined]
        element.sign(origin)
        yield time, element
