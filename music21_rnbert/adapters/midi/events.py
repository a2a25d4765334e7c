"""What a MIDI file says, before any of it is interpreted."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import mido
import numpy as np

from music21_rnbert.adapters.midi.tidying import tidied, unwrapped
from music21_rnbert.adapters.midi.tracks import FINEST_UNIT, MergedTracks
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_HOURS, MAX_MIDI_SIZE, MAX_QUARTERS, in_file
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.tempo import DEFAULT_QUARTERS_PER_MINUTE, TempoMap
from music21_rnbert.core.timeline import Metre

_BARLINES_PER_QUARTER = FINEST_UNIT // 4
_FINEST_TEMPO_CHANGE = 960  # parts of a quarter note, in SMPTE time
_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Recording:
    """The pitched notes of a file in order of onset, timed in the file's own quarter notes.

    `release` is when the key rises and `damped` when the sound stops, which the sustain pedal may
    put off. `has_beat` is False for SMPTE time without a tempo or metre, whose quarters are only
    half seconds. `remarks` has the times of each thing that the user must be told.
    """

    onset: Floats
    release: Floats
    damped: Floats
    pitch: Ints
    part: Ints
    tempo: TempoMap
    metres: dict[Fraction, Metre]
    signatures: dict[Fraction, int]
    has_beat: bool
    impossible_metres: Floats
    remarks: dict[str, Floats]

    @property
    def has_default_click(self) -> bool:
        """Whether the file is in 4/4 at 120 throughout, as one that says nothing is."""
        return self.tempo == TempoMap() and set(self.metres.values()) <= {Metre()}


def read_recording(path: Path) -> Recording:
    file, refusal = _open(path), in_file(path, ScoreError)
    is_smpte = file.ticks_per_beat <= 0
    quarter = _smpte_quarter(file.ticks_per_beat) if is_smpte else Fraction(file.ticks_per_beat)
    if not quarter:
        raise ScoreError(f"{path}: the MIDI header gives no ticks to a quarter note")
    events = MergedTracks(file.tracks, float(quarter))
    if not events.has_notes:
        held = "only drums" if events.has_drums else "no notes"
        raise ScoreError(f"{path}: the MIDI file holds {held}, so there is nothing to analyse")

    def quarters(ticks: Ints | list[int]) -> Floats:
        plain = np.asarray(ticks) / float(quarter)
        return _at_tempo(plain, events.tempos, float(quarter)) if is_smpte else plain

    def rounded(ticks: Iterable[int], parts: int) -> list[Fraction]:
        return [Fraction(round(each * parts), parts) for each in quarters(list(ticks)).tolist()]

    def by_barline(values: dict[int, _Value]) -> dict[Fraction, _Value]:
        """Some sequencers write a signature a few ticks after its barline."""
        return dict(zip(rounded(values, _BARLINES_PER_QUARTER), values.values(), strict=True))

    onset, release, damped, pitch, part = events.notes(refusal)
    changes = rounded(events.tempos, _FINEST_TEMPO_CHANGE if is_smpte else int(quarter))
    tempo = TempoMap.from_tempos(list(zip(changes, events.tempos.values(), strict=True)))
    length = Fraction(quarters(damped).max())
    MAX_HOURS.check(tempo.to_seconds(length) / 3600, refusal)
    MAX_QUARTERS.check(length, refusal)
    ignored = [t for t in events.impossible_metres if t not in events.metres and t < release.max()]
    return Recording(
        onset=quarters(onset),
        release=quarters(release),
        damped=quarters(damped),
        pitch=pitch,
        part=part,
        tempo=tempo,
        metres=by_barline(events.metres),
        signatures=by_barline(events.signatures),
        has_beat=not is_smpte or bool(events.tempos or events.metres),
        impossible_metres=quarters(ignored),
        remarks={remark: quarters(ticks) for remark, ticks in events.remarks.items() if ticks},
    )


def _at_tempo(plain: Floats, tempos: dict[int, float], quarter: float) -> Floats:
    """SMPTE ticks keep their length, so the tempo says how many of them make a quarter note."""
    ticks, speeds = np.array(sorted({0: DEFAULT_QUARTERS_PER_MINUTE, **tempos}.items())).T
    starts, rates = ticks / quarter, speeds / DEFAULT_QUARTERS_PER_MINUTE
    offsets = np.append(0, np.cumsum(np.diff(starts) * rates[:-1]))
    latest = np.searchsorted(starts, plain, "right") - 1
    return offsets[latest] + (plain - starts[latest]) * rates[latest]


def _open(path: Path) -> mido.MidiFile:
    MAX_MIDI_SIZE.check_size(path, ScoreError)
    try:
        content = unwrapped(path.read_bytes())
    except OSError as error:
        raise ScoreError(f"{path}: cannot be read: {error.strerror}") from error
    if not content.startswith(b"MThd"):
        raise ScoreError(f"{path}: this is {'not a MIDI file' if content else 'an empty file'}")
    try:
        file = mido.MidiFile(file=io.BytesIO(tidied(content, path)), clip=True)
    except EOFError as error:
        raise ScoreError(f"{path}: the MIDI file is cut off before its end") from error
    except (OSError, ValueError, LookupError, mido.KeySignatureError) as error:
        raise ScoreError(f"{path}: the MIDI file is damaged: {error}") from error
    if file.type == 2 and len(file.tracks) > 1:
        raise ScoreError(
            f"{path}: a type 2 MIDI file holds separate sequences, not one piece; save the one to "
            "analyse as type 0 or 1"
        )
    return file


def _smpte_quarter(division: int) -> Fraction:
    """Ticks to a quarter note at the default tempo. The high byte is minus the frame rate."""
    frames, ticks_per_frame = -(division >> 8), division & 0xFF
    rate = Fraction(30000, 1001) if frames == 29 else Fraction(frames)
    return rate * ticks_per_frame * 60 / Fraction(DEFAULT_QUARTERS_PER_MINUTE)
