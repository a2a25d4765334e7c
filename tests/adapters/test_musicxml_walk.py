"""Reading MusicXML without a stream gives what its stream gives, and its chord symbols too."""

from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from music21 import corpus

from music21_rnbert.adapters.score_files import parse_notation, walk_notation
from music21_rnbert.adapters.score_files.musicxml import WalkedScore, read_root
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.notes import Note
from music21_rnbert.pipeline.scores import load_score
from tests.musicxml_text import TEST_SUITE, score, setting

DATA = Path(__file__).parent.parent / "data"
# music21 puts a note that names no staff on both.
DOUBLED = "02e-Rests-NoType"


def walked(path):
    return walk_notation(path)[0].notes()


def streamed(path):
    return load_score(parse_notation(path))


def reading(path, route):
    try:
        found = route(path)
    except ScoreError as error:
        return str(error).rpartition(": ")[2]
    columns = [getattr(found, name).tolist() for name in Note._fields]
    return found.timeline, found.title, found.composer, found.stated_key, columns


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "path",
    [*sorted(DATA.rglob("*.musicxml")), *(each for each in TEST_SUITE if each.stem != DOUBLED)],
    ids=lambda path: path.stem,
)
def test_small_scores_agree(path):
    assert reading(path, walked) == reading(path, streamed)


@pytest.mark.parametrize("name", ["joplin/maple_leaf_rag", "bwv66.6", "schubert/Lindenbaum"])
def test_real_scores_agree(name):
    path = corpus.getWork(name)
    assert reading(path, walked) == reading(path, streamed)


@pytest.mark.parametrize("name", ["wolf-die-nacht", "beethoven-op18no6-3"])
def test_sample_scores_agree(shared, name):
    path = shared / "samples/scores" / name / "score.mxl"
    assert reading(path, walked) == reading(path, streamed)


def symbol(root, kind, more="", text=""):
    alter = f"<root-alter>{'b #'.index(root[1]) - 1}</root-alter>" if root[1:] else ""
    step = f"<root><root-step>{root[0]}</root-step>{alter}</root>"
    return f'<harmony>{step}<kind text="{text}">{kind}</kind>{more}</harmony>'


def degree(value, alter, how):
    tags = {"value": value, "alter": alter, "type": how}
    return "<degree>{}</degree>".format(
        "".join(f"<degree-{tag}>{text}</degree-{tag}>" for tag, text in tags.items())
    )


def symbols_in(*bars):
    return [each[:2] for each in WalkedScore(fromstring(score(bars))).chord_symbols()]


@pytest.mark.parametrize(
    ("written", "harte"),
    [
        (symbol("F#", "half-diminished"), "F#:hdim7"),
        (symbol("Bb", "major", "<bass><bass-step>D</bass-step></bass>"), "Bb:maj/3"),
        (symbol("C", "major", "<bass><bass-step>D</bass-step></bass>"), "C:maj/2"),
        (symbol("G", "dominant", "<inversion>3</inversion>"), "G:7/b7"),
        (symbol("G", "dominant", degree(9, -1, "add")), "G:7(b9)"),
        (symbol("D", "minor-seventh", degree(5, -1, "alter")), "D:hdim7"),
        (symbol("G", "suspended-fourth", degree(7, 0, "add")), "G:sus4(b7)"),
        (symbol("C", "major", degree(3, 0, "subtract")), "C:5"),
        (symbol("C", "none", text="N.C."), "N"),
    ],
)
def test_chord_symbols(written, harte):
    assert symbols_in("C4:1" + written + "C4:3") == [(1, parse_harte(harte).chord)]


def test_chord_symbols_have_their_times_and_sound_as_the_part_does():
    clarinet = setting("<transpose><diatonic>-1</diatonic><chromatic>-2</chromatic></transpose>")
    late = symbol("D", "major", "<offset>2</offset>")
    assert symbols_in(clarinet + "C4:4", late + "C4:4") == [(6, parse_harte("C").chord)]


def test_numerals_are_not_chord_symbols():
    assert not WalkedScore(read_root(DATA / "faults/numeral-elements.musicxml")).chord_symbols()
    assert not symbols_in(symbol("C", "none", text="V7") + symbol("C", "major", text=".I") + "C4:4")


def test_a_chord_symbol_of_an_unknown_kind_is_named():
    with pytest.warns(RnbertWarning, match="bar 1: a chord symbol"):
        assert symbols_in(symbol("C", "other", text="quartal") + "C4:4") == [(0, None)]
