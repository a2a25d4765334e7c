from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch

from music21_rnbert.adapters.corpus import Entry
from music21_rnbert.adapters.corpus_writer import write_corpus
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.errors import ModelError, OptionError, RnbertWarning
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.notes import UNSPELLED, to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.model.compact.features import Context
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.scores import load_score
from music21_rnbert.training import train
from music21_rnbert.training.compact.batches import Batches
from music21_rnbert.training.compact.mixing import mix_in
from music21_rnbert.training.compact.prepared_examples import prepare_examples
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import Target, common_numerals
from music21_rnbert.training.data import Dataset, Example, with_further
from music21_rnbert.training.exercises import make_exercises, stands_alone, stays_in_its_key
from tests.scores import notes_from


def progression(text):
    harmonies, key = [], None
    for word in text.split():
        if word.endswith(":"):
            key = Key.parse(word[:-1])
        else:
            harmonies.append(parse_figure(word, key))
    return tuple(harmonies)


def example_of(text, analyst=""):
    """A triad or seventh on each beat."""
    harmonies = progression(text)
    rows = [
        (beat, 1, 48 + 12 * bool(place) + 7 * tpc % 12, tpc)
        for beat, harmony in enumerate(harmonies)
        for place, tpc in enumerate(harmony.chord.tones)
    ]
    notes = notes_from(*rows, bars=len(harmonies) // 4 + 1)
    labels = [Label(Span(Fraction(i), Fraction(i + 1)), x) for i, x in enumerate(harmonies)]
    return Example(notes, Analysis(labels, notes.timeline, Annotator(analyst)))


LONG = example_of("C: I IV V7 I vi G: ii6 V7 I " * 50)
SHORT = example_of("a: i iv V i")
SONG = example_of("E: I V vi IV " * 4, "band")


def corpus_of(folder, **splits):
    named = [(f"{split}{i}", split, x) for split in splits for i, x in enumerate(splits[split])]
    analyses = [
        (Entry(name, name, name, "", x.analysis.annotator.name, True, split, "", 1), x.analysis)
        for name, split, x in named
    ]
    write_corpus(folder, {name: x.notes for name, _, x in named}, analyses)
    return folder


def mixed(examples, further=(), teachers=(), **values):
    vocabulary = teachers[0].vocabulary if teachers else common_numerals([LONG.analysis])
    settings = Settings(**values)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        prepared_examples = list(prepare_examples(examples, (), teachers, vocabulary, settings))
        return mix_in(prepared_examples, examples, further, vocabulary, settings, teachers)


def drawn(prepared_examples):
    batches = Batches(prepared_examples, (), Settings(window=32, batch=64), torch.device("cpu"))
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return batches.draw(np.random.default_rng(0))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C: I IV V7 I", True),
        ("C: ii6 V I", True),
        ("a: i iv6 V", True),
        ("a: i iv V VI", True),
        ("C: I V6 I vi G: Cad64 V7 I", True),
        ("a: i iv V I", True),
        ("a: I iv V VI", False),
        ("C: I IV I", False),
        ("C: I IV V7", False),
        ("C: V I ii6", False),
        ("C: I vi G: ii V I", False),
        ("C: I V I G: I ii6 V", False),
    ],
)
def test_an_exercise_shows_its_keys_and_ends_with_a_cadence(text, expected):
    assert stands_alone(progression(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("C: vi IV I V vi IV I V", True),
        ("C: vi IV I V", False),
        ("C: vi IV ii V vi IV ii V", False),
        ("C: vi IV I V D: vi IV I V", False),
    ],
)
def test_a_stretch_of_a_song_needs_many_chords_and_the_tonic_of_its_one_key(text, expected):
    assert stays_in_its_key(progression(text)) == expected


def test_a_chordal_network_meets_songs_as_exercises():
    _, *songs = mixed([LONG], [SONG], chordal=True, further_share=0.3)
    assert {8 <= each.targets[:, Target.CHORD_CHANGE].sum() <= 14 for each in songs} == {True}
    assert sum(each.mass for each in songs) == pytest.approx(0.3)


def test_exercises_sound_their_answers_in_several_keys():
    random = np.random.default_rng(0)
    exercises = [x for _ in range(8) for x in make_exercises(LONG.analysis, random)]
    assert len({each.analysis[0].key for each in exercises}) > 5
    assert {len(each.analysis.key_changes) for each in exercises} == {1, 2}
    for each in exercises:
        assert (each.notes.pitch % 12 == 7 * each.notes.tpc % 12).all()
        for label in each.analysis:
            sounding = each.notes.where(each.notes.onset == to_ticks(label.start))
            assert sounding.tpc[sounding.pitch.argmin()] == label.chord.bass
            assert set(sounding.tpc) | {label.chord.root + 1} == set(label.chord.tones)


