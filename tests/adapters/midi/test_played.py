from fractions import Fraction as F

import numpy as np
import pytest
from mido import Message, MetaMessage

from music21_rnbert.adapters.midi import read_midi
from music21_rnbert.core.errors import FormatError, RnbertWarning, ScoreError
from music21_rnbert.pipeline.analyze import analyze

# A waltz in G with an upbeat: a held bass under two chords in each bar, and a tune in short notes.
CHORDS = [(43, 59, 62), (48, 60, 64), (38, 54, 60), (43, 59, 62)] * 2
TUNE = [(79, 83, 86), (79, 84, 88), (78, 81, 86), (79, 83, 86)] * 2
WALTZ = [(F(0), F(1), 74)]
for bar, ((bass, *upper), tune) in enumerate(zip(CHORDS, TUNE, strict=True)):
    down = 1 + 3 * bar
    WALTZ += [(down, down + 3, bass)]
    WALTZ += [(down + beat, down + beat + 1, pitch) for beat in (1, 2) for pitch in upper]
    WALTZ += [(down + F(i, 2), down + F(i + 1, 2), tune[i % 3]) for i in range(6)]
WALTZ.sort(key=lambda note: (note[0], note[2]))


def clock(offset):
    """Seconds, with a tempo that sways."""
    return 1.3 + 0.71 * float(offset) + 0.25 * np.sin(float(offset) / 2.5)


def loosely(notes, time):
    jitter = np.random.default_rng(0).uniform
    return [
        (time(onset) + jitter(-0.035, 0.035), time(release) + jitter(-0.15, 0.1), pitch)
        for onset, release, pitch in notes
    ]


@pytest.fixture
def performance(midi_file):
    return midi_file(loosely(WALTZ, lambda offset: 2 * clock(offset)))


@pytest.fixture
def beat_file(tmp_path):
    def save(line, beats=range(25), head=""):
        lines = [line(f"{clock(i):.4f}", (i - 1) // 3 + 1, (i - 1) % 3 + 1) for i in beats]
        (tmp_path / "beats.txt").write_text(head + "\n".join(lines) + "\n")
        return tmp_path / "beats.txt"

    return save


def asap(time, bar, beat):
    mark = "db,3/4,1" if (bar, beat) == (1, 1) else "db" if beat == 1 else "b"
    return f"{time}\t{time}\t{mark}"


def bars(notes):
    return [(m.number, str(m.metre), m.lead, m.length) for m in notes.timeline.measures]


WALTZ_BARS = [(0, "3/4", 2, 1)] + [(number, "3/4", 0, 3) for number in range(1, 9)]


@pytest.mark.parametrize(
    "line",
    [
        asap,
        lambda time, bar, beat: f"{time}\t{beat}",
        lambda time, bar, beat: f"{time} {beat - 1}",
        lambda time, bar, beat: f"{time} {beat} {bar}",
        lambda time, bar, beat: f"{time};{bar};{beat}".replace(".", ","),
        lambda time, bar, beat: f"{time}\t{time}\t{beat}",
        lambda time, bar, beat: f'{time},"{bar}.{beat}"',
    ],
)
def test_with_beats_a_performance_becomes_its_score(performance, beat_file, rows, line):
    notes = read_midi(performance, beat_file(line, head="TIME,LABEL\n"))
    assert (rows(notes), bars(notes), notes.metred) == (WALTZ, WALTZ_BARS, True)
    assert notes.timeline.tempo.to_seconds(F(13)) == pytest.approx(clock(13), abs=1e-3)


@pytest.mark.parametrize("line", ["{0}", "{0},New Point", "{0}\t{0}\t"])
def test_bars_are_guessed_from_bare_times(performance, beat_file, line):
    with pytest.warns(RnbertWarning, match="marks no downbeats"):
        assert bars(read_midi(performance, beat_file(line.format))) == WALTZ_BARS


def test_beats_are_carried_on_to_the_first_and_last_notes(performance, beat_file):
    notes = read_midi(performance, beat_file(asap, range(1, 22)))
    assert bars(notes) == WALTZ_BARS
    assert {measure.key_signature for measure in notes.timeline.measures} == {1}


def test_an_uncertain_beat_may_be_a_downbeat(performance, beat_file):
    def line(time, bar, beat):
        return f"{time}\t{time}\tbR" if bar == 4 else asap(time, bar, beat)

    assert bars(read_midi(performance, beat_file(line))) == WALTZ_BARS


def test_beats_divided_in_three_make_a_compound_metre(midi_file, beat_file, rows):
    jig = [(F(i, 2), F(i + 1, 2), 60 + i % 3 * 4) for i in range(27)]
    path = midi_file(loosely(jig, lambda offset: 2 * clock(1 + offset / F(3, 2))))
    notes = read_midi(path, beat_file("{0} {2}".format, range(1, 10)))
    assert (rows(notes), str(notes.timeline.measures[0].metre)) == (jig, "9/8")


def test_the_pedal_holds_a_note_to_the_end_of_its_beat(midi_file, beat_file, rows):
    def at(offset):
        return 2 * clock(1 + offset)

    notes = [(at(i / 4), at(i / 4 + 0.1), 48 + 4 * i) for i in range(8)]
    pedal = [
        (at(time), Message("control_change", control=64, value=value))
        for time, value in ((0.05, 127), (0.98, 0))
    ]
    held = rows(read_midi(midi_file(notes, pedal), beat_file("{0} {2}".format, range(1, 5))))
    assert [release for _, release, _ in held] == [1, 1, 1, 1, F(5, 4), F(3, 2), F(7, 4), 2]


def test_without_beats_the_analysis_is_in_seconds(performance):
    assert len(np.unique(read_midi(performance).onset)) == len({onset for onset, _, _ in WALTZ})
    analysis = analyze(performance)
    assert analysis.timeline is None
    roots = [analysis.at_time(clock(2 + 3 * bar)).chord.root for bar in range(8)]
    assert roots == [1, 0, 2, 1] * 2
    assert float(analysis.at_time(clock(5)).start) == pytest.approx(clock(4), abs=0.03)


def test_playing_to_the_files_click_keeps_its_bars(midi_file, rows):
    metres = [(time, MetaMessage("time_signature", numerator=n)) for time, n in ((0, 1), (1, 3))]
    notes = [(max(onset, 0), release, pitch) for onset, release, pitch in loosely(WALTZ, float)]
    read = read_midi(midi_file(notes, metres))
    assert (rows(read), bars(read)) == (WALTZ, WALTZ_BARS)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("", FormatError, "two or more beats"),
        ("1.0\n2.0\n1.5\n", FormatError, r"beats.txt:3: the beat at 1.5 follows one at 2"),
        ("1.0\n2.0\nthree\n", FormatError, "beats.txt:3: expected a time"),
        ("1300\n2000\n2700\n", FormatError, "700 apart; expected times in seconds"),
        ("1 1 db,3/5\n2 2 b\n", FormatError, "beats.txt:1: the beat is marked 'db,3/5'"),
        ("1.0\n1.5\n2.0\n", ScoreError, "expected the beats of this whole performance"),
    ],
)
def test_a_wrong_beat_file_is_refused(performance, tmp_path, text, error, message):
    (tmp_path / "beats.txt").write_text(text)
    with pytest.raises(error, match=message):
        read_midi(performance, tmp_path / "beats.txt")
