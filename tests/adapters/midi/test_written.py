from fractions import Fraction as F

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mido import Message, MetaMessage

from music21_rnbert.adapters.midi import read_midi
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.pipeline.analyze import analyze


def metre(time, numerator, denominator):
    return time, MetaMessage("time_signature", numerator=numerator, denominator=denominator)


def bars(notes):
    return [(m.number, str(m.metre), m.lead, m.length) for m in notes.timeline.measures]


def test_drums_are_left_out(awkward):
    assert len(read_midi(awkward / "drums.mid")) == 16
    analysis = analyze(awkward / "drums.mid")
    assert [f"{label.key}:{label.figure}" for label in analysis] == ["F:I", "F:IV", "F:V7", "F:I"]


def test_a_file_without_metre_is_in_four_and_has_one_spelling(awkward):
    notes = read_midi(awkward / "no-metre.mid")
    assert (len(notes), notes.metred, notes.spelled.any()) == (16, True, False)
    assert bars(notes) == [(number, "4/4", 0, 4) for number in (1, 2, 3, 4)]
    assert notes.timeline.tempo.to_seconds(notes.timeline.end) == pytest.approx(9.6)
    analysis = analyze(awkward / "no-metre.mid")
    assert [label.figure for label in analysis] == ["I", "IV", "V7", "I"]
    assert {str(label.key) for label in analysis} in ({"Db"}, {"C#"})


@pytest.mark.parametrize("kind", [0, 1])
@pytest.mark.parametrize("gate", [1, 0.997, 0.95, 0.9, 1.03])
def test_releases_are_mended_to_note_values(midi_file, rows, gate, kind):
    values = [(0, 4), (4, F(1, 3)), (F(13, 3), F(2, 3)), (5, F(3, 4)), (F(23, 4), F(1, 4)), (6, 2)]
    notes = [(onset, onset + length * gate, 60 + i) for i, (onset, length) in enumerate(values)]
    expected = [(onset, onset + length, 60 + i) for i, (onset, length) in enumerate(values)]
    assert rows(read_midi(midi_file(notes, kind=kind))) == expected


def test_short_metres_are_pickups_and_split_bars(midi_file):
    metres = [metre(0, 1, 4), metre(1, 3, 4), metre(4, 2, 4), metre(6, 1, 4), metre(7, 3, 4)]
    notes = read_midi(midi_file([(0, 12, 60)], [*metres, metre(10, 6, 8)]))
    assert bars(notes) == [
        (0, "3/4", 2, 1),
        (1, "3/4", 0, 3),
        (2, "3/4", 0, 2),
        (2, "3/4", 2, 1),
        (3, "3/4", 0, 3),
        (4, "6/8", 0, 3),
    ]


def test_a_time_signature_one_tick_late_is_no_pickup(midi_file):
    notes = read_midi(midi_file([(0, 3, 60)], [metre(1 / 480, 3, 4)]))
    assert bars(notes) == [(1, "3/4", 0, 3)]


def test_tempos_and_key_signatures_are_followed(midi_file):
    events = [
        (0, MetaMessage("key_signature", key="Bbm")),
        (4, MetaMessage("key_signature", key="D")),
        (4, MetaMessage("set_tempo", tempo=1_000_000)),
    ]
    timeline = read_midi(midi_file([(0, 8, 60)], events)).timeline
    assert [measure.key_signature for measure in timeline.measures] == [-5, 2]
    assert timeline.tempo.to_seconds(F(8)) == 6


def test_an_impossible_key_signature_is_passed_over(midi_file):
    path = midi_file([(0, 4, 60)], [(0, MetaMessage("key_signature", key="C"))])
    path.write_bytes(path.read_bytes().replace(b"\xff\x59\x02\x00\x00", b"\xff\x59\x02\x10\xff"))
    assert read_midi(path).timeline.measures[0].key_signature is None


