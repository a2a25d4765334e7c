"""Figures that were edited in a labelled file are kept, however the file is analysed again."""

import re

import pytest
from music21 import converter, corpus, expressions, roman

from music21_rnbert import KeyChange, RnbertError, analyze, analyze_folder, load_model
from tests.scores import part_of

EDITED = ["I", "ii6", "V7", "I"]
DRAFT = ["I", "IV", "V7", "I"]


def figures(path):
    return [each.figure for each in analyze(path)]


@pytest.fixture
def draft(scores):
    """Writes the model's labels with IV changed, in Python or else in the file's text."""

    def write(figure="ii6", *, retyped=False, name="a.musicxml"):
        part, path = part_of(), scores.add(name)
        part.analyze("rnbert")
        if not retyped:
            part[roman.RomanNumeral][1].figure = figure
        part.write("musicxml", path, compress=path.suffix == ".mxl")
        if retyped:
            path.write_text(path.read_text().replace('text="IV"', f'text="{figure}"'))
        return path

    return write


@pytest.mark.parametrize("how", [{}, {"name": "a.mxl"}, {"retyped": True}])
def test_one_file_keeps_its_edits_in_every_format(draft, rnbert, tmp_path, how):
    path, again = draft(**how), tmp_path / "again.musicxml"
    assert figures(path) == EDITED
    assert [each.figure for each in analyze(path, keep_edits=False)] == DRAFT
    assert "m2 ii6" in rnbert("analyze", path)[1]
    assert "m2 IV" in rnbert("analyze", path, "--drop-edits")[1]
    assert sorted(re.findall(r"^m(\d)", rnbert("doubts", path)[1], re.MULTILINE)) == ["1", "3", "4"]
    rnbert("analyze", path, "-o", again)
    assert figures(again) == EDITED
    rnbert("analyze", path, "-o", again, "--drop-edits", "--force")
    assert figures(again) == DRAFT


@pytest.mark.usefixtures("analysed")
@pytest.mark.parametrize("in_main_process", [False, True])
def test_a_folder_keeps_each_files_edits(draft, scores, out, in_main_process):
    draft()
    scores.add("b.krn")
    model = load_model() if in_main_process else "compact"
    analyze_folder(scores.folder, out, model=model)
    assert "m2 ii6" in (out / "a.rntxt").read_text()
    assert "m2 IV" in (out / "b.rntxt").read_text()
    analyze_folder(scores.folder, out, model=model, format="musicxml")
    assert 'text="IV"' not in (out / "a.musicxml").read_text()
    assert figures(out / "a.musicxml") == EDITED
    analyze_folder(scores.folder, out, model=model, format="musicxml", keep_edits=False)
    assert figures(out / "a.musicxml") == DRAFT


def test_edits_travel_from_a_worker_to_the_model(draft, scores, out):
    draft()
    analyze_folder(scores.folder, out, model=load_model(), jobs=1)
    assert "m2 ii6" in (out / "a.rntxt").read_text()


def test_a_numeral_that_is_changed_after_importing_is_an_edit(draft):
    score = converter.parse(draft("IV"), forceSource=True)
    score[roman.RomanNumeral][1].figure = "ii6"
    assert figures(score) == EDITED


def test_a_retyped_figure_may_name_its_key(draft):
    assert str(analyze(draft("F: I", retyped=True)).at(2)) == "m2 b1 F: I"


def test_a_retyped_text_that_is_no_figure_is_named(draft):
    with pytest.raises(RnbertError, match=r"m2 b1: .*dolce.*keep_edits=False"):
        analyze(draft("dolce", retyped=True))


def test_untouched_labels_are_no_edits(tmp_path):
    chorale, path = corpus.parse("bach/bwv66.6"), tmp_path / "a.musicxml"
    chorale.analyze("rnbert")
    score = converter.parseData(chorale.write("musicxml", path).read_text())
    assert {each.author for each in (*analyze(path), *score.analyze("rnbert"))} == {"model"}
    texts = [each for each in score[expressions.TextExpression] if each.content]
    assert all(isinstance(each, KeyChange) for each in texts)
