"""Read a MIDI file, written or played, as notes (see docs/formats/midi.md)."""

import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np

from music21_rnbert.adapters.midi import beat_bars, played, written
from music21_rnbert.adapters.midi.bars import bars_of, beats_of
from music21_rnbert.adapters.midi.beat_files import read_beats
from music21_rnbert.adapters.midi.events import Recording, read_recording
from music21_rnbert.adapters.midi.played import Performance
from music21_rnbert.adapters.reading_warnings import warn_of_places
from music21_rnbert.adapters.sizes import within_limits
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import UNSPELLED, Floats, Ints, Notes, to_quarters
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Timeline

__all__ = ["read_midi"]

_LOOSE = 0.125  # quarter notes
_NO_METRE = "a time signature has no beats or a unit below 1/64, so the metre before it goes on"


def read_midi(path: Path, beats: Path | None = None) -> Notes:
    """The pitched notes, unspelled.

    Bars come from the beat file, or else from the MIDI file if its notes keep to its own beat.
    A free performance without a beat file has none, and is not `metred`.
    """
    recording = read_recording(path)
    try:
        notes = within_limits(_interpret(recording, beats))
    except ScoreError as error:
        raise ScoreError(f"{path}: {error}") from error
    _warn(recording, notes.timeline if notes.metred and beats is None else None, path)
    return notes


def _warn(recording: Recording, own_bars: Timeline | None, path: Path) -> None:
    """Name bars if they are the file's own, and otherwise times."""
    remarks = recording.remarks | ({_NO_METRE: recording.impossible_metres} if own_bars else {})
    for remark, quarters in remarks.items():
        times = np.unique(quarters)
        if own_bars:
            places = [own_bars.locate(Fraction(each)).measure.name for each in times]
        else:
            places = [f"{each:.1f} s" for each in _seconds(times, recording.tempo)]
        warn_of_places("bar" if own_bars else "time", list(dict.fromkeys(places)), remark, path)


def _interpret(recording: Recording, beats: Path | None) -> Notes:
    if beats is None and recording.has_beat and written.is_on_grid(recording.onset):
        onset, release = written.note_values(recording.onset, recording.release)
        timeline = _own_timeline(recording, to_quarters(release.max()))
        return _notes(recording, onset, release, timeline)

    times = (recording.onset, recording.release, recording.damped)
    onset_seconds, release_seconds, damped = (_seconds(each, recording.tempo) for each in times)
    performance = Performance(onset_seconds, release_seconds, damped, recording.pitch)
    signature = recording.signatures[min(recording.signatures)] if recording.signatures else None
    if beats is not None:
        timeline = _beat_timeline(beats, performance, signature)
        grid = [*timeline.tempo.offsets, timeline.end]
    elif recording.has_beat and played.follows_click(
        performance, recording.onset, default_click=recording.has_default_click
    ):
        # The last chord may be struck a little before its bar, or held a little beyond it.
        end = max(recording.onset[-1] + _LOOSE, recording.release.max() - _LOOSE)
        timeline = _own_timeline(recording, Fraction(end))
        grid = beats_of(timeline)
    else:
        return _without_beats(recording, performance, signature)
    return _notes(recording, *played.on_beats(performance, grid, timeline.tempo), timeline)


def _without_beats(recording: Recording, performance: Performance, signature: int | None) -> Notes:
    quarter = played.likely_quarter(performance)
    onset, release = played.on_clock(performance, quarter)
    signatures = {} if signature is None else {Fraction(0): signature}
    bars = bars_of({}, signatures, to_quarters(release.max()))
    clock = Timeline(bars, TempoMap(seconds=(0.0, quarter)))
    return _notes(recording, onset, release, clock, metred=False)


def _own_timeline(recording: Recording, end: Fraction) -> Timeline:
    return Timeline(bars_of(recording.metres, recording.signatures, end), recording.tempo)


def _beat_timeline(path: Path, performance: Performance, signature: int | None) -> Timeline:
    beats = read_beats(path)
    beat_bars.check_cover(beats, performance)
    if not any(beat.downbeat for beat in beats):
        beats = beat_bars.with_guessed_downbeats(beats, performance)
        message = f"{path} marks no downbeats, so the bars are guessed from the notes"
        warnings.warn(message, RnbertWarning, stacklevel=4)
    return beat_bars.timeline_of(beats, performance, signature)


def _seconds(quarters: Floats, tempo: TempoMap) -> Floats:
    beyond = max(Fraction(quarters.max()), tempo.offsets[-1]) + 1
    offsets = np.array([*tempo.offsets, beyond], dtype=float)
    return np.interp(quarters, offsets, [*tempo.seconds, tempo.to_seconds(beyond)])


def _notes(
    recording: Recording, onset: Ints, release: Ints, timeline: Timeline, *, metred: bool = True
) -> Notes:
    notes = Notes(
        onset=onset,
        duration=release - onset,
        pitch=recording.pitch,
        tpc=np.full_like(onset, UNSPELLED),
        tied=np.zeros(len(onset), dtype=bool),
        part=recording.part,
        timeline=timeline,
        metred=metred,
    )
    return notes.where(np.lexsort((notes.pitch, notes.onset)))
