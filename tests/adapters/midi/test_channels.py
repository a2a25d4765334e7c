"""Expected notes follow MIDI 1.0, General MIDI 2 and the GS and XG data lists.

Any warning that a test does not expect is an error.
"""

import mido
import pytest
from mido import Message, MetaMessage

from music21_rnbert.adapters.midi import read_midi
from music21_rnbert.core.errors import RnbertWarning

GS_RESET, XG_RESET = "41 10 42 12 40 00 7f 00 41", "43 10 4c 00 00 7e 00"


def controls(*pairs, time=0, channel=0):
    return [
        (time, Message("control_change", control=number, value=value, channel=channel))
        for number, value in pairs
    ]


def exclusive(data, time=0):
    return [(time, Message("sysex", data=bytes.fromhex(data)))]


def bend(semitones, time=0):
    return [(time, Message("pitchwheel", pitch=min(round(4096 * semitones), 8191)))]


def program(number, bank=0, time=0, channel=0):
    change = Message("program_change", program=number, channel=channel)
    return [*controls((0, bank), time=time, channel=channel), (time, change)]


def note(key, start=0, end=4, channel=0):
    kinds = (start, "note_on"), (end, "note_off")
    return [(time, Message(kind, note=key, channel=channel)) for time, kind in kinds]


@pytest.fixture
def tracks(midi_file):
    def save(*each):
        made = [mido.MidiFile(midi_file([], events)).tracks[0] for events in each]
        mido.MidiFile(tracks=made).save(path := midi_file([]))
        return path

    return save


@pytest.mark.parametrize(
    ("events", "pitch"),
    [
        (bend(2), 62),
        (bend(-1), 59),
        (bend(0.3), 60),
        (bend(0.5), 60),
        (bend(-2) + bend(0, 0.2), 60),
        ([each for i in range(32) for each in bend((0, 1, 0, -1)[i % 4], i / 8 + i % 2 / 16)], 60),
        (controls((101, 0), (100, 0), (6, 12)) + bend(-2), 48),
        (bend(2) + controls((121, 0)), 60),
        (controls((101, 0), (100, 2), (6, 67)), 63),
        (controls((101, 0), (100, 2), (6, 67), (96, 0), (121, 0)), 64),
        (controls((101, 0), (100, 2), (99, 1), (98, 8), (6, 67)), 60),
        (controls((101, 0), (100, 1), (6, 0)), 59),
        (controls((101, 0), (100, 2), (6, 67), channel=1), 60),
        (exclusive("7f 7f 04 04 00 3e"), 58),
        (exclusive("7f 7f 04 03 7f 7f"), 60),  # another concert pitch, the same key
        (exclusive("41 10 42 12 40 00 05 42 79"), 62),
        (exclusive("41 10 42 12 40 00 00 00 00 01 08 37"), 60),
        (exclusive("41 10 42 12 40 11 16 45 54"), 65),
        (exclusive("43 10 4c 00 00 06 3d"), 57),
        (exclusive("43 10 4c 08 00 08 41"), 61),
        (exclusive("7f 7f 08 02 00 01 3c 3b 70 00"), 60),  # a temperament
    ],
)
def test_bends_and_tunings_from_any_track(tracks, rows, events, pitch):
    assert rows(read_midi(tracks(note(60), events))) == [(0, 4, pitch)]


def test_a_note_that_is_bent_on_becomes_two(tracks, rows):
    path = tracks(note(60) + bend(1, 2) + bend(2, 2.001))
    assert rows(read_midi(path)) == [(0, 2, 60), (2, 4, 62)]


def test_a_reset_ends_a_tuning(tracks):
    events = exclusive("7f 7f 04 04 00 3e") + exclusive(GS_RESET, 4)
    assert read_midi(tracks(events, note(60) + note(60, 4, 8))).pitch.tolist() == [58, 60]


