"""Real scores from file to RomanText, checked by music21's own reader."""

import warnings
from itertools import groupby

import pytest
from music21 import converter, roman

import music21_rnbert

SAMPLES = [
    "bach-chorale-004",
    "bach-chorale-019",
    "bach-wtc1-prelude-03",
    "bach-wtc1-prelude-22",
    "beethoven-op18no6-3",
    "beethoven-op57-1",
    "beethoven-op74-3",
    "beethoven-woo75",
    "hensel-der-rosenkranz",
    "purcell-chacony",
    "schubert-du-bist-die-ruh",
    "wolf-die-nacht",
]


@pytest.mark.parametrize("name", SAMPLES)
def test_music21_reads_the_same_chords_at_the_same_bars_and_beats(shared, tmp_path, name):
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        analysis = music21_rnbert.analyze(next((shared / "samples/scores" / name).glob("score.*")))
    path = music21_rnbert.write(analysis, tmp_path / "out.rntxt")
    numerals = converter.parse(path, forceSource=True)[roman.RomanNumeral]
    # After an ending, a chord that is still sounding is written again in brackets.
    runs = groupby(numerals, lambda each: (each.key.name, each.figure, each.pivotChord is None))
    changes = (next(run) for _, run in runs)
    theirs = [
        (each.measureNumber, round(float(each.beat), 2), {p.name for p in each.pitches})
        for each in changes
    ]
    ours = [
        (each.bar, round(float(each.beat), 2), {p.replace("b", "-") for p in each.pitch_names})
        for each in analysis
    ]
    assert theirs == ours
