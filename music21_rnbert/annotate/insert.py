"""Put an analysis into the stream that it is aligned with."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count, zip_longest
from typing import Any

from music21 import base, roman, stream

from music21_rnbert.adapters.streams import Layout, Staff
from music21_rnbert.annotate.edits import Edit, key_is_held
from music21_rnbert.annotate.elements import (
    Cadence,
    Inserted,
    KeyChange,
    NoHarmony,
    Numeral,
    Origin,
    Signature,
    find_inserted,
    remove,
)
from music21_rnbert.annotate.extract import standing_in
from music21_rnbert.annotate.numerals import NumeralMaker
from music21_rnbert.annotate.printing import place_under_staff, reimported
from music21_rnbert.annotate.signatures import insert_signatures
from music21_rnbert.annotate.tones import mark_non_chord_tones, unmark_non_chord_tones
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import AnalysisError, RnbertWarning
from music21_rnbert.core.label import Mark


def insert_analysis(
    analysis: Analysis,
    layout: Layout,
    *,
    key_signatures: bool = False,
    cadences: bool = False,
    non_chord_tones: bool = False,
    edits: Sequence[Edit] = (),
) -> None:
    """Replace the annotator's earlier labels; all models count as one annotator.

    `edits` are the user's, which the analysis keeps and its labels remember. Everything is built
    before the stream is touched, so a failure leaves it as it was.
    """
    if any(label.chord and not label.key for label in analysis):
        raise AnalysisError("the analysis has chord symbols without keys; expected Roman numerals")
    earlier = find_inserted(layout.music)
    stale = [pair for pair in earlier if _is_by(pair[1], analysis.annotator)]
    _warn_of_replacing_a_file(stale, analysis)
    if not any(
        isinstance(each, Numeral) and each.origin and each.origin.index == 0 for _, each in stale
    ):
        # An excerpt shares its bars with the whole score, whose signatures must stay.
        stale = [pair for pair in stale if not isinstance(pair[1], Signature)]
    taken = {each.origin.row for _, each in earlier if not _is_by(each, analysis.annotator)}
    row = next(each for each in count() if each not in taken)

    header = replace(analysis, labels=(), timeline=None)
    staff, maker = _lowest_staff(layout), NumeralMaker()
    places = [staff.place(label.start) for label in analysis]
    corrected = {each.span.start for each in edits if each.harmony}
    beside_own = _says_otherwise(layout, analysis)
    origins = [
        Origin(
            header,
            row,
            replace(label, timeline=None),
            index,
            offset=places[index][1],
            before_gap=not after or after.start > label.end,
            corrected=label.start in corrected,
            key_held=key_is_held(label, edits),
            coloured=non_chord_tones,
            beside_own=beside_own,
        )
        for index, (label, after) in enumerate(zip_longest(analysis, analysis[1:]))
    ]
    changes = {label.start for label in analysis.key_changes}
    placed = [
        (*place, element)
        for place, origin in zip(places, origins, strict=True)
        for element in _elements(origin, origin.label.start in changes, maker)
    ]
    if cadences and origins:
        placed += [(*staff.place(time), each) for time, each in _cadences(analysis, origins[0])]

    remove(stale)
    remove([(each.container, each.text) for each in reimported(layout, analysis.annotator)])
    if any(each.origin.coloured for _, each in (earlier if non_chord_tones else stale)):
        unmark_non_chord_tones(layout)
    if non_chord_tones:
        mark_non_chord_tones(analysis, layout)
    for container, offset, element in placed:
        container.coreInsert(offset, element)
    for container in {id(each): each for each, _, _ in placed}.values():
        container.coreElementsChanged()
    if key_signatures:
        insert_signatures([each for each in origins if each.label.start in changes], layout)


def _warn_of_replacing_a_file(stale: list[tuple[stream.Stream, Any]], analysis: Analysis) -> None:
    """A model's draft that was read from a file may hold corrections that nothing marks."""
    source = stale[0][1].origin.header.source if stale else ""
    if source and not analysis.source and analysis.annotator.automatic:
        warnings.warn(
            f"replacing the labels from {source}, which names a model as its analyst; to keep "
            "corrections made in that file, give it as pins=",
            RnbertWarning,
            stacklevel=2,
        )


def _says_otherwise(layout: Layout, analysis: Analysis) -> bool:
    """Whether the score has numerals of the user's own that differ from an analysis."""
    for time, _, numeral in standing_in(layout, roman.RomanNumeral):
        if not isinstance(numeral, Inserted):
            label = analysis.at_time(time)
            if not (label and label.start == time and label.figure == numeral.figure):
                return True
    return False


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
        elements[-1].in_key = maker.key(label.key) if label.key else None
    else:
        numeral = maker.numeral(label.harmony)
        numeral.followsKeyChange = starts_key
        numeral.pivotChord = maker.numeral(label.pivot) if label.pivot else None
        if label.confidence is not None or label.alternatives:
            numeral.editorial.update(confidence=label.confidence, alternatives=label.alternatives)
        elements.append(numeral)
    for element in elements:
        element.sign(origin)
        if not isinstance(element, Numeral):
            place_under_staff(element, origin)
    return elements


def _cadences(analysis: Analysis, origin: Origin) -> Iterator[tuple[Fraction, Cadence]]:
    for time, cadence, phrase in (*map(Mark.of, analysis), *analysis.marks):
        if text := " ".join(filter(None, (cadence, "||" * ("}" in phrase)))):
            element = Cadence(text)
            element.placement = "above"
            element.style.fontWeight = "bold"  # type: ignore[attr-defined]
            element.sign(origin)
            yield time, element
