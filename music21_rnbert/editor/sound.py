"""What the page's synthesiser plays, as MIDI pitches and seconds."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes, to_quarters, to_ticks
from music21_rnbert.core.pitch import pitch_from

_LOWEST_BASS, _LOWEST_UPPER_VOICE = 41, 57  # F2 and A3


def performance(notes: Notes, moments: Sequence[Fraction]) -> dict[str, Any]:
    """`notes` has each struck note's start, end and pitch. `clock` maps ticks to seconds."""
    tempo = notes.timeline.tempo
    ticks = {*notes.onset.tolist(), *notes.release.tolist(), *map(to_ticks, moments)}
    seconds = {tick: round(tempo.to_seconds(to_quarters(tick)), 3) for tick in ticks}
    struck: list[list[float]] = []
    ending: dict[tuple[int, int], list[float]] = {}
    columns = notes.onset, notes.release, notes.pitch, notes.tied
    for onset, release, pitch, tied in zip(*(each.tolist() for each in columns), strict=True):
        if not (tied and (note := ending.get((onset, pitch)))):
            struck.append(note := [seconds[onset], 0, pitch])
        note[1], ending[release, pitch] = seconds[release], note
    end = notes.timeline.end
    clock = [(tick, seconds[tick]) for tick in map(to_ticks, moments)]
    return {"notes": struck, "clock": [*clock, (to_ticks(end), round(tempo.to_seconds(end), 3))]}


def voicing(label: Label) -> list[int]:
    """The chord in close position over its bass, and over any pedal."""
    if label.chord is None:
        return []
    pedal = [] if label.pedal is None else [pitch_from(_LOWEST_BASS - 12, label.pedal)]
    upper = sorted({pitch_from(_LOWEST_UPPER_VOICE, tone) for tone in label.chord.tones})
    return [*pedal, pitch_from(_LOWEST_BASS, label.chord.bass), *upper]
