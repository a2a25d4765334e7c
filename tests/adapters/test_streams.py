from fractions import Fraction

import pytest
from music21 import (
    chord,
    clef,
    converter,
    expressions,
    meter,
    note,
    roman,
    spanner,
    stream,
    tempo,
)

from music21_rnbert import RnbertError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.pitch import note_name
from music21_rnbert.pipeline.scores import load_score
from tests.scores import part_of


def rows(notes):
    columns = zip(notes.onset, notes.duration, notes.pitch, strict=True)
    return [(to_quarters(onset), to_quarters(length), pitch) for onset, length, pitch in columns]


def test_transposing_instruments_sound(awkward):
    notes = load_score(awkward / "transposing.musicxml")
    first = notes.where(notes.onset == 0)
    assert first.pitch.tolist() == [39, 58, 67, 87]
    assert [note_name(each) for each in first.tpc] == ["Eb", "Bb", "G", "Eb"]
    assert notes.timeline.measures[0].key_signature == -3


def test_one_measure_of_a_transposing_part_inherits_its_instrument(awkward):
    score = converter.parse(awkward / "transposing.musicxml", forceSource=True)
    whole = load_score(score)
    for number, part in enumerate(score.parts):
        expected = whole.where(whole.part == number).pitch[1]
        assert load_score(part.measure(2)).pitch.tolist() == [expected]


def test_chord_symbols_are_not_notes(awkward):
    assert len(load_score(awkward / "chord-symbols.musicxml")) == 16


def test_split_bar_in_kern(awkward):
    timeline = load_score(awkward / "split-bar.krn").timeline
    assert [each.name for each in timeline.measures] == ["0", "1", "2", "2", "3", "4"]
    assert str(timeline.locate(Fraction(6))) == "m2 b3"


@pytest.mark.parametrize("name", ["split-bar.krn", "pickup-numbered-1.musicxml"])
def test_a_flattened_score_keeps_its_bars(awkward, name):
    score = converter.parse(awkward / name, forceSource=True)
    assert load_score(score.flatten()).timeline == load_score(score).timeline
    assert load_score(score.flatten().notes.stream()).timeline.measures[0].lead


def test_expanded_repeats_are_numbered_without_gaps(awkward):
    score = converter.parse(awkward / "voltas.musicxml", forceSource=True).expandRepeats()
    assert [each.name for each in load_score(score).timeline.measures] == list("1234567")


def test_a_long_bar_keeps_its_contents(awkward):
    timeline = load_score(awkward / "long-bar.musicxml").timeline
    assert [each.start for each in timeline.measures] == [0, 2, 8]


def bars(*specs, endings=()):
    """The names and leads given to measures of (number, quarter notes) in 3/4."""
    part = stream.Part()
    for number, length in specs:
        measure = stream.Measure([note.Note("C4", quarterLength=length)], number=number)
        part.append(measure)
    part[stream.Measure][0].insert(0, meter.TimeSignature("3/4"))
    for number, indices in enumerate(endings, 1):
        spanned = [part[stream.Measure][i] for i in indices]
        part.insert(0, spanner.RepeatBracket(spanned, number=number))
    measures = load_score(part).timeline.measures
    return " ".join(each.name + (f"+{each.lead}" if each.lead else "") for each in measures)


def test_bar_names():
    assert bars((0, 3), (0, 3), (0, 3)) == "1 2 3"
    assert bars((0, 1), (0, 3), (0, 2), (0, 1)) == "0+2 1 2 2+2"
    assert bars((1, 3), (2, 3), (1, 3), (2, 3)) == "1 2 3 4"
    assert bars((1, 2), (2, 3), (3, 2), (4, 1), (5, 3)) == "1+1 2 3 4+2 5"
    assert bars((1, 3), (2, 3), ("2X1", 1), (3, 3)) == "1 2 2a+2 3"


def test_an_excerpt_takes_its_first_number_from_the_second_bar():
    assert bars((1, 3), (113, 3), (114, 3)) == "112 113 114"
    assert bars((0, 1), (9, 3)) == "8+2 9"


def test_names_of_endings():
    assert bars((1, 3), ("2a", 3), ("2b", 3), (3, 3)) == "1 2a 2b 3"
    assert bars((1, 3), (2, 3), (3, 3), endings=[[1], [2]]) == "1 2 3"
    assert bars((1, 3), (2, 2), ("2X1", 3), (3, 3), endings=[[1], [2]]) == "1 2a 2b 3"
    long_endings = (1, 3), (2, 3), (3, 3), ("3X1", 3), ("3X2", 3), (4, 3)
    assert bars(*long_endings, endings=[[1, 2], [3, 4]]) == "1 2a 3a 2b 3b 4"


def test_letters_stop_where_romantext_does():
    assert bars((1, 3), *[(f"1X{n}", 3) for n in range(1, 10)], (2, 3)).endswith("1h 2 3")


def test_rounded_triplets_are_made_exact():
    steps = (85, 85, 86)
    music = stream.Stream([note.Note("C4", quarterLength=each / 256) for each in steps])
    assert rows(load_score(music)) == [(Fraction(n, 3), Fraction(1, 3), 60) for n in range(3)]


def test_an_overlong_rest_in_one_part_does_not_shift_it():
    upper = stream.Part([stream.Measure([note.Note("G4")]), stream.Measure([note.Note("E4")])])
    rest = note.Rest(quarterLength=4)
    lower = stream.Part([stream.Measure([rest]), stream.Measure([note.Note("C3")])])
    assert rows(load_score(stream.Score([upper, lower]))) == [(0, 1, 67), (1, 1, 48), (1, 1, 64)]


def test_both_notes_of_a_tremolo_sound_throughout():
    low, high = note.Note("C3", quarterLength=2), note.Note("E3", quarterLength=2)
    music = stream.Stream([low, high])
    music.insert(0, expressions.TremoloSpanner(low, high))
    assert rows(load_score(music)) == [(0, 4, 48), (0, 4, 52)]


def test_an_impossible_octave_is_refused():
    music = stream.Stream([note.Note("C4")])
    music.notes[0].octave = 10**400
    with pytest.raises(RnbertError, match="impossible pitch"):
        load_score(music)


def test_grace_notes_and_drums_are_left_out():
    tune = stream.Part([note.Note("D4").getGrace(), note.Note("C4"), note.Unpitched()])
    drums = stream.Part([clef.PercussionClef(), note.Note("F4")])
    assert rows(load_score(stream.Score([tune, drums]))) == [(0, 1, 60)]


def test_a_stream_without_measures_is_barred_by_its_metre():
    music = stream.Stream([meter.TimeSignature("3/4"), chord.Chord("C4 E4", quarterLength=7)])
    assert [each.length for each in load_score(music).timeline.measures] == [3, 3, 1]


def test_tempo_marks_give_seconds():
    part = part_of()
    part.measure(1).insert(0, tempo.MetronomeMark(number=30, referent="half"))
    assert load_score(part).timeline.tempo.to_seconds(Fraction(8)) == 8


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ([], "empty"),
        ([note.Rest()], "empty|only rests"),
        ([note.Unpitched()], "only percussion"),
        ([roman.RomanNumeral("V")], "only numerals"),
    ],
)
def test_nothing_to_analyse(elements, message):
    with pytest.raises(RnbertError, match=message):
        load_score(stream.Stream(elements))
