"""Bars and a tempo map on a performance's clock, from its beats."""

import math
from collections import Counter, defaultdict
from fractions import Fraction
from itertools import accumulate, pairwise

import numpy as np

from music21_rnbert.adapters.midi.beat_files import Beat
from music21_rnbert.adapters.midi.played import Performance
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Timeline

_EARLY = 0.1  # of a beat: a note this near is on it
_SHARE_COVERED = 0.8


def check_cover(beats: list[Beat], played: Performance) -> None:
    """Refuse beats that must belong to other music, or to a part of this."""
    step = (beats[-1].time - beats[0].time) / (len(beats) - 1)
    times = np.array([beat.time for beat in beats])
    first, last, margin = played.onset[0], played.damped.max(), 4 * step
    notes_in = (times[0] - margin <= played.onset) & (played.onset <= times[-1] + margin)
    beats_in = (first - 2 * margin <= times) & (times <= last + 2 * margin)
    if min(notes_in.mean(), beats_in.mean()) < _SHARE_COVERED:
        raise ScoreError(
            f"the notes run from {first:.1f} to {last:.1f} s, but the beat file from "
            f"{times[0]:.1f} to {times[-1]:.1f} s; expected the beats of this whole performance"
        )


def with_guessed_downbeats(beats: list[Beat], played: Performance) -> list[Beat]:
    """Bars of three or four, placed where long, low notes are struck and the harmony changes."""
    times = np.array([beat.time for beat in beats])
    place = np.interp(played.onset, times, np.arange(len(times)))
    held = np.interp(played.release, times, np.arange(len(times))) - place
    beat = (place + _EARLY).astype(int)
    on_beat = place - beat < _EARLY
    depth = np.exp((60 - played.pitch) / 12)
    weight = np.sqrt(np.bincount(beat, on_beat * np.minimum(held, 4) * depth, len(times)))
    chroma = np.zeros((len(times), 12))
    np.add.at(chroma, (beat, played.pitch % 12), np.minimum(held, 1) + 0.1)
    chroma /= np.maximum(np.linalg.norm(chroma, axis=1, keepdims=True), 1e-9)
    change = 1 - (chroma * np.roll(chroma, 1, axis=0)).sum(axis=1)
    accent = np.sum([(each - each.mean()) / (each.std() or 1) for each in (weight, change)], axis=0)
    choices = [(count, first) for count in (4, 3) for first in range(min(count, len(times)))]
    count, first = max(choices, key=lambda choice: np.mean(accent[choice[1] :: choice[0]]))
    return [each._replace(downbeat=i % count == first) for i, each in enumerate(beats)]


def timeline_of(beats: list[Beat], played: Performance, signature: int | None) -> Timeline:
    """Needs a downbeat. The first and last tempo are carried on to take in every note."""
    bars = _bars(beats)
    metres = _metres(bars, _is_compound(beats, played))
    usual = _usual_counts(bars, metres)
    bars, metres = _split_at_uncertain(bars, metres, usual)
    bars, metres = _padded(bars, metres, usual, played)

    measures: list[Measure] = []
    steps: list[Fraction] = []
    is_pickup = not bars[0][0].downbeat
    signature = next((beat.signature for beat in beats if beat.signature is not None), signature)
    for number, (bar, metre) in enumerate(zip(bars, metres, strict=True), 1 - is_pickup):
        signature = next((b.signature for b in bar if b.signature is not None), signature)
        step = metre.bar_length / usual[metre]
        start, length = measures[-1].end if measures else Fraction(0), step * len(bar)
        lead = max(metre.bar_length - length, Fraction(0)) if number == 0 else Fraction(0)
        measures.append(Measure(start, length, number, metre, lead, key_signature=signature))
        steps += [step] * len(bar)
    offsets = tuple(accumulate(steps[:-1], initial=Fraction(0)))
    seconds = tuple(beat.time for bar in bars for beat in bar)
    return Timeline(tuple(measures), TempoMap(offsets, seconds))


def _bars(beats: list[Beat]) -> list[list[Beat]]:
    starts = [i for i, beat in enumerate(beats) if beat.downbeat or i == 0]
    return [beats[start:end] for start, end in pairwise([*starts, len(beats)])]


