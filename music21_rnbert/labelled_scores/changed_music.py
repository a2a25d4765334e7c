"""Follow a recorded analysis through what the user has since done to the music."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from music21_rnbert.annotate.anchors import as_inserted, origins_of
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notes import Notes
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.labelled_scores.record import RecordedRow
from music21_rnbert.labelled_scores.texts import KEY, write_texts
from music21_rnbert.numerics.note_time import share_in_chord

Timed = Iterable[tuple[Fraction, str]]
_Bar = frozenset[tuple[Fraction, str]]

_LABELS_PER_CUT = 2.5  # so many must match for it, before bars count as inserted or deleted
_MOST_SHIFTS = 32


class FollowedRow(NamedTuple):
    """A recorded analysis in today's bars, transposed by `fifths` as the music has been.

    `lost_keys` are those that were printed only in bars that have gone, by where they now start.
    """

    analysis: Analysis
    fifths: int = 0
    lost_keys: Mapping[Fraction, Key | None] = {}

    def meaning(self, text: str, time: Fraction) -> str:
        """A text that is printed at this time, with the key that it should now have."""
        if self.lost_keys.get(time) and not KEY.search(text):
            return f"{self.lost_keys[time]}: {text}"
        if not (self.fifths and self.analysis):
            return text
        key = (self.analysis.at_time(time) or self.analysis[0]).key
        return _with_keys_transposed(text, self.fifths, key) if key else text


def followed(
    row: RecordedRow, printed: Timed, timeline: Timeline, notes: Callable[[], Notes]
) -> FollowedRow:
    """The printed labels show where bars came or went, and the notes whether that is so."""
    written = row.analysis
    assert written.timeline is not None
    was = _bars(write_texts(written, cadences=row.cadences).items(), written.timeline)
    now = _bars(printed, timeline)
    in_place = {index: index for index in range(min(len(was), len(now)))}
    places = in_place if was == now else _places(was, now)
    choices = [(places, 0)]
    if len(was) == len(now) and places != in_place:  # perhaps only labels were moved
        choices.insert(0, (in_place, 0))
    old, new = (each.measures[0].key_signature or 0 for each in (written.timeline, timeline))
    choices += [(each, new - old) for each, _ in choices if new != old]
    placed = [_placed(written, *each, timeline) for each in choices]
    if len(placed) == 1:
        return placed[0]
    return max(placed, key=lambda each: np.nansum(share_in_chord(each.analysis.labels, notes())))


def _with_keys_transposed(text: str, fifths: int, expected: Key) -> str:
    """Programs leave a label's key as it was, but the user may have retyped it already."""

    def nearer(name: str) -> str:
        typed = Key.parse(name)
        moved = typed.transposed(fifths)
        is_stale = abs(moved.signature - expected.signature) < abs(
            typed.signature - expected.signature
        )
        return str(moved) if is_stale else name

    return KEY.sub(lambda key: key[0].replace(key[1], nearer(key[1]), 1), text)


def _bars(texts: Timed, timeline: Timeline) -> list[_Bar]:
    """By measure and place in it, since a program may have filled short measures with rests."""
    bars: list[set[tuple[Fraction, str]]] = [set() for _ in timeline.measures]
    for time, text in texts:
        measure, index, _ = timeline.locate(time)
        bars[index].add((time - measure.start, text))
    return list(map(frozenset, bars))


def _places(was: list[_Bar], now: list[_Bar]) -> dict[int, int]:
    """The present index of each measure that is left: most labels match, with the fewest cuts."""
    gained = len(now) - len(was)
    blocks = sorted(SequenceMatcher(None, was, now).get_matching_blocks(), key=lambda b: -b.size)
    shifts = list(dict.fromkeys([0, gained, *(each.b - each.a for each in blocks)]))[:_MOST_SHIFTS]
    padded = dict(enumerate(now))
    matches = np.array(
        [[len(bar & padded.get(i + s, frozenset())) for s in shifts] for i, bar in enumerate(was)]
    )
    merit, origins = -_LABELS_PER_CUT * np.not_equal(shifts, 0), []
    for row in matches:
        after_cut = merit.max() - _LABELS_PER_CUT
        origins.append(np.where(merit >= after_cut, np.arange(len(shifts)), merit.argmax()))
        merit = np.maximum(merit, after_cut) + row
    state = (merit - _LABELS_PER_CUT * np.not_equal(shifts, gained)).argmax()
    claims = []
    for index in reversed(range(len(was))):
        claims.append((matches[index, state], -index, index + shifts[state]))
        state = origins[index][state]
    # Where bars were deleted two claim one place, and the better match has it.
    holders = {place: -index for _, index, place in sorted(claims) if 0 <= place < len(now)}
    return {index: place for place, index in holders.items()}


def _placed(
    written: Analysis, places: Mapping[int, int], fifths: int, timeline: Timeline
) -> FollowedRow:
    assert written.timeline is not None
    if not fifths and written.timeline == timeline and all(a == b for a, b in places.items()):
        return FollowedRow(written)
    origins = {}
    for origin in origins_of(written, 0, fifths=fifths):
        was, index, _ = written.timeline.locate(origin.label.start)
        if index in places:
            now, offset = timeline.measures[places[index]], origin.label.start - was.start
            if offset < now.length:
                origins[now.start + offset] = origin
    if not origins:
        return FollowedRow(replace(written, labels=(), timeline=timeline, marks=(), variants=()))
    placed = as_inserted(dict(sorted(origins.items())), timeline, stretch=Fraction(1))
    lost = (each for each in placed.key_changes if not origins[each.start].starts_key)
    return FollowedRow(placed, fifths, {each.start: each.key for each in lost})
