"""A labelled copy that goes through music21 has the same notes in the same bars."""

import pytest
from music21 import converter, editorial, roman

from music21_rnbert import read
from music21_rnbert.pipeline.scores import load_score

OVERFULL = "X:1\nM:2/4\nL:1/4\nK:C\n[CEG]2 | [CFA] [B,DG]2 | [CEG]2 |]\n"


def sounds(notes):
    bars = [(each.name, each.length) for each in notes.timeline.measures]
    return bars, notes.onset.tolist(), notes.duration.tolist(), notes.pitch.tolist()


@pytest.mark.filterwarnings("ignore:.*single line")
@pytest.mark.parametrize("name", ["long-bar.musicxml", "split-bar.krn", "faults/late-clef.abc"])
def test_a_parsed_stream(awkward, tmp_path, name):
    score = converter.parse(awkward / name, forceSource=True)
    analysis = score.analyze("rnbert")
    copy = score.write("musicxml", tmp_path / "copy.musicxml")
    assert sounds(load_score(copy))[:3] == sounds(load_score(score))[:3]
    assert list(map(str, read(copy))) == list(map(str, analysis))


def test_an_overfull_bar_in_another_notation(rnbert, tmp_path):
    source, copy = tmp_path / "tune.abc", tmp_path / "copy.musicxml"
    source.write_text(OVERFULL)
    rnbert("analyze", source, "-o", copy)
    assert len(load_score(copy)) == 12
    assert sounds(load_score(copy)) == sounds(load_score(source))


def test_remarks_on_our_numerals_are_kept_as_notes(awkward, tmp_path):
    score = converter.parse(awkward / "chord-symbols.musicxml", forceSource=True)
    score.analyze("rnbert")
    first, second, third, _ = score[roman.RomanNumeral]
    first.lyric, second.lyric = first.figure, "plagal?"
    third.editorial.comments.append(editorial.Comment("no fifth"))
    score.analyze("rnbert")
    metadata = read(score.write("musicxml", tmp_path / "copy.musicxml")).metadata
    notes = {name: text for name, text in metadata.items() if name.startswith("Note")}
    assert notes == {"Note at m2": "plagal?", "Note at m3": "no fifth"}
