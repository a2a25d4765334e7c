"""Read the numerals that stand in a stream, as the user may have edited or transposed them."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from statistics import mode
from typing import Any

from music21 import key, roman, stream

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import credits_of
from music21_rnbert.adapters.streams.values import exact, from_music21_key, tpc_of
from music21_rnbert.annotate.elements import NoHarmony, Numeral, Origin
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span


def extract_analyses(layout: Layout) -> list[Analysis]:
    """One analysis for each annotator; numerals that we did not insert make a nameless one."""
    return [_analysis(placed, layout) for placed in _layers(layout).values()]


def corrected_labels(layout: Layout) -> list[Label]:
    """The model's labels whose figure or key the user has edited."""
    placed = next((each for author, each in _layers(layout).items() if author.automatic), [])
    numerals = [
        (i, each) for i, (_, each) in enumerate(placed) if isinstance(each, Numeral) and each.origin
    ]
    moves = [_key_move(each) for _, each in numerals]
    # A transposition of the whole score moves every key alike, and is no correction.
    usual = mode(moves) if moves else None
    edited = [
        index
        for (index, each), move in zip(numerals, moves, strict=True)
        if each.origin
        and (each.origin.corrected or move != usual or each.figure != each.origin.label.figure)
    ]
    labels = _analysis(placed, layout).labels if edited else ()
    return [labels[index] for index in edited]


def own_labels(layout: Layout) -> list[Label]:
    """The numerals that are not a model's."""
    layers = (placed for author, placed in _layers(layout).items() if not author.automatic)
    return [label for placed in layers for label in _analysis(placed, layout)]


def _key_move(numeral: Numeral) -> tuple[int, bool] | None:
    was = numeral.origin and numeral.origin.label.key
    if not was or not isinstance(numeral.key, key.Key):
        return None
    now = from_music21_key(numeral.key)
    return now.tonic - was.tonic, now.minor != was.minor


def _layers(layout: Layout) -> dict[Annotator, list[tuple[Fraction, Any]]]:
    layers: dict[Annotator, dict[Fraction, Any]] = {}
    for staff in layout.staves:
        for start, cell in staff.cells():
            for time, element in _labels_in(cell.container, start):
                origin = _origin(element)
                annotator = origin.header.annotator if origin else Annotator()
                if time < layout.timeline.end:
                    layers.setdefault(annotator, {})[time] = element
    return {annotator: sorted(layer.items()) for annotator, layer in layers.items()}


def _labels_in(container: stream.Stream, start: Fraction) -> Iterator[tuple[Fraction, Any]]:
    for element in container.elements:
        if isinstance(element, roman.RomanNumeral | NoHarmony):
            tie = getattr(element, "tie", None)
            if tie is None or tie.type == "start":
                yield start + exact(container.elementOffset(element)), element
        elif isinstance(element, stream.Voice):
            yield from _labels_in(element, start + exact(container.elementOffset(element)))


def _origin(element: Any) -> Origin | None:
    return getattr(element, "origin", None)


def _analysis(placed: list[tuple[Fraction, Any]], layout: Layout) -> Analysis:
    timeline = layout.timeline
    ends = [time for time, _ in placed[1:]] + [timeline.end]
    labels: list[Label] = []
    for (start, element), end in zip(placed, ends, strict=True):
        try:
            labels.append(_label(element, Span(start, end), labels[-1] if labels else None))
        except FormatError as error:
            raise FormatError(f"{timeline.locate(start)}: {error}") from error
    title, composer = credits_of(layout.music)
    origin = _origin(placed[0][1])
    if origin is None:
        return Analysis(labels, timeline, title=title, composer=composer)
    header, moved = origin.header, placed[0][0] - origin.label.start
    marks = (mark._replace(time=mark.time + moved) for mark in header.marks)
    return replace(
        header,
        labels=labels,
        timeline=timeline,
        marks=tuple(mark for mark in marks if 0 <= mark.time <= timeline.end),
        title=title or header.title,
        composer=composer or header.composer,
    )


def _label(element: Any, span: Span, before: Label | None) -> Label:
    origin = _origin(element)
    if isinstance(element, NoHarmony):
        harmony = Harmony(before.key if before else None, None, unknown=element.content != "NC")
        label = Label(span, harmony, element.content)
    else:
        pivot = element.pivotChord and _harmony(element.pivotChord)
        label = Label(span, _harmony(element), element.figure, pivot=pivot or None)
    return label if origin is None else _with_what_was_kept(label, origin)


def _with_what_was_kept(label: Label, origin: Origin) -> Label:
    kept, span = origin.label, label.span
    if origin.before_gap:
        span = Span(span.start, min(span.end, span.start + kept.span.length))
    fifths = label.key.tonic - kept.key.tonic if label.key and kept.key else 0
    if label.chord and label.figure != kept.figure:
        return replace(label, span=span, cadence=kept.cadence, phrase=kept.phrase)
    return replace(
        kept,
        span=span,
        harmony=label.harmony if label.chord else kept.harmony,
        pivot=kept.pivot and kept.pivot.transposed(fifths),
        pedal=None if kept.pedal is None else kept.pedal + fifths,
        alternatives=tuple(each.transposed(fifths) for each in kept.alternatives),
    )


def _harmony(numeral: roman.RomanNumeral) -> Harmony:
    if not isinstance(numeral.key, key.Key):
        raise FormatError(f"the numeral {numeral.figure} has no key; expected one such as 'G'")
    harmony = parse_figure(numeral.figure, from_music21_key(numeral.key))
    if _origin(numeral) or harmony.chord is None:
        return harmony
    # By default music21 reads degrees 6 and 7 in minor otherwise than RomanText: trust its pitches.
    applied_to = harmony.applied_to
    if len(applied_to) == 1 and numeral.secondaryRomanNumeralKey:
        applied_to = (from_music21_key(numeral.secondaryRomanNumeralKey),)
    chord = harmony.chord.transposed(tpc_of(numeral.bass()) - harmony.chord.bass)
    return replace(harmony, chord=chord, applied_to=applied_to)
