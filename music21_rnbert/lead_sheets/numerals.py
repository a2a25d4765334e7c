"""Give each printed chord the key and numeral that the model heard there."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Author, Label, Mark
from music21_rnbert.core.notation.figures import cadential_six_four, write_figure
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.tonicization import applied_to, target_of
from music21_rnbert.lead_sheets.sheet import LeadSheet
from music21_rnbert.numerics.decoding import Constraint

_DECIMALS = 4
_LEAST_CHANCE = 0.01


def ended_by_symbols(constraints: Sequence[Constraint], sheet: LeadSheet) -> list[Constraint]:
    """A pinned chord without an end lasts until the next symbol or pin."""
    starts = sorted(each.start for each in constraints)
    ended = []
    for each in constraints:
        index = bisect_right(sheet.chords, each.start, key=lambda chord: chord.span.start) - 1
        if each.end is None and index >= 0 and each.start < (end := sheet.chords[index].span.end):
            each = replace(each, end=min([end, *starts[bisect_right(starts, each.start) :][:1]]))
        ended.append(each)
    return ended


def with_printed_chords(decoded: Analysis, sheet: LeadSheet) -> Analysis:
    """The analysis with a label for each symbol, except where a person has set the chord."""
    assert decoded.timeline is not None
    heard = list(decoded.labels)
    if heard[0].start > sheet.chords[0].span.start:  # it opens with N.C. over rests
        span = Span(sheet.chords[0].span.start, heard[0].start)
        heard.insert(0, replace(heard[0], span=span, author=Author.MODEL))
    labels = [label for label in heard if label.author is Author.PERSON]
    first = sheet.chords[0].span.start
    # Nobody harmonises the upbeat before the first symbol.
    is_upbeat = first <= decoded.timeline.measures[0].end and not sheet.is_accompanied
    free_from = first if is_upbeat else Fraction(0)
    for index, (span, chord) in enumerate(sheet.chords):
        labels += _models(heard, free_from, span.start)
        after = next((each.chord for each in sheet.chords[index + 1 : index + 2]), None)
        labels += _labels(_within(heard, span.start, span.end), chord, after, sheet)
        free_from = span.end
    labels += _models(heard, free_from, decoded.timeline.end)
    return _with_marks(decoded, sorted(labels, key=lambda label: label.start))


def _within(labels: Sequence[Label], start: Fraction, end: Fraction) -> list[Label]:
    first = bisect_right(labels, start, key=lambda label: label.end)
    stop = bisect_left(labels, end, key=lambda label: label.start) if start < end else first
    return [
        replace(each, span=Span(max(each.start, start), min(each.end, end)))
        for each in labels[first:stop]
    ]


def _models(labels: Sequence[Label], start: Fraction, end: Fraction) -> list[Label]:
    return [each for each in _within(labels, start, end) if each.author is not Author.PERSON]


def _labels(
    heard: Sequence[Label], chord: Chord | None, after: Chord | None, sheet: LeadSheet
) -> Iterator[Label]:
    """One for a symbol, unless a person's label or key cuts it up."""
    for is_persons, run in groupby(heard, lambda label: label.author is Author.PERSON):
        parts = list(run)
        is_one = len({e.key for e in parts}) == 1 or all(e.author is Author.MODEL for e in parts)
        is_one |= sheet.listed is not None
        groups = [parts] if is_one else [list(each) for _, each in groupby(parts, _held_key)]
        for group in () if is_persons else groups:
            played = _over_written_bass(chord, group) if chord and sheet.is_accompanied else chord
            yield _label(group, played, after)


def _held_key(label: Label) -> Key | None:
    return None if label.author is Author.MODEL else label.key


def _over_written_bass(chord: Chord, heard: Sequence[Label]) -> Chord:
    """Guitar symbols often leave out the inversion that the accompaniment has."""
    written = max(heard, key=lambda label: label.span.length).chord
    if written is None or chord.bass != chord.root or pitch_class(written.root - chord.root):
        return chord
    members = [pitch_class(chord.root + each.fifths) for each in chord.quality.members]
    bass = pitch_class(written.bass)
    is_member = bass in members and bass in map(pitch_class, chord.tones)
    return replace(chord, inversion=members.index(bass)) if is_member else chord