def test_each_group_gets_its_share_of_the_windows():
    shares = {"further_share": 0.2, "exercises": 0.1, "short_pieces": 0.05}
    long, song, *exercises, short = mixed([LONG, SHORT], [SONG], **shares)
    masses = long.mass, song.mass, sum(each.mass for each in exercises), short.mass
    assert masses == pytest.approx((0.65, 0.2, 0.1, 0.05))


def test_short_pieces_never_get_less_than_their_natural_share():
    long, short = mixed([LONG, SHORT], short_pieces=0.001)
    assert short.mass / long.mass == pytest.approx(4 / 400)


def test_short_pieces_lie_together():
    batch = drawn(mixed([LONG, SHORT] * 30, short_pieces=0.9, further_share=0))
    pieces = [len(each[each >= 0].unique()) for each in batch.piece]
    # Four chords and a gap take nine slices, so at least four such pieces reach into a window.
    assert np.median(pieces) >= 4


def test_short_pieces_are_not_lost_among_the_exercises():
    pieces = [LONG] * 100 + [replace(SONG, weight=0.01)] * 30
    batch = drawn(mixed(pieces, short_pieces=0.9, exercises=0.01, further_share=0))
    # Only the songs have 16 chords; a window of 32 slices has one or two of them whole.
    whole_songs = sum(16 in each[each >= 0].unique(return_counts=True)[1] for each in batch.piece)
    assert whole_songs > 48


@pytest.mark.parametrize(("piece", "lengths"), [(LONG, [6, 8, 10]), (SHORT, [8])])
def test_only_long_pieces_have_their_note_values_halved_and_doubled(piece, lengths):
    batch = drawn(mixed([piece]))
    # A quarter note is class 8, and two classes make a doubling.
    assert batch.rows.context[batch.weight > 0][:, Context.LENGTH].unique().tolist() == lengths


def test_teachers_give_short_pieces_and_exercises_only_their_cadences():
    teachers = [load_model("compact", "cpu")]
    long, *small = mixed([SHORT, LONG], (), teachers, short_pieces=0.4, exercises=0.1)
    assert long.teacher_targets.chances.any()
    assert len(small) > 1
    assert not any(each.teacher_targets.chances.any() for each in small)
    assert all(each.teacher_targets.events.any() for each in small)


def test_a_third_of_the_songs_from_midi_are_spelled_in_their_keys():
    unspelled = replace(SONG.notes, tpc=np.full(len(SONG.notes), UNSPELLED))
    _, *songs = mixed([LONG], [replace(SONG, notes=unspelled)] * 3)
    assert [each.features.spelled for each in songs] == [True, False, False]
    assert songs[0].features.slices.notes.tpc.tolist() == SONG.notes.tpc.tolist()


def test_a_further_corpus_gives_only_train_and_nothing_held_out(tmp_path):
    held = replace(LONG, notes=load_score("corpus:bach/bwv66.6"))
    other = corpus_of(tmp_path / "other", train=[SONG, held], valid=[SHORT], test=[LONG])
    with pytest.warns(RnbertWarning, match="left out 1 that share music"):
        data = with_further(Dataset([LONG], [held]), [other], [])
    assert [each.notes.title for each in data.further] == ["train0"]
    assert data.fingerprint() != replace(data, further=()).fingerprint()
    with pytest.raises(ModelError, match="no piece to learn from"):
        with_further(data, [corpus_of(tmp_path / "tests", test=[SONG])], [])


@pytest.mark.filterwarnings("ignore:the new model does worse")
@pytest.mark.parametrize("start", ["compact", "tests/released/checkpoint-1.safetensors"])
def test_the_analyst_of_a_further_corpus_becomes_a_style(pieces, tmp_path, rnbert, start):
    songs = corpus_of(tmp_path / "songs", train=[SONG] * 10)
    options = ["--further", songs, "--start-from", start, "--set", "styles=true", "-q"]
    options += ["--set", "steps=1", "--set", "batch=1", "--set", "exercises=0.1"]
    assert rnbert("train", pieces, "-o", tmp_path / "new", *options)[0] == 0
    assert load_model(tmp_path / "new").styles == (*load_model(start).styles, "band")


def test_shares_that_cannot_work_are_refused(pieces, tmp_path):
    with pytest.raises(OptionError, match="further_share above 0"):
        train(pieces, tmp_path / "a", further=pieces, settings={"further_share": 0})
    with pytest.raises(OptionError, match=r"add up to 1\.1"):
        Settings(further_share=0.5, exercises=0.6)
