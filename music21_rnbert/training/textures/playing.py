"""Play a piece as a pianist might, and read that back as a MIDI file without beats is read."""

from dataclasses import replace

import numpy as np

from music21_rnbert.adapters.midi.bars import bars_of
from music21_rnbert.adapters.midi.played import Performance, likely_quarter, on_clock
from music21_rnbert.core.notes import TICKS_PER_QUARTER, UNSPELLED, Floats, Ints, to_quarters
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.slicing import to_steps
from music21_rnbert.training.textures.columns import cell_at, retimed, together
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.variant import Rewritten

# Seconds: between attacks as a rule, between the quickest ones, and to a quarter note.
_USUAL_GAP, _LEAST_GAP, _QUARTER = (0.11, 0.4), 0.07, (0.22, 2.0)
# Spreads of the logarithm of the tempo, and the most that a passage's last beat is drawn out.
_BY_PASSAGE, _RUBATO, _RITARDANDO = 0.15, (0.03, 0.15), 0.6
# Seconds: unevenness, the melody's lead, and the delay for each octave of a rolled chord.
_UNEVEN, _MELODY_LEAD, _ROLL = (0.005, 0.018), 0.03, 0.06
_ROLLED = 0.04  # of the chords that are long enough
# Seconds: a legato's overlap, a staccato's length, and the pedal's lag behind a new harmony.
_OVERLAP, _STACCATO, _PEDAL_LAG = 0.07, 0.06, 0.06


def play(piece: Rewritable) -> Rewritten:
    """The result is unspelled and unmetred, and its timeline is only a clock."""
    played, order = _performance(piece)
    quarter = likely_quarter(played)
    onset, release = on_clock(played, quarter)
    written = piece.notes.where(order)
    bars = bars_of({}, {}, to_quarters(release.max()))
    notes = replace(
        retimed(written, onset, release),
        tpc=np.full_like(onset, UNSPELLED),
        part=np.zeros_like(onset),
        timeline=Timeline(bars, TempoMap(seconds=(0.0, quarter))),
        metred=False,
    )
    heard, meant = np.append(onset, release.max()), np.append(written.onset, piece.cuts[-1])
    return Rewritten(together(notes), _anchors(to_steps(heard), meant))


def _anchors(steps: Ints, written: Ints) -> tuple[Ints, Ints]:
    """Where notes of two written chords are heard as one, the greater number decides."""
    order = np.lexsort((written, steps))
    heard, first, count = np.unique(steps[order], return_index=True, return_counts=True)
    return heard, np.maximum.accumulate(written[order][first + count // 2])


def _performance(piece: Rewritable) -> tuple[Performance, Ints]:
    """Also the index of each of its notes in the piece."""
    notes, random = piece.notes, piece.random
    clock = _clock(piece)
    due, ends = np.interp(notes.onset, *clock), np.interp(notes.release, *clock)
    onset = due + _asynchrony(piece, ends - due)

    touch = piece.chance(notes.onset)
    detached = (touch < random.uniform(0, 0.5)) & (ends - due < 0.5)
    legato = ends + _OVERLAP * (2 * touch - 1) + random.normal(0, 0.02, len(notes))
    release = np.maximum(np.where(detached, due + 0.35 * (ends - due), legato), onset + _STACCATO)

    # The pedal is changed just after each new harmony, and blurs it for a moment.
    lifts = np.interp(piece.harmonies.edges, *clock) + _PEDAL_LAG
    pedalled = (piece.chance(notes.onset) < random.uniform(0.1, 1.1)) & ~detached
    lifted = lifts[piece.harmonies.at(notes.release - 1) + 1]
    damped = np.where(pedalled, np.maximum(lifted, release), release)

    order = np.argsort(onset, kind="stable")
    onset, release, damped = np.stack([onset, release, damped])[:, order] - onset.min()
    return Performance(onset, release, damped, notes.pitch[order]), order


def _clock(piece: Rewritable) -> tuple[Ints, Floats]:
    """The beats in ticks and in seconds."""
    random = piece.random
    gaps = np.diff(np.append(np.unique(piece.notes.onset), piece.cuts[-1])) / TICKS_PER_QUARTER
    quick, usual = np.sort(gaps)[[len(gaps) // 10, len(gaps) // 2]]
    pace = max(np.exp(random.uniform(*np.log(_USUAL_GAP))) / usual, _LEAST_GAP / quick)

    ticks = np.append(piece.beats, piece.barlines[-1])
    start, end = ticks[:-1], ticks[1:]
    sway = np.convolve(random.normal(size=len(start) + 3), np.full(4, 0.5), "valid")
    stretch = random.uniform(*_RUBATO) * sway + _BY_PASSAGE * (2 * piece.chance(start) - 1)
    stretch += _RITARDANDO * piece.chance(start) ** 2 * np.isin(end, piece.passages)
    seconds = np.clip(pace, *_QUARTER) * np.exp(stretch) * (end - start) / TICKS_PER_QUARTER
    return ticks, np.append(0, np.cumsum(seconds))


def _asynchrony(piece: Rewritable, length: Floats) -> Floats:
    """How many seconds late each note is; `length` is in seconds too."""
    notes, random = piece.notes, piece.random
    late = random.normal(0, random.uniform(*_UNEVEN), len(notes))
    late -= _MELODY_LEAD * piece.chance(notes.onset) * piece.is_melody
    cut = cell_at(piece.cuts, notes.onset)
    rolled = (random.random(len(piece.cuts)) < _ROLLED)[cut] & (length > 8 * _ROLL)
    # A rolled chord arrives on the beat, so its bass is early.
    return late - rolled * _ROLL * (piece.highest[cut] - notes.pitch) / 12
