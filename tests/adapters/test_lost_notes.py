"""music21's parser drops the notes of an MEI tremolo."""

import pytest
from music21 import converter, note

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.pipeline.scores import load_score

NOTE = '<note pname="c" oct="4" dur="1"/>'


def mei(folder, layer):
    path = folder / "a.mei"
    path.write_text(
        '<mei xmlns="http://www.music-encoding.org/ns/mei"><meiHead/><music><body><mdiv><score>'
        '<scoreDef meter.count="4" meter.unit="4"><staffGrp><staffDef n="1" lines="5"/></staffGrp>'
        f'</scoreDef><section><measure n="1"><staff n="1"><layer n="1">{layer}</layer></staff>'
        "</measure></section></score></mdiv></body></music></mei>"
    )
    return path


def test_the_error_says_to_analyse_the_path(tmp_path):
    path = mei(tmp_path, f"<bTrem>{NOTE}</bTrem>")
    assert load_score(path).pitch.tolist() == [60]
    with pytest.raises(ScoreError, match=r"music21 has lost .*analyze\('.*a\.mei'\)"):
        converter.parse(path).analyze("rnbert")


def test_music21_is_not_blamed_for_notes_that_the_user_removed(tmp_path):
    score = converter.parse(mei(tmp_path, NOTE))
    score.remove(list(score[note.Note]), recurse=True)
    with pytest.raises(ScoreError, match="expected at least one"):
        score.analyze("rnbert")
