"""What a MIDI file says, before any of it is interpreted."""

import io
from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import mido
import numpy as np

from music21_rnbert.adapters.midi.tidying import tidied, unwrapped
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_HOURS, MAX_MIDI_SIZE, MAX_QUARTERS, in_file
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.core.tempo import DEFAULT_QUARTERS_PER_MINUTE, TempoMap
from music21_rnbert.core.timeline import Metre

_DRUM_CHANNEL = 9
_FIRST_UNPITCHED_PROGRAM = 115  # from the wood block on, General MIDI has drums and noises
_SUSTAIN, _PEDAL_DOWN = 64, 64
_ALL_SOUND_OFF, _RESET_CONTROLLERS, _ALL_NOTES_OFF = 120, 121, 123  # 124 to 127 end notes too
_NEVER = np.iinfo(np.int64).max
_FINEST_UNIT = 64
_BARLINES_PER_QUARTER = _FINEST_UNIT // 4


@dataclass(frozen=True, eq=False)
class Recording:
    """The pitched notes of a file in order of onset, timed in the file's own quarter notes.

    `release` is when the key rises and `damped` when the sound stops, which the sustain pedal may
    put off. `has_beat` is False for SMPTE time, whose quarters are only half seconds.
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

    @property
    def has_default_click(self) -> bool:
        """Whether the file is in 4/4 at 120 throughout, as one that says nothing is."""
        return self.tempo == TempoMap() and set(self.metres.values()) <= {Metre()}


def read_recording(path: Path) -> Recording:
    file = _open(path)
    has_beat = file.ticks_per_beat > 0
    quarter = Fraction(file.ticks_per_beat) if has_beat else _smpte_quarter(file.ticks_per_beat)
    if not quarter:
        raise ScoreError(f"{path}: the MIDI header gives no ticks to a quarter note")
    events = _Events()
    for number, track in enumerate(file.tracks):
        events.add_track(number, track)
    if not events.strikes:
        held = "only drums" if events.has_drums else "no notes"
        raise ScoreError(f"{path}: the MIDI file holds {held}, so there is nothing to analyse")

    onset, release, damped, pitch, part = events.notes()
    tempos = [(tick / quarter, bpm) for tick, bpm in events.tempos.items() if has_beat]
    tempo = TempoMap.from_tempos(tempos)
    length = int(damped.max()) / quarter
    MAX_HOURS.check(tempo.to_seconds(length) / 3600, in_file(path, ScoreError))
    MAX_QUARTERS.check(length, in_file(path, ScoreError))

    def barline(tick: int) -> Fraction:
        """Some sequencers write a signature a few ticks after its barline."""
        return Fraction(round(tick / quarter * _BARLINES_PER_QUARTER), _BARLINES_PER_QUARTER)

    return Recording(
        onset=onset / float(quarter),
        release=release / float(quarter),
        damped=damped / float(quarter),
        pitch=pitch,
        part=part,
        tempo=tempo,
        metres={barline(tick): metre for tick, metre in events.metres.items()},
        signatures={barline(tick): sharps for tick, sharps in events.signatures.items()},
        has_beat=has_beat,
    )


def _open(path: Path) -> mido.MidiFile:
    MAX_MIDI_SIZE.check_size(path, ScoreError)
    try:
        content = unwrapped(path.read_bytes())
    except OSError as error:
        raise ScoreError(f"{path}: cannot be read: {error.strerror}") from error
    if not content.startswith(b"MThd"):
        raise ScoreError(f"{path}: this is {'not a MIDI file' if content else 'an empty file'}")
    try:
        file = mido.MidiFile(file=io.BytesIO(tidied(content, in_file(path, ScoreError))), clip=True)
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


class _Events:
    """The events that matter, by tick. Notes are filed by track, channel and pitch."""

    def __init__(self) -> None:
        self.strikes: defaultdict[tuple[int, int, int], list[int]] = defaultdict(list)
        self.lifts: defaultdict[tuple[int, int, int], list[int]] = defaultdict(list)
        self.pedals: defaultdict[int, list[tuple[int, bool]]] = defaultdict(list)
        self.notes_off: defaultdict[int, list[int]] = defaultdict(list)
        self.sound_off: defaultdict[int, list[int]] = defaultdict(list)
        self.tempos: dict[int, float] = {}
        self.metres: dict[int, Metre] = {}
        self.signatures: dict[int, int] = {}
        self.has_drums = False
        self.last_tick = 0

    def add_track(self, number: int, track: mido.MidiTrack) -> None:
        tick, unpitched = 0, {_DRUM_CHANNEL}
        for event in track:
            tick += event.time
            if event.is_meta:
                self._add_meta(tick, event)
            elif event.type == "note_on" and event.velocity:
                if event.channel in unpitched:
                    self.has_drums = True
                else:
                    self.strikes[number, event.channel, event.note].append(tick)
            elif event.type in ("note_on", "note_off"):
                self.lifts[number, event.channel, event.note].append(tick)
            elif event.is_cc():
                self._add_control(tick, event)
            elif event.type == "program_change" and event.channel != _DRUM_CHANNEL:
                unpitched.discard(event.channel)
                if event.program >= _FIRST_UNPITCHED_PROGRAM:
                    unpitched.add(event.channel)
        self.last_tick = max(self.last_tick, tick)

    def _add_control(self, tick: int, event: mido.Message) -> None:
        if event.control == _SUSTAIN:
            self.pedals[event.channel].append((tick, event.value >= _PEDAL_DOWN))
        elif event.control == _RESET_CONTROLLERS:
            self.pedals[event.channel].append((tick, False))
        elif event.control == _ALL_SOUND_OFF:
            self.sound_off[event.channel].append(tick)
        elif event.control >= _ALL_NOTES_OFF:
            self.notes_off[event.channel].append(tick)

    def _add_meta(self, tick: int, event: mido.MetaMessage) -> None:
        if event.type == "set_tempo" and event.tempo:
            self.tempos[tick] = mido.tempo2bpm(event.tempo)
        elif event.type == "time_signature":
            if event.numerator and event.denominator <= _FINEST_UNIT:
                self.metres[tick] = Metre(event.numerator, event.denominator)
        elif event.type == "key_signature":
            key = Key(parse_note(event.key.removesuffix("m")), minor=event.key.endswith("m"))
            # Transposing instruments in later tracks may give their own signatures.
            self.signatures.setdefault(tick, key.signature)

    def notes(self) -> Ints:
        """Five rows: onset, release and damping in ticks, pitch and part."""
        pedals = {
            channel: np.array(sorted(changes, key=lambda change: change[0])).T
            for channel, changes in self.pedals.items()
        }
        parts = {part: i for i, part in enumerate(sorted({key[:2] for key in self.strikes}))}
        notes_off, sound_off = (
            {channel: np.sort([*ticks[channel], _NEVER]) for channel in range(16)}
            for ticks in (self.notes_off, self.sound_off)
        )
        blocks = []
        for (track, channel, pitch), strikes in self.strikes.items():
            onset = np.array(strikes)
            release = _releases(onset, self.lifts[track, channel, pitch], self.last_tick)
            damped = release = _cut_short(onset, release, notes_off[channel])
            if channel in pedals:
                again = np.append(onset[1:], _NEVER)
                damped = np.maximum(np.minimum(_damped(release, *pedals[channel]), again), release)
            release, damped = (_cut_short(onset, t, sound_off[channel]) for t in (release, damped))
            blocks.append(np.broadcast_arrays(onset, release, damped, pitch, parts[track, channel]))
        table = np.concatenate(blocks, axis=1)
        return table[:, np.argsort(table[0], kind="stable")]


def _releases(onset: Ints, lifts: list[int], end: int) -> Ints:
    """Pair the strikes of one key with its lifts in turn or, if some are missing, by nearness."""
    if len(lifts) == len(onset) and (onset <= lifts).all():
        return np.array(lifts)
    stops = np.sort([*lifts, *onset, end])
    return stops[np.minimum(np.searchsorted(stops, onset, "right"), len(stops) - 1)]


def _cut_short(onset: Ints, end: Ints, stops: Ints) -> Ints:
    return np.minimum(end, stops[np.searchsorted(stops, onset, "right")])


def _damped(release: Ints, ticks: Ints, down: Ints) -> Ints:
    """When the pedal next rises, for keys let go while it is down. A stuck pedal is ignored."""
    last_change = np.searchsorted(ticks, release, "left") - 1
    rises = np.append(ticks[down == 0], -1)
    next_rise = rises[np.searchsorted(rises[:-1], release)]
    return np.where((last_change >= 0) & (down[last_change] == 1), next_rise, release)