def _is_compound(beats: list[Beat], played: Performance) -> bool:
    """Whether more notes fall on thirds of the beat than on its half."""
    place = np.interp(played.onset, [beat.time for beat in beats], np.arange(len(beats))) % 1
    first_third, half, second_third = (
        np.count_nonzero(np.abs(place - part) < 0.06) for part in (1 / 3, 1 / 2, 2 / 3)
    )
    return bool(first_third + second_third > 2 * half + 0.05 * len(place))


def _metres(bars: list[list[Beat]], compound: bool) -> list[Metre]:
    """As the file gives them, or else from each bar's count of beats."""
    given = [next((beat.metre for beat in bar if beat.metre), None) for bar in bars]
    if current := next(filter(None, given), None):
        return [current := metre or current for metre in given]
    counts = [len(bar) for bar in bars]
    if len(bars) > 1:
        # The first and last bar may be incomplete.
        counts[0] = counts[0] if bars[0][0].downbeat else max(counts[:2])
        counts[-1] = max(counts[-2:])
    return [
        Metre(3 * count, 8) if compound else Metre(count, 4, slow=count > 3 and count % 3 == 0)
        for count in counts
    ]


def _usual_counts(bars: list[list[Beat]], metres: list[Metre]) -> dict[Metre, int]:
    """How many beats the file marks in a bar of each metre: 6/8 may have two, or six."""
    counts: defaultdict[Metre, Counter[int]] = defaultdict(Counter)
    for bar, metre in zip(bars[:-1], metres, strict=False):
        if bar[0].downbeat and (2 * metre.numerator) % len(bar) == 0:
            counts[metre][len(bar)] += 1
    return {
        metre: max(seen, key=seen.__getitem__)
        if (seen := counts[metre])
        else int(metre.bar_length / metre.beat_length)
        for metre in metres
    }


def _split_at_uncertain(
    bars: list[list[Beat]], metres: list[Metre], usual: dict[Metre, int]
) -> tuple[list[list[Beat]], list[Metre]]:
    """An uncertain beat where a downbeat is due starts a bar, if whole bars result."""
    pieces = []
    for bar, metre in zip(bars, metres, strict=True):
        whole = bar[0].downbeat and len(bar) % usual[metre] == 0
        due = range(usual[metre], len(bar) * whole, usual[metre])
        cuts = [0, *(i for i in due if bar[i].uncertain), len(bar)]
        pieces += [(bar[start:end], metre) for start, end in pairwise(cuts)]
    return [bar for bar, _ in pieces], [metre for _, metre in pieces]


def _padded(
    bars: list[list[Beat]], metres: list[Metre], usual: dict[Metre, int], played: Performance
) -> tuple[list[list[Beat]], list[Metre]]:
    """Add beats back to the first note, and on to the end of the last note's bar."""
    times = [beat.time for bar in bars for beat in bar]
    first_step, last_step = times[1] - times[0], times[-1] - times[-2]
    early = math.ceil((times[0] - played.onset[0]) / first_step - _EARLY)
    late = max(math.floor((played.onset[-1] - times[-1]) / last_step + _EARLY), 0)
    MAX_BARS.check(len(bars) + early + late)

    count, lacking = usual[metres[0]], 0 if bars[0][0].downbeat else len(bars[0])
    head = [
        Beat(times[0] - i * first_step, downbeat=(i + lacking) % count == 0)
        for i in range(early, 0, -1)
    ]
    count, filled = usual[metres[-1]], len(bars[-1])
    late += -(filled + late) % count
    tail = [
        Beat(times[-1] + i * last_step, downbeat=(filled + i - 1) % count == 0)
        for i in range(1, late + 1)
    ]
    opening = _bars([*head, *bars[0]])
    bars, metres = [*opening, *bars[1:]], [metres[0]] * (len(opening) - 1) + metres
    closing = _bars([*bars[-1], *tail])
    return [*bars[:-1], *closing], metres + [metres[-1]] * (len(closing) - 1)