@pytest.mark.parametrize(
    ("events", "pitches"),
    [
        (exclusive("41 10 42 12 40 11 15 02 18"), [64]),
        (exclusive("41 10 42 12 40 10 15 00 1b"), [60, 64, 67]),
        (exclusive("43 10 4c 08 00 07 02"), [64]),
        (exclusive(XG_RESET) + program(0, bank=127), [64]),
        (exclusive(GS_RESET) + program(0, bank=127), [60, 64]),
        (program(0, bank=120), [64]),
        (controls((0, 120)), [60, 64]),  # a bank waits for its program
        (program(0, bank=121, channel=9), [60, 64, 67]),
        (program(0, bank=127, channel=9), [60, 64]),
        (program(118), [64]),
        ([(0, MetaMessage("midi_port", port=1)), *program(118), *bend(2)], [60, 64]),
    ],
)
def test_which_channels_are_drums(tracks, events, pitches):
    path = tracks(note(60) + note(64, channel=1) + note(67, channel=9), events)
    assert read_midi(path).pitch.tolist() == pitches


def test_tracks_that_share_a_channel_keep_their_own_instruments(tracks):
    path = tracks(program(40) + note(60), program(115) + note(77))
    assert read_midi(path).pitch.tolist() == [60]


def test_a_port_has_its_own_controllers(tracks, rows):
    other = [(0, MetaMessage("midi_port", port=1)), *note(64), *controls((123, 0), time=1)]
    assert rows(read_midi(tracks(note(60), other))) == [(0, 4, 60), (0, 1, 64)]


def test_sostenuto_holds_only_the_keys_that_were_down(tracks, rows):
    pedal = controls((66, 127), time=0.5) + controls((66, 100), time=1.5)
    path = tracks(note(48, 0, 1) + note(64, 1, 2) + pedal + controls((66, 0), time=4))
    assert rows(read_midi(path)) == [(0, 4, 48), (1, 2, 64)]


def test_a_note_may_end_in_another_track(tracks, rows):
    start, end = note(60, 0, 1)
    assert rows(read_midi(tracks([start, *note(64, 1, 4)], [end]))) == [(0, 1, 60), (1, 4, 64)]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (note(64, 4)[:1], "a note is never ended"),
        ([(4, MetaMessage("time_signature", numerator=0))], "a time signature has no beats"),
        ([(4, MetaMessage("time_signature", denominator=256))], "a time signature"),
        (exclusive("7f 7f 08 02 00 01 3c 3e 00 00", 4), "a tuning table"),
        (program(0, bank=127, time=4, channel=1) + note(40, 4, 5, 1), "bank 126 or 127"),
    ],
)
def test_what_cannot_be_followed_is_named_with_its_bar(tracks, events, message):
    with pytest.warns(RnbertWarning, match=f"piece.mid: bar 2: {message}") as caught:
        read_midi(tracks(note(60, 0, 8), events))
    assert len(caught) == 1


def test_a_free_performance_has_times_for_bars(tracks):
    with pytest.warns(RnbertWarning, match=r"time 1\.1 s: a note is never ended"):
        read_midi(tracks(note(60, 0.31, 5) + note(64, 2.23)[:1]))


def test_smpte_time_with_a_tempo_has_bars(midi_file, rows):
    metre = MetaMessage("time_signature", numerator=3)
    tempos = [(t, MetaMessage("set_tempo", tempo=n)) for t, n in ((0, 1_000_000), (3, 500_000))]
    path = midi_file([(0, 3, 60), (3, 4.5, 67)], [(0, metre), *tempos], ticks=1000)  # in seconds
    content = path.read_bytes()
    path.write_bytes(content[:12] + bytes([256 - 25, 40]) + content[14:])
    notes = read_midi(path)
    assert rows(notes) == [(0, 3, 60), (3, 6, 67)]
    assert [bar.start for bar in notes.timeline.measures] == [0, 3]


def test_a_foreign_chunk_is_named_if_it_holds_notes(tracks):
    path = tracks(note(60))
    content = path.read_bytes()
    path.write_bytes(content + b"Mtrk" + content[18:])
    with pytest.warns(RnbertWarning, match=f"chunk 'Mtrk' at byte {len(content)}: .* left out"):
        assert len(read_midi(path)) == 1
