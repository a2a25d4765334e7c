import pytest

from music21_rnbert import RnbertError, analyze
from music21_rnbert.pipeline.scores import load_score


def test_abc_with_two_tunes_gives_two_analyses(tmp_path):
    tune = "X:{}\nT:Tune\nM:4/4\nL:1/1\nK:{}\n{}|]\n\n"
    path = tmp_path / "book.abc"
    path.write_text(
        tune.format(1, "C", "[CEG]|[FAc]|[GBdf]|[CEG]")
        + tune.format(2, "G", "[GBd]|[ceg]|[DFAc]|[GBd]")
    )
    assert [str(each[0].key) for each in analyze(path)] == ["C", "G"]


def edited(awkward, tmp_path, old, new):
    path = tmp_path / "edited.musicxml"
    text = (awkward / "voltas.musicxml").read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    return path


def test_labels_that_music21_refuses_do_not_stop_the_score(awkward, tmp_path):
    label = "<harmony><function>.Bb.I{</function><kind>none</kind></harmony>"
    path = edited(awkward, tmp_path, '<measure number="2">', f'<measure number="2">{label}')
    assert len(load_score(path)) == 20


def test_an_impossible_key_signature_is_passed_over(awkward, tmp_path):
    notes = load_score(edited(awkward, tmp_path, "<fifths>-1<", "<fifths>9999<"))
    assert notes.timeline.measures[0].key_signature is None


def test_a_repeat_bar_sign_repeats_the_bar(awkward, tmp_path):
    sign = '<measure-style><measure-repeat type="start">1</measure-repeat></measure-style>'
    rest = "<note><rest/><duration>24</duration></note>"
    bar = f'<measure number="6"><attributes>{sign}</attributes>{rest}</measure></part>'
    notes = load_score(edited(awkward, tmp_path, "</part>", bar))
    assert notes.pitch[-4:].tolist() == notes.pitch[-8:-4].tolist() == [53, 60, 65, 69]


@pytest.mark.parametrize("name", ["voltas.musicxml", "split-bar.krn"])
def test_a_cut_off_file_is_refused(awkward, tmp_path, name):
    whole = (awkward / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: len(whole) * 2 // 3])
    with pytest.raises(RnbertError, match=f"{name}: .*cut off"):
        load_score(tmp_path / name)


@pytest.mark.parametrize("suffix", [".mxl", ".musicxml", ".krn", ".mei", ".abc"])
@pytest.mark.parametrize("content", [b"", b"\x00\xff not music"])
def test_rubbish_is_refused_by_name(tmp_path, suffix, content):
    path = tmp_path / f"piece{suffix}"
    path.write_bytes(content)
    with pytest.raises(RnbertError, match=f"piece{suffix}: "):
        load_score(path)
