import json
from dataclasses import replace

import pytest

from music21_rnbert import RnbertError, analyze, read, search


@pytest.fixture
def find(tmp_path):
    """The chords of each passage, in an analysis with a bar for each item between commas."""

    def run(pattern, bars, **options):
        lines = (f"m{number} {bar}" for number, bar in enumerate(bars.split(", "), 1))
        (path := tmp_path / "a.rntxt").write_text("\n".join(lines), encoding="utf-8")
        return [each.chords for each in search(pattern, path, **options)]

    return run


@pytest.mark.parametrize(
    ("word", "key", "found", "not_found"),
    [
        ("bII", "c", "N6 bII bII65", "II bii N6/iv"),
        ("N6", "C", "N6 bII6", "bII bII64"),
        ("N", "c", "N6 bII", "iio6"),
        ("Neapolitan", "c", "N6 bII N6/iv", "V/N"),
        ("V", "C", "V V6 V7 V65 V9 V[no3][add4] V/I", "v V+ V/V Cad64 I/V"),
        ("V7", "c", "V7 V42 V9", "V V6"),
        ("V53", "C", "V V7", "V6 V43"),
        ("V9", "C", "V9", "V7"),
        ("V[no3][add4]", "C", "V[no3][add4] V54", "V"),
        ("ii6", "C", "ii6 ii65", "ii ii7 iio6"),
        ("viio", "c", "viio6 viio7 #viio42", "VII"),
        ("I", "C", "I I6 I64", "i Cad64"),
        ("I64", "C", "I64 Cad64", "I"),
        ("Ger", "c", "Ger65 Ger7", "It6 Fr43 Ger65/iv"),
        ("German", "c", "Ger65 Ger7", "It6 Fr43 Ger65/iv"),
        ("french/iv", "c", "Fr43/iv", "Fr43 It6/iv"),
        ("cad64", "C", "Cad64", "I V64"),
        ("vii%7", "C", "viiø7 viiø65", "viio7"),
        ("It6", "C", "It6", "Ger65"),
        ("aug6", "C", "It6 Ger65/ii", "bVI"),
        ("V/V", "c", "V7/V V65/v", "V II"),
        ("V/?", "C", "V/ii V7/IV", "V viio/V"),
        ("?/V", "C", "V/V viio7/V", "V V/ii"),
        ("-VI", "C", "bVI", "VI"),
    ],
)
def test_a_word_finds_what_it_means(find, word, key, found, not_found):
    figures = f"{found} {not_found}".split()
    assert [each for each in figures if find(word, f"{key}: {each}")] == found.split()


@pytest.mark.parametrize(
    ("pattern", "bars", "expected"),
    [
        ("ii V I", "C: I, ii, ii6, V, V7, I, I6, IV", ["ii ii6 V V7 I I6"]),
        ("ii6-V, I", "C: ii, ii6, V, I", ["ii6 V I"]),
        ("ii->V -> I > vi", "C: ii, V, I, vi", ["ii V I vi"]),
        ("V V7 I", "C: V, V7, I, V7, I", ["V V7 I"]),
        ("I V I", "C: I, V, I, V, I", ["I V I", "I V I"]),
        ("? V", "C: V6, V, I, I6, V65, V", ["I I6 V65 V"]),
        ("V ? I", "C: V, V7, I, V, vi, I", ["V vi I"]),
        ("ii * I", "C: ii, IV, ii, V, I, V, I", ["ii V I"]),
        ("ii|IV V", "C: IV, ii, V, IV, V", ["ii V", "IV V"]),
        ("ii Cad64? V", "C: ii, V, ii, Cad64, V", ["ii V", "ii Cad64 V"]),
        ("I (IV V)|viio I", "C: I, IV, V, I, viio6, I, V, I", ["I IV V I", "I viio6 I"]),
        ("Cad64", "C: I64, V7, I64, IV", ["I64"]),
        ("I V", "C: I64, V", []),
        ("iv Cad64 V", "c: iv, i64, I64, I64, V", ["iv i64 I64 I64 V"]),
        ("V I", "C: V, F: I", []),
        ("V I", "C: V, NC, I", []),
        ("V I", "c: V, C: I", ["V C: I"]),
        ("I vi", "C: I, vi G: ii, V", ["I vi"]),
        ("ii V", "C: I, vi G: ii, V", ["ii V"]),
        ("i VI V", "c: i, VI C: bVI, V", ["i C: bVI V"]),
        ("diatonic", "C: vi G: ii", ["vi"]),
    ],
)
def test_progressions(find, pattern, bars, expected):
    assert find(pattern, bars) == expected


