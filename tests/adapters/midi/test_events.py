"""Expected times follow the MIDI 1.0 specification."""

from pathlib import Path

import pytest
from mido import Message

from music21_rnbert.adapters.midi import read_midi
from music21_rnbert.adapters.midi.events import read_recording

FAULTS = Path(__file__).parents[2] / "data" / "faults"


def control(time, number, value=0, channel=0):
    return time, Message("control_change", control=number, value=value, channel=channel)


@pytest.mark.parametrize("name", ["all-notes-off.mid", "riff.mid"])
def test_all_notes_off_and_a_riff_wrapper(name, rows):
    assert rows(read_midi(FAULTS / name)) == [(0, 1, 60), (1, 2, 64)]


@pytest.mark.parametrize(
    ("event", "release", "damped"),
    [
        (control(1, 120), 1, 1),
        (control(3, 121), 2, 3),
        (control(1, 122), 2, 4),
        *((control(1, number), 1, 4) for number in range(123, 128)),
        (control(1, 123, channel=1), 2, 4),
    ],
)
def test_channel_modes_under_the_pedal(midi_file, event, release, damped):
    heard = read_recording(midi_file([(0, 2, 60)], [control(0, 64, 127), event, control(4, 64)]))
    assert (heard.release[0], heard.damped[0]) == (release, damped)


def test_tracks_that_the_header_does_not_count_are_read(midi_file):
    path = midi_file([(0, 1, 60)])
    path.write_bytes(path.read_bytes() + path.read_bytes()[14:])
    assert read_recording(path).pitch.tolist() == [60, 60]
