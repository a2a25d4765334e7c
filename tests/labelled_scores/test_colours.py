"""Non-chord tones are coloured in the user's own file, and the colours come out again."""

from xml.etree import ElementTree

import pytest
from music21 import converter, note, stream

from music21_rnbert.adapters.score_files import musescore, musicxml
from tests import mscx

MELODY = ["C5", "D5", "E5", "F5", "G5", "E5", "C5", "C5"]  # over C major: D and F pass
OWN = {"D5": "#0000FF", "E5": "#00AA00"}
PIN = ("--pin", "m1 C: I")


def colours(path):
    found = {}
    for each in ElementTree.parse(path).iter("note"):
        if each.get("color"):
            found[each.findtext("pitch/step")] = each.get("color")
    for each in ElementTree.parse(path).iter("Note"):
        if (colour := each.find("color")) is not None:
            step = "FCGDAEB"[(int(each.findtext("tpc")) - 13) % 7]
            found[step] = "#" + bytes(int(colour.get(name)) for name in "rgb").hex().upper()
    return found


@pytest.fixture(params=[".musicxml", ".mscx"])
def own_file(request, tmp_path):
    path = tmp_path / f"own{request.param}"
    if request.param == ".mscx":
        tags = {
            name: '<color r="{}" g="{}" b="{}" a="255"/>'.format(*bytes.fromhex(colour[1:]))
            for name, colour in OWN.items()
        }
        tune = "".join(mscx.chord(each, "eighth", on_notes=tags.get(each, "")) for each in MELODY)
        held = mscx.chord("C3 E3 G3", "whole")
        path.write_text(mscx.score(mscx.bar(mscx.metre(4, 4) + tune, held)))
        return path
    tune = stream.Part()
    for name in MELODY:
        tune.append(note.Note(name, type="eighth"))
        tune.notes.last().style.color = OWN.get(name)
    held = [stream.Part([note.Note(each, type="whole")]) for each in ("G3", "E3", "C3")]
    return stream.Score([tune, *held]).write("musicxml", path)


def test_colours_go_in_and_come_out(rnbert, own_file):
    marked, twice, plain = (own_file.with_stem(name) for name in ("marked", "twice", "plain"))
    rnbert("analyze", own_file, "-o", marked, "--non-chord-tones", *PIN)
    rnbert("analyze", marked, "-o", twice, "--non-chord-tones")
    assert colours(marked) == colours(twice) == {"D": "#D55E01", "E": "#00AA00", "F": "#D55E00"}
    rnbert("analyze", twice, "-o", plain)
    format = musescore if plain.suffix == ".mscx" else musicxml
    assert format.with_labels(plain, [], "", format.read_labels(plain)[0]) == own_file.read_bytes()


def test_colours_come_out_after_musescore_has_saved_the_file(rnbert, own_file):
    marked, plain = own_file.with_stem("marked"), own_file.with_name("plain.mscx")
    rnbert("analyze", own_file, "-o", marked, "--non-chord-tones", *PIN)
    saved = mscx.saved_by_musescore(marked, own_file.with_name("saved.mscx"))
    assert colours(saved)["F"] == "#D55E00"
    rnbert("analyze", saved, "-o", plain)
    assert colours(plain) == {"D": "#0000FF", "E": "#00AA00"}


@pytest.mark.filterwarnings("ignore:every label in the score is yours")
@pytest.mark.parametrize("own_file", [".musicxml"], indirect=True)
def test_colours_come_out_after_a_journey_through_music21(own_file):
    score = converter.parse(own_file, forceSource=True)
    score.analyze("rnbert", non_chord_tones=True, pins="m1 C: I")
    marked = score.write("musicxml", own_file.with_stem("marked"))
    assert colours(marked) == {"D": "#D55E01", "E": "#00AA00", "F": "#D55E00"}
    score = converter.parse(marked, forceSource=True)
    score.analyze("rnbert")
    plain = score.write("musicxml", own_file.with_stem("plain"))
    assert colours(plain) == {"D": "#0000FF", "E": "#00AA00"}
