"""First-year exercises, whose answers come from theory."""

from fractions import Fraction
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

import pytest
from music21 import pitch

from music21_rnbert import analyze, load_model
from music21_rnbert.adapters.streams.values import tpc_of
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import Note, Notes, to_ticks
from music21_rnbert.core.timeline import Measure, Metre, Timeline
from music21_rnbert.numerics.decoding import decode


class Exercise(NamedTuple):
    """`answers` has the right readings of the chord that begins at each of `starts`."""

    title: str
    notes: Notes
    starts: list
    answers: list


def read_answers(line):
    key = None
    for word in line.split():
        readings = []
        for reading in word.split("="):
            name, _, figure = reading.rpartition(":")
            key = Key.parse(name) if name and not readings else key
            readings.append(parse_figure(figure, Key.parse(name) if name else key))
        yield readings


def read_exercise(text):
    title, header, music, answer = text.strip().splitlines()
    signature, time, value, upbeat = header.split()
    chords = [each.partition("*") for each in music.split(",")]
    times = [0, *accumulate(Fraction(value) * int(count or 1) for *_, count in chords)]
    rows = [
        Note(to_ticks(start), to_ticks(end - start), tone.midi, tpc_of(tone))
        for (names, *_), (start, end) in zip(chords, pairwise(times), strict=True)
        for tone in map(pitch.Pitch, names.replace("b", "-").split())
    ]
    metre, measures = Metre(*map(int, time.split("/"))), []
    start, length = Fraction(0), Fraction(upbeat) or metre.bar_length
    while start < times[-1]:
        lead = metre.bar_length - length
        measures.append(
            Measure(start, length, len(measures) + 1, metre, lead, key_signature=int(signature))
        )
        start, length = start + length, metre.bar_length
    notes = Notes.from_rows(rows, Timeline(tuple(measures)))
    return Exercise(title, notes, times[:-1], list(read_answers(answer)))


def read_exercises(name):
    text = (Path(__file__).parent / "data" / f"{name}.txt").read_text(encoding="utf-8")
    return [read_exercise(each) for each in text.split("\n\n")[1:]]


def is_right(exercise, analysis):
    """Every chord has a right reading, and there is no other label."""
    return [label.start for label in analysis] == exercise.starts and all(
        label.harmony in readings or label.pivot in readings
        for label, readings in zip(analysis, exercise.answers, strict=True)
    )


SETS = {name: read_exercises(name) for name in ("exercises", "more_exercises")}


@pytest.mark.parametrize("exercise", list(chain(*SETS.values())), ids=lambda each: each.title)
def test_the_answers_fit_the_notes(exercise):
    for start, readings in zip(exercise.starts, exercise.answers, strict=True):
        sounding = exercise.notes.where(exercise.notes.onset == to_ticks(start))
        for chord in (each.chord for each in readings):
            assert sounding.tpc[sounding.pitch.argmin()] == chord.bass
            assert set(sounding.tpc) in (set(chord.tones), set(chord.tones) - {chord.root + 1})


@pytest.mark.parametrize("exercises", SETS.values(), ids=SETS)
def test_at_least_38_of_the_40_are_right(exercises):
    predictions = load_model().predict(each.notes for each in exercises)
    analyses = [decode(each, Annotator()) for each in predictions]
    wrong = {
        exercise.title: " ".join(f"{label.key}:{label.figure}" for label in analysis)
        for exercise, analysis in zip(exercises, analyses, strict=True)
        if not is_right(exercise, analysis)
    }
    assert len(exercises) == 40
    assert len(wrong) <= 2, wrong


def test_the_textbook_modulation_opens_at_home_and_closes_in_the_dominant(awkward):
    analysis = analyze(awkward / "faults" / "pivot.musicxml")
    answers = read_answers("C:I V6 I vi=G:ii G:Cad64 V7 I")
    assert all(label.harmony in each for label, each in zip(analysis, answers, strict=True))
