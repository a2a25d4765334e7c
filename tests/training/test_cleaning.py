from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import UNSPELLED
from music21_rnbert.core.pitch import parse_note, pitch_class
from music21_rnbert.core.timeline import Span
from music21_rnbert.training.cleaning import clean, clean_with_changes
from tests.scores import notes_from, plain_timeline

PHRASE = "I V6 vi IV ii6 V7 I6 I "
MINOR_PHRASE = "i V6 VI iv iio6 V7 i6 i "
BEATS = 2  # to a chord


def analysis_of(text):
    """Figures and keys, a half bar each. In `I=I6`, the text is `I` and the harmony `I6`."""
    labels, key = [], None
    for word in text.split():
        if word.endswith(":"):
            key = Key.parse(word[:-1])
            continue
        written, _, meant = word.partition("=")
        span = Span(Fraction(BEATS * len(labels)), Fraction(BEATS * (len(labels) + 1)))
        labels.append(Label(span, parse_figure(meant or written, key), written))
    return Analysis(labels, plain_timeline(len(labels) // 2 + 1))


def notes_of(chords):
    """Each chord is a list of spelled tones, bass first."""
    rows = [
        (BEATS * place, BEATS, (60 if voice else 36) + pitch_class(tone), tone)
        for place, tones in enumerate(chords)
        for voice, tone in enumerate(tones)
    ]
    return notes_from(*rows, bars=len(chords) // 2 + 1)


def played(text):
    return notes_of([label.chord.tones for label in analysis_of(text)])


def spelled(text):
    return notes_of([[parse_note(name) for name in chord.split()] for chord in text.split("|")])


def content(labels):
    return [(label.span, label.harmony) for label in labels]


REPAIRS = {
    "missing key change": (f"C: {PHRASE * 3}", f"C: {PHRASE} G: {PHRASE} C: {PHRASE}"),
    "key a semitone off": (f"C: {PHRASE} Db: {PHRASE}", f"C: {PHRASE} D: {PHRASE}"),
    "missing relative minor": (f"C: {PHRASE}{MINOR_PHRASE}", f"C: {PHRASE} a: {MINOR_PHRASE}"),
    "key in the wrong case": (f"c: {PHRASE * 2}", f"C: {PHRASE * 2}"),
    "unraised leading tone": ("c: i viio7=bviio7 i V", "c: i viio7 i V"),
    "unraised target": ("c: i V7/VI i V", "c: i V7/VI=V7/#VI i V"),
    "figures carried on": ("C: I6 IV=IV6 V=V6 I=I6 V7 I", "C: I6 IV V I V7 I"),
    "lost slash": ("C: I V/ii=VI ii V", "C: I V/ii ii V"),
    "German sixth in root position": ("c: i Ger7 V i", "c: i Ger65 V i"),
    "cadential six-four": ("C: I I64 I6 I64 V7 I", "C: I I64 I6 Cad64 V7 I"),
}


@pytest.mark.parametrize(("written", "meant"), REPAIRS.values(), ids=REPAIRS)
def test_a_certain_slip_is_repaired(written, meant):
    notes = played(meant)
    cleaned = clean(analysis_of(written), notes)
    assert content(cleaned) == content(analysis_of(meant))
    assert clean_with_changes(cleaned, notes)[1] == []


@pytest.mark.parametrize("shift", [Fraction(1, 2), Fraction(-1), Fraction(4)])
def test_shifted_labels_are_moved_back(shift):
    text = f"C: {PHRASE * 6}"
    right = analysis_of(text)
    spans = [Span(label.start + shift, label.end + shift) for label in right]
    moved = [replace(label, span=span) for label, span in zip(right, spans, strict=True)]
    cleaned = clean(replace(right, labels=moved[4:-4]), played(text))
    assert len(cleaned) >= 36
    assert content(cleaned[4:-4]) == content(right.at_time(x.start) for x in cleaned[4:-4])


MASKS = {
    "absent chord": ("C: I iii IV I", "C: I ii IV I", [1]),
    "wrong quality": ("C: I V7/V V I", "C: I ii7 V I", [1]),
    "wrong key": ("C: I V7/ii ii V7/ii ii V I", "C: I V7/v v V7/v v V I", [1, 2, 3, 4]),
}


@pytest.mark.parametrize("kind", MASKS)
def test_what_is_surely_wrong_becomes_a_gap(kind):
    written, meant, rows = MASKS[kind]
    analysis = analysis_of(written)
    cleaned, changes = clean_with_changes(analysis, played(meant))
    assert list(cleaned) == [label for row, label in enumerate(analysis) if row not in rows]
    assert changes == [(kind, analysis[row], None) for row in rows]


def test_a_score_without_its_bass_part_teaches_no_inversions():
    analysis = analysis_of(f"C: {'I IV ii V ' * 6}")
    assert not clean(analysis, played(f"C: {'I6 IV64 ii6 V64 ' * 6}"))


HONEST = {
    "pedal": ("C: " + "I IV V7 ii " * 8, "|".join(["C E G|C F A|C G B D F|C D F A"] * 8)),
    "suspensions": ("C: V7 I(742)=I I IV", "G B D F|C B D F|C E G|F A C"),
    "appoggiatura": ("C: I IV V I", "C D# G|F A C|G B D|C E G"),
    "single line": ("C: I IV V7 I", "E|D|A|C"),
    "rootless dominant": ("C: I V7 I", "C E G|B D F|C E G"),
    "mixture": ("C: I i iv V i I", "C E G|C Eb G|F Ab C|G B D|C Eb G|C E G"),
    "Picardy thirds": ("c: " + "iv V I " * 4, "|".join(["F Ab C|G B D|C E G"] * 4)),
    "text without figures": ("C: I=I6 V=V6 IV=IV6 I=I6", "E G C|B D G|A C F|E G C"),
    "six-fours told apart": ("C: I64 V Cad64 V", "G C E|G B D|G C E|G B D"),
}


@pytest.mark.parametrize(("written", "music"), HONEST.values(), ids=HONEST)
def test_interpretation_is_left_alone(written, music):
    analysis = analysis_of(written)
    assert clean_with_changes(analysis, spelled(music)) == (analysis, [])


def test_nothing_to_hear_or_to_judge():
    analysis, notes = analysis_of(f"C: {PHRASE}"), played(f"C: {PHRASE}")
    assert clean(analysis, notes_from()) == analysis
    assert clean(analysis, replace(notes, tpc=np.full(len(notes), UNSPELLED))) == analysis
    assert not clean(replace(analysis, labels=[]), notes)


@pytest.mark.parametrize("seed", range(10))
def test_right_labels_stay_and_random_ones_give_a_valid_analysis(seed):
    random = np.random.default_rng(seed)
    figures = [*PHRASE.split(), "V7/V", "viio7/ii", "N6", "Ger65", "iv"]
    one, other = ("Eb: " + " ".join(random.choice(figures, 40)) for _ in range(2))
    assert clean(analysis_of(one), played(one)) == analysis_of(one)
    assert len(clean(analysis_of(other), played(one))) < 40