def test_unisons_and_missing_releases_do_not_hang(midi_file, rows):
    notes = [(0, 1, 60), (0, 2, 60), (0, None, 64), (2, 3, 64), (3, None, 67), (3, 4, 48)]
    expected = [(0, 1, 60), (0, 2, 60), (0, 2, 64), (2, 3, 64), (3, 4, 48), (3, 4, 67)]
    with pytest.warns(RnbertWarning, match="bar 1: a note is never ended"):
        assert rows(read_midi(midi_file(notes))) == expected


def test_smpte_time_is_read_as_a_performance(midi_file):
    path = midi_file([(0, 2, 60), (2, 4, 67)], ticks=500)
    content = path.read_bytes()
    path.write_bytes(content[:12] + bytes([256 - 25, 40]) + content[14:])  # 1,000 ticks a second
    analysis = analyze(path)
    assert (analysis.timeline, analysis[0].start, analysis[-1].end >= 2) == (None, 0, True)


@pytest.mark.parametrize(
    ("notes", "options", "message"),
    [
        ([], {}, "holds no notes"),
        ([(0, 1, 36)], {"channel": 9}, "holds only drums"),
        ([(0, 1, 60)], {"events": [(0, Message("program_change", program=116))]}, "only drums"),
        ([(0, 50_400, 60)], {}, "limit of 6 hours"),
        ([(0, 4000, 60)], {"events": [metre(0, 1, 64)]}, "limit of 50,000 bars"),
    ],
)
def test_files_with_nothing_or_too_much_are_refused(midi_file, notes, options, message):
    with pytest.raises(ScoreError, match=f"piece.mid: .*{message}"):
        read_midi(midi_file(notes, **options))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: b"", "an empty file"),
        (lambda content: b"<score/>", "not a MIDI file"),
        (lambda content: content[:-5], "cut off"),
        (lambda content: content.replace(b"MTrk", b"MTrx"), "damaged"),
        (lambda content: content[:12] + bytes(2) + content[14:], "no ticks"),
        (lambda content: content + bytes(5_000_000), "limit .* 5 MB"),
    ],
)
def test_broken_files_are_refused(midi_file, change, message):
    path = midi_file([(0, 1, 60)])
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(ScoreError, match=message):
        read_midi(path)


def test_type_two_is_refused_with_advice(midi_file):
    path = midi_file([(0, 1, 60)], kind=2)
    file = mido.MidiFile(path)
    file.tracks *= 2
    file.save(path)
    with pytest.raises(ScoreError, match=r"type 2 .* type 0 or 1"):
        read_midi(path)


@pytest.mark.filterwarnings("ignore::music21_rnbert.core.errors.RnbertWarning")
@given(st.data())
def test_a_damaged_file_gives_sound_notes_or_one_error(awkward, tmp_path, data):
    content = bytearray((awkward / "drums.mid").read_bytes())
    for _ in range(2):
        content[data.draw(st.integers(4, len(content) - 1))] = data.draw(st.integers(0, 255))
    (tmp_path / "piece.mid").write_bytes(content)
    try:
        notes = read_midi(tmp_path / "piece.mid")
    except ScoreError:
        return
    assert (notes.duration > 0).all()


def test_foreign_events_and_chunks_move_no_notes(tmp_path):
    track = bytes.fromhex(
        "00 ff 54 05 ff 63 63 00 00"  # an impossible SMPTE offset
        "00 90 3c 40  60 ff 4b 01 00"  # a quarter note later, a meta event that mido does not know
        "00 3c 00  00 3e 40  60 3e 00  00 ff 2f 00"
    )
    header = b"MThd" + bytes.fromhex("00000006 0000 0001 0060") + b"XFIH\0\0\0\2.."
    (tmp_path / "odd.mid").write_bytes(header + b"MTrk" + len(track).to_bytes(4) + track)
    notes = read_midi(tmp_path / "odd.mid")
    assert notes.pitch.tolist() == [60, 62]
    assert [to_quarters(each) for each in (*notes.onset, *notes.release)] == [0, 1, 1, 2]
