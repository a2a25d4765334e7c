from fractions import Fraction

import mido
import pytest

from music21_rnbert.core.notes import to_quarters


@pytest.fixture
def midi_file(tmp_path):
    """Save (onset, release, pitch) rows and (time, message) events, timed in quarter notes."""

    def save(notes, events=(), *, ticks=480, channel=0, kind=1):
        timed = list(events)
        for onset, release, pitch in notes:
            timed.append((onset, mido.Message("note_on", note=pitch, channel=channel)))
            if release is not None:
                timed.append((release, mido.Message("note_off", note=pitch, channel=channel)))
        file = mido.MidiFile(type=kind, ticks_per_beat=ticks)
        track, now = file.add_track(), 0
        for time, message in sorted(timed, key=lambda event: event[0]):
            track.append(message.copy(time=round(time * ticks) - now))
            now = round(time * ticks)
        file.save(tmp_path / "piece.mid")
        return tmp_path / "piece.mid"

    return save


@pytest.fixture
def rows():
    """Notes as (onset, release, pitch), in quarter notes."""

    def as_rows(notes) -> list[tuple[Fraction, Fraction, int]]:
        times = (map(to_quarters, column) for column in (notes.onset, notes.release))
        return list(zip(*times, notes.pitch.tolist(), strict=True))

    return as_rows
