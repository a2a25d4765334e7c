import inspect
import json
from dataclasses import replace

import pytest
from music21 import roman

from music21_rnbert import Annotator, RnbertError, analyses_in, read, write
from music21_rnbert.cli.commands.check import command
from music21_rnbert.pipeline.check import check
from tests.scores import CADENCE, part_of

HEADER = "Time Signature: 4/4\n"
RIGHT = HEADER + "m1 C: I\nm2 IV\nm3 V7\nm4 I\n"
WRONG = RIGHT.replace("IV", "iv")


@pytest.fixture
def score(tmp_path):
    return part_of().write("musicxml", tmp_path / "cadence.musicxml")


@pytest.fixture
def saved(tmp_path):
    def save(text, name="mine.rntxt"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


def with_numerals(*figures):
    part = part_of()
    for measure, figure in zip(part.getElementsByClass("Measure"), figures, strict=True):
        measure.insert(0, roman.RomanNumeral(figure, "C"))
    return part


def test_a_clean_analysis_exits_with_0(rnbert, score, saved):
    assert rnbert("check", score, saved(RIGHT)) == (0, "No probable slips in 4 labels.\n", "")


def test_a_finding_exits_with_1_and_names_the_line(rnbert, score, saved):
    path = saved(WRONG)
    status, out, err = rnbert("check", score, path)
    assert (status, err) == (1, "")
    assert out.startswith(
        f"{path}:3: m2 b1: iv in C major is F Ab C, but the music has A, and no Ab"
    )


def test_a_dcml_file_gets_suggestions_in_its_own_dialect(saved, tmp_path):
    score = part_of("A2 E3 A3 C4", "G#2 D3 F3 B3", "A2 E3 A3 C4")
    analysis = read(saved(HEADER + "m1 a: i\nm2 VII7\nm3 i\n"))
    table = write(analysis, tmp_path / "mine.tsv")
    assert [check(score, each)[0].suggestion for each in (analysis, table)] == ["viio7", "#viio7"]


def test_json(rnbert, score, saved):
    status, out, _ = rnbert("check", score, saved(WRONG), "--json")
    [finding] = json.loads(out)["findings"]
    assert status == 1
    expected = {"bar": "2", "beat": 1, "line": 3, "written": "iv", "suggestion": "IV"}
    assert expected.items() <= finding.items()


def test_bars_out_of_step_are_a_finding_and_no_warning(rnbert, awkward):
    files = [awkward / f"pickup-numbered-1.{suffix}" for suffix in ("musicxml", "rntxt")]
    status, out, err = rnbert("check", *files)
    assert (status, err) == (1, "")
    assert "moved bars 0-3 to bars 1-4" in out


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (HEADER + "m1 C: I\nm2 Q\n", [], "mine.rntxt:3"),
        (HEADER + "m1 C: NC\n", [], "no chords to check"),
        (HEADER + "m1 F#: I\nm2 I\nm3 I\nm4 vi\n", [], "different pieces"),
        (RIGHT, ["--threshold", "30"], "expected a probability"),
        (RIGHT, ["--model", "none"], "there is no model"),
    ],
)
def test_an_error_exits_with_2(rnbert, score, saved, text, options, cause):
    status, out, err = rnbert("check", score, saved(text), *options)
    assert (status, out) == (2, "")
    assert cause in err


def test_the_command_and_the_function_have_one_default_threshold():
    ours, theirs = (inspect.signature(each).parameters["threshold"] for each in (check, command))
    assert ours.default == theirs.default


def test_an_analysis_may_be_a_value_or_a_stream(saved):
    for analysis in (read(saved(WRONG)), with_numerals("I", "iv", "V7", "I")):
        assert [each.suggestion for each in check(part_of(), analysis)] == ["IV"]


def test_numerals_in_the_score_are_checked_and_left_as_they_are():
    part = with_numerals("I", "iv", "V7", "I")
    assert [(each.bar, each.suggestion) for each in check(part)] == [("2", "IV")]
    assert [label.figure for label in analyses_in(part)[0]] == ["I", "iv", "V7", "I"]


@pytest.mark.parametrize(("figure", "expected"), [("I", []), ("i", ["I"])])
def test_a_few_numerals_are_judged_where_they_stand(figure, expected):
    part = part_of(*CADENCE[:1], *CADENCE[1:3] * 4, *CADENCE[3:])
    part.measure(1).insert(0, roman.RomanNumeral(figure, "C"))
    part.measure(9).insert(0, roman.RomanNumeral("V7", "C"))
    assert [each.suggestion for each in part.analyze("rnbert.check")] == expected


def test_the_models_draft_is_checked_as_it_was_edited():
    part = part_of()
    part.analyze("rnbert")
    part.recurse().getElementsByClass(roman.RomanNumeral)[1].figure = "iv"
    assert [(each.bar, each.suggestion) for each in check(part)] == [("2", "IV")]


def test_one_of_several_annotators_must_be_chosen(score, saved, tmp_path):
    texts = {"A": RIGHT, "B": WRONG}
    both = [replace(read(saved(text)), annotator=Annotator(name)) for name, text in texts.items()]
    path = write(both, tmp_path / "both.jams")
    assert [len(check(score, path, annotator=name)) for name in texts] == [0, 1]
    with pytest.raises(RnbertError, match="choose one with `annotator=`"):
        check(score, path)


def test_a_missing_analysis_is_asked_for(score):
    with pytest.raises(RnbertError, match="without Roman numerals; expected an analysis"):
        check(score)
    with pytest.raises(RnbertError, match="got int"):
        check(score, 3)