def _label(heard: Sequence[Label], chord: Chord | None, after: Chord | None) -> Label:
    """The model's readings each stand for a numeral of this chord, and pool their probabilities."""
    span = Span(heard[0].start, heard[-1].end)
    time: dict[Key | None, float] = defaultdict(float)
    chances: dict[Harmony, float] = defaultdict(float)
    for label in heard:
        share = float(label.span.length / span.length)
        time[label.key] += share
        for harmony, chance in (Alternative(label.harmony, label.confidence), *label.alternatives):
            chances[_reading(chord, harmony, after)] += share * (chance or 0)
    key = max(time, key=time.__getitem__)
    ranked = sorted(chances, key=chances.__getitem__, reverse=True)
    chosen = next(each for each in ranked if each.key == key)
    rivals = (each for each in ranked if each != chosen and chances[each] >= _LEAST_CHANCE)
    is_held = any(label.author is not Author.MODEL for label in heard)
    return Label(
        span,
        chosen,
        write_figure(chosen),
        confidence=round(min(chances[chosen], 1), _DECIMALS),
        alternatives=tuple(Alternative(e, round(chances[e], _DECIMALS)) for e in rivals if chord),
        author=Author.MODEL_IN_PERSONS_KEY if is_held else Author.MODEL,
    )


@lru_cache(maxsize=1 << 12)
def _reading(chord: Chord | None, heard: Harmony, after: Chord | None) -> Harmony:
    """The printed chord in the key of a reading, and with its function if it has the same root."""
    key = heard.key
    if chord is None or key is None:
        return Harmony(key, None)
    if (bass := chord.other_bass) and bass.number == 7:  # Am/G is a seventh chord
        tones = (*chord.intervals, bass)
        chord = Chord.from_intervals(chord.root, tones, bass, prefer=chord.quality)
    chord = _respelled(chord, key)
    if heard.chord is None or pitch_class(heard.chord.root - chord.root):
        return Harmony(key, chord, applied_to(chord, key))
    if heard.cadential and heard.tonicized and chord == cadential_six_four(heard.tonicized):
        return replace(heard, chord=chord)
    target = target_of(chord)
    if heard.applied_to and heard.tonicized and heard.tonicized.tonic == target:
        resolves = after is not None and not pitch_class(after.root - heard.tonicized.tonic)
        if resolves:
            return replace(heard, chord=chord, cadential=False)
    is_plain = not heard.applied_to and heard.chord.quality is chord.quality
    return Harmony(key, chord, () if is_plain else applied_to(chord, key))


def _respelled(chord: Chord, key: Key) -> Chord:
    """Symbols are spelled for the fingers: in E-flat, B7 is the chord on the flat sixth."""
    leads = chord.quality.members[1:3] == Quality.DIMINISHED.members[1:]
    flattest, sharpest = (-6, 10) if leads else (-6, 6)
    fifths = chord.root - key.tonic
    if flattest <= fifths <= sharpest:
        return chord
    lowest = sharpest - 11 if fifths > sharpest else flattest
    return chord.transposed(lowest + (fifths - lowest) % 12 - fifths)


def _with_marks(decoded: Analysis, labels: Sequence[Label]) -> Analysis:
    """Cadences and phrase ends stay at their moments, on a label or between two."""
    given = (*decoded.marks, *map(Mark.of, decoded))
    marks = {each.time: each for each in given if each.cadence or each.phrase}
    marked = []
    for label in labels:
        _, cadence, phrase = marks.pop(label.start, Mark(label.start))
        marked.append(replace(label, cadence=cadence, phrase=phrase))
    between = (each for each in marks.values() if each.time > labels[0].start)
    return replace(decoded, labels=marked, marks=tuple(sorted(between)))