def test_exact_and_mode(find):
    assert find("V I", "C: V65, I, V, V, I, I6", exact=True) == ["V V I"]
    assert find("bII6", "c: N6, bII", exact=True) == ["N6"]
    assert find("V", "C: V6, I, a: V7", mode="Minor") == ["V7"]


def test_a_long_held_chord_and_many_gaps_are_no_trouble(find):
    assert find("V * V * V * V * V * I", "C: " + ", ".join(["V b3 V7"] * 2000)) == []


def test_cadences_are_those_on_the_last_chord(awkward):
    march = read(awkward / "songs/march.rntxt")
    marked = replace(march, labels=[*march[:-1], replace(march[-1], cadence="PAC")])
    assert [each.bars for each in search("V I", marked)] == ["m2-3", "m4", "m6"]
    for cadence, bars in (("pac", ["m6"]), ("any", ["m6"]), ("HC", [])):
        assert [each.bars for each in search("V I", marked, cadence=cadence)] == bars
    assert "1 of 1 analyses mark no cadences" in str(search("V I", march, cadence="PAC"))
    with pytest.raises(RnbertError, match="expected PAC, IAC"):
        search("V I", march, cadence="perfect")


def test_the_models_passages_follow_peoples_from_the_surest_down(awkward):
    draft = analyze(awkward / "triplet-voices.musicxml")
    sure = [each.confidence for each in search("?", draft, awkward / "triplet-voices.rntxt")]
    people = sure.count(None)
    assert 0 < people < len(sure) - 1
    assert sure[people:] == sorted(sure[people:], reverse=True)


@pytest.mark.parametrize(
    ("pattern", "pointer", "words"),
    [
        ("ii6 V8 I", "    ^^", "not a Roman numeral"),
        ("ii (V I", "   ^", "never closed"),
        ("ii V) I", "    ^", "never opened"),
        ("ii | | V", "     ^", "expected a chord"),
        ("ii V |", "      ^", "expected a chord"),
        ("", "^", "expected a chord"),
        ("* V", "^", "between chords"),
        ("V* I", " ^", "stands alone"),
        ("V?", "^", "left out"),
        ("C: V I", "^^", "every key"),
        ("Napolitan V", "^^^^^^^^^", "families"),
        ("V(64) V", "  ^^", "Cad64"),
        ("V NC", "  ^^", "no chord"),
    ],
)
def test_a_bad_pattern_is_pointed_at_before_any_file_is_read(pattern, pointer, words):
    with pytest.raises(RnbertError, match=words) as raised:
        search(pattern, "no such folder")
    assert str(raised.value).split("\n")[1:] == [f"  {pattern}", f"  {pointer}"]


def test_the_command_prints_a_line_for_each_passage(awkward, rnbert):
    assert rnbert("search", "bII", awkward / "songs") == (
        0,
        "lament  m2  c: N6\nlament  m6  c: bII\n",
        "2 passages in 1 of 2 pieces.\n",
    )
    status, text, _ = rnbert("search", "bII", awkward / "songs", "gone.rntxt", "--json")
    result = json.loads(text)
    assert (status, list(result["failed"])) == (1, ["gone.rntxt"])
    assert [each["bars"] for each in result["passages"]] == ["m2", "m6"]


def test_two_analyses_of_a_piece_are_told_apart(awkward):
    lines = list(search("V/VI", sorted(awkward.glob("minor-six-seven.*"))).lines())
    assert [line.split("  ")[0] for line in lines] == [
        "minor-six-seven [minor-six-seven.harmonies.tsv]",
        "minor-six-seven [minor-six-seven.rntxt]",
    ]
