"""Read the numerals that stand in a stream, as the user may have edited or transposed them."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from music21 import key, roman, stream

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import credits_of
from music21_rnbert.adapters.streams.values import exact, from_music21_key, tpc_of
from music21_rnbert.annotate.elements import NoHarmony, Origin
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis, Annotator
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span

NAMELESS = Annotator()


class Standing(NamedTuple):
    """An object in the score: its time in the piece, and its offset in the stream that holds it."""

    time: Fraction
    offset: Fraction
    element: Any


def extract_analyses(layout: Layout) -> list[Analysis]:
    """One analysis for each annotator.

    Numerals that we did not insert make a nameless one, unless they were added to a model's draft.
    """
    layers = layers_of(layout)
    for annotator, draft in layers.items():
        if annotator.automatic and NAMELESS in layers and not draft[0].element.origin.beside_own:
            merged = {each.time: each for each in (*draft, *layers.pop(NAMELESS))}
            layers[annotator] = [merged[time] for time in sorted(merged)]
            break
    return [analysis_of(placed, layout) for placed in layers.values()]


def own_labels(layout: Layout) -> list[Label]:
    """The numerals that are not a model's."""
    layers = (placed for author, placed in layers_of(layout).items() if not author.automatic)
    return [label for placed in layers for label in analysis_of(placed, layout)]


def layers_of(layout: Layout) -> dict[Annotator, list[Standing]]:
    layers: dict[Annotator, dict[Fraction, Standing]] = {}
    for each in standing_in(layout, (roman.RomanNumeral, NoHarmony)):
        origin, tie = _origin(each.element), getattr(each.element, "tie", None)
        if tie is None or tie.type == "start":
            layers.setdefault(origin.header.annotator if origin else NAMELESS, {})[each.time] = each
    return {annotator: list(layer.values()) for annotator, layer in layers.items()}


def standing_in(layout: Layout, kind: Any) -> list[Standing]:
    """Every object of a kind, in order of time."""

    def search(container: stream.Stream, start: Fraction) -> Iterator[Standing]:
        for element in container.elements:
            if isinstance(element, kind):
                offset = exact(container.elementOffset(element))
                yield Standing(start + offset, offset, element)
            elif isinstance(element, stream.Voice):
                yield from search(element, start + exact(container.elementOffset(element)))

    found = {
        id(each.element): each
        for staff in layout.staves
        for start, cell in staff.cells()
        for each in search(cell.container, start)
        if each.time < layout.timeline.end
    }
    return sorted(found.values(), key=lambda each: each.time)


def _origin(element: Any) -> Origin | None:
    return getattr(element, "origin", None)


def analysis_of(placed: list[Standing], layout: Layout) -> Analysis:
    timeline = layout.timeline
    ends = [each.time for each in placed[1:]] + [timeline.end]
    labels: list[Label] = []
    for (start, _, element), end in zip(placed, ends, strict=True):
        try:
            labels.append(_label(element, Span(start, end)))
        except FormatError as error:
            raise FormatError(f"{timeline.locate(start)}: {error}") from error
    title, composer = credits_of(layout.music)
    inserted = next((each for each in placed if _origin(each.element)), None)
    if inserted is None:
        return Analysis(labels, timeline, title=title, composer=composer)
    origin = inserted.element.origin
    header, moved = origin.header, inserted.time - origin.label.start
    transposed = labels[placed.index(inserted)].key != origin.label.key
    metadata = {k: v for k, v in header.metadata.items() if not (transposed and k == GLOBAL_KEY)}
    marks = (mark._replace(time=mark.time + moved) for mark in header.marks)
    return replace(
        header,
        labels=labels,
        timeline=timeline,
        metadata=metadata,
        marks=tuple(mark for mark in marks if 0 <= mark.time <= timeline.end),
        title=title or header.title,
        composer=composer or header.composer,
    )


def _label(element: Any, span: Span) -> Label:
    origin = _origin(element)
    if isinstance(element, NoHarmony):
        in_force = from_music21_key(element.in_key) if element.in_key else None
        harmony = Harmony(in_force, None, unknown=element.content != "NC")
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
        harmony=label.harmony,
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
