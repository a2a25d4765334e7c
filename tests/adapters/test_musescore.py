from fractions import Fraction as F
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from music21_rnbert.adapters.score_files import musescore, walk_notation
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import to_quarters
from music21_rnbert.core.pitch import note_name
from music21_rnbert.pipeline.scores import load_score, load_scores
from tests.mscx import (
    bar,
    chord,
    line,
    metre,
    rest,
    saved_by_musescore,
    score,
    step,
    tag,
    tags,
    tuplet,
)

C, D, E, G = (chord(name, "whole") for name in ("C4", "D4", "E4", "G4"))
SILENCE = tag("Rest", tags(durationType="measure", duration="4/4"))
IN_B_FLAT = tags(transposeDiatonic=-1, transposeChromatic=-2)


@pytest.fixture
def write(tmp_path):
    def write(*staves, **options):
        (path := tmp_path / "score.mscx").write_text(score(*staves, **options), encoding="utf-8")
        return path

    return write


def pieces(path):
    return load_scores(path)


def test_the_walk_and_the_stream_agree(awkward):
    path = awkward / "cadence.mscx"
    walked, streamed = walk_notation(path)[0].notes(), load_score(musescore.parse(path))
    assert (walked.timeline, walked.title) == (streamed.timeline, "Cadence")
    assert walked.onset.tolist() == streamed.onset.tolist()
    assert walked.pitch.tolist() == streamed.pitch.tolist()


def heard(path):
    """Onset, length and name."""
    (notes,) = pieces(path)
    rows = zip(notes.onset, notes.duration, notes.tpc, notes.pitch, strict=True)
    return [
        (to_quarters(onset), to_quarters(length), f"{note_name(tpc)}{pitch // 12 - 1}")
        for onset, length, tpc, pitch in rows
    ]


def names(path):
    return " ".join(name for *_, name in heard(path))


def test_a_voice_starts_where_its_step_leads(write):
    path = write(bar(C, step("1/2") + chord("Eb4", more=tags(dots=1))))
    assert heard(path) == [(0, 4, "C4"), (2, 1.5, "Eb4")]


def test_nested_tuplets(write):
    inner = tuplet(3, 2, "eighth", chord("D4", "eighth") * 3)
    path = write(bar(tuplet(3, 2, "quarter", chord("C4") + inner + rest()) + chord("E4", "half")))
    assert [each[:2] for each in heard(path)] == [
        (0, F(2, 3)),
        *((F(2, 3) + n * F(2, 9), F(2, 9)) for n in range(3)),
        (2, 2),
    ]


def test_ties(write):
    start = chord("C4", "whole", on_notes=line("Tie", "", measures=1))
    end = chord("C4", "whole", on_notes=tag("Spanner", tag("prev"), type="Tie"))
    assert pieces(write(bar(start) + bar(end) + bar(C)))[0].tied.tolist() == [False, True, False]


def test_grace_and_cue_notes_are_silent_but_small_or_muted_notes_are_not(write):
    graces = chord("B3", "eighth", "<acciaccatura/>") + chord("D4", "16th", "<grace16after/>")
    cue = chord("D4", more=tags(small=1), on_notes=tags(play=0))
    others = chord("E4", more=tags(small=1)) + chord("F4", on_notes=tags(play=0))
    found = heard(write(bar(graces + chord("C4") + cue + others)))
    assert found == [(0, 1, "C4"), (2, 1, "E4"), (3, 1, "F4")]


@pytest.mark.parametrize("name", ["Tremolo", "TremoloTwoChord"])
def test_both_notes_of_a_tremolo_sound_throughout(write, name):
    half = tags(duration="1/4")
    pair = chord("C4", "half", half + tag(name, tags(subtype="c16"))) + chord("E4", "half", half)
    path = write(bar(pair + chord("G4", "half")))
    assert heard(path) == [(0, 2, "C4"), (0, 2, "E4"), (2, 2, "G4")]


def test_repeat_bar_signs_of_version_3(write):
    sign = bar(tag("RepeatMeasure", tags(durationType="measure", duration="4/4")))
    assert names(write(bar(C, E) + sign * 2 + bar(D))) == "C4 E4 C4 E4 C4 E4 D4"


@pytest.mark.parametrize(
    ("size", "holder", "repeated"), [(1, 1, "G4"), (2, 1, "E4 G4"), (4, 2, "C4 D4 E4 G4")]
)
def test_repeat_bar_signs_of_version_4(write, size, holder, repeated):
    sign = tag("MeasureRepeat", tags(subtype=size, durationType="measure", duration="4/4"))
    group = "".join(
        bar(sign if count == holder else SILENCE, more=tags(measureRepeatCount=count))
        for count in range(1, size + 1)
    )
    path = write("".join(map(bar, (C, D, E, G))) + group, version="4.20")
    assert names(path) == f"C4 D4 E4 G4 {repeated}"


@pytest.mark.parametrize(
    ("signature", "style"),
    [
        (tags(accidental=2), ""),
        (tags(accidental=0), tag("Style", tags(concertPitch=1))),
        (tags(concertKey=0, actualKey=2), ""),
    ],
)
def test_a_clarinet_is_at_concert_pitch(write, signature, style):
    music = bar(tag("KeySig", signature) + chord("C4", "whole", on_notes=tags(tpc2=16)))
    path = write(music, instrument=IN_B_FLAT, before=style)
    assert names(path) == "C4"
    assert musescore.trees_of(path)[0].findtext(".//key/fifths") == "0"


def test_a_note_is_spelled_as_the_page_shows_it(write):
    assert names(write(bar(chord("Gb4", "whole", on_notes=tags(tpc2=20))))) == "F#4"


def test_an_ottava_moves_all_voices_until_it_ends(write):
    half = chord("C4", "half")
    ottava = line("Ottava", tags(subtype="8va"), measures=1, fractions="-1/4")
    path = write(bar(half + ottava + half) + bar(chord("D4") * 2 + rest("half"), E))
    assert names(path) == "C4 C5 D5 E5 D4"


def test_drums_and_linked_tablature_add_no_notes(write):
    drums = '<StaffType group="percussion"/>'
    tablature = tags(linkedTo=1) + '<StaffType group="tablature"/>'
    path = write(bar(C), bar(C), bar(D), settings=[tags(linkedTo=2), tablature, drums])
    assert names(path) == "C4"


def test_tablature_alone_is_read_and_extracted_parts_are_not(write):
    part = tag("Score", tag("Staff", bar(D), id=1))
    assert names(write(bar(C), settings=['<StaffType group="tablature"/>'], after=part)) == "C4"


def test_a_local_time_signature_fills_the_bar_of_the_score(write):
    local = metre(2, 4, tags(stretchN=2, stretchD=3))
    path = write(
        bar(local + chord("C5") + chord("D5")), bar(metre(3, 4) + rest("half") + chord("C3"))
    )
    assert heard(path) == [(0, 1.5, "C5"), (1.5, 1.5, "D5"), (2, 1, "C3")]
    assert pieces(path)[0].timeline.measures[0].metre.bar_length == 3


def test_a_courtesy_signature_leaves_its_bar_alone(write):
    path = write(
        bar(C + metre(2, 4)) + bar(metre(2, 4) + chord("D4", "half")) + bar(chord("E4", "half"))
    )
    assert heard(path) == [(0, 4, "C4"), (4, 2, "D4"), (6, 2, "E4")]


def test_multi_bar_rests_as_musescore_saves_them(write, tmp_path):
    music = bar(metre(4, 4) + C) + bar(SILENCE) * 3 + bar(D)
    source = write(music, music, before=tag("Style", tags(createMultiMeasureRests=1)))
    path = saved_by_musescore(source, tmp_path / "saved.mscx")
    assert "<multiMeasureRest>" in path.read_text()
    assert heard(path) == [(0, 4, "C4")] * 2 + [(16, 4, "D4")] * 2


def test_upbeats_split_bars_and_offsets_are_numbered_as_printed(write):
    uncounted, half = tags(irregular=1), chord("C4", "half")
    music = bar(chord("G3"), more=uncounted, len="1/4") + bar(C)
    music += bar(half, len="2/4") + bar(half, more=uncounted, len="2/4")
    music += bar(D, more=tags(noOffset=7))
    measures = pieces(write(music))[0].timeline.measures
    assert [(each.number, each.lead) for each in measures] == [
        (0, 3),
        (1, 0),
        (2, 0),
        (2, 2),
        (10, 0),
    ]


@pytest.mark.parametrize(
    ("setting", "style", "found"),
    [
        ("", "Title", [("", 1), ("Adagio", 2)]),
        ("", "Frame", [("", 3)]),
        (tags(startWithMeasureOne=0), "Title", [("", 3)]),
    ],
)
def test_a_section_with_its_own_title_and_numbers_is_another_piece(write, setting, style, found):
    section = tag("LayoutBreak", tags(subtype="section") + setting)
    first = tag("VBox") + bar(tag("KeySig", tags(accidental=3)) + C, more=section)
    frame = tag("VBox", tag("Text", tags(style=style, text="Adagio")))
    path = write(first + frame + bar(D) + bar(E, more=section))
    assert [(notes.title, len(notes)) for notes in pieces(path)] == found
    assert {tree.findtext(".//key/fifths") for tree in musescore.trees_of(path)} == {"3"}


def test_voltas_and_repeats(write):
    first = line("Volta", tags(endings=1), measures=2)
    last = line("Volta", tags(endings=2), fractions="1/1")
    path = write(bar(C) + bar(first + D) + bar(E, more=tags(endRepeat=2)) + bar(last + G))
    assert [each.ending for each in pieces(path)[0].timeline.measures] == [None, 1, 1, 2]
    assert musescore.trees_of(path)[0].find("part/measure[3]/barline/repeat") is not None


def test_tempo_credits_and_lyrics(write):
    tempo = tag("Tempo", tags(tempo=1.5, text="<b>Andante</b> <sym>metNoteQuarterUp</sym> = 90"))
    frame = tag("VBox", tag("Text", tags(style="title", text="Clair de <i>lune</i>")))
    sung = chord("C4", "whole", tag("Lyrics", tags(text="Votre")))
    properties = tag("metaTag", "Fauré", name="composer")
    path = write(frame + bar(tempo + sung), before=properties)
    (notes,), (tree,) = pieces(path), musescore.trees_of(path)
    assert (notes.title, notes.composer) == ("Clair de lune", "Fauré")
    assert (tree.find(".//sound").get("tempo"), tree.findtext(".//words")) == ("90", "Andante")
    assert tree.findtext(".//lyric/text") == "Votre"


@pytest.mark.parametrize(
    ("symbol", "pitches"),
    [
        (tags(root=17, name="m7"), "A C E G"),
        (tag("harmonyInfo", tags(root=14, bass=18)), "C E G"),
        (tags(root=15, name="7b9"), "A- B D F G"),
        (tags(root=15, name="7sus4"), "C D F G"),
        (tags(root=14, name="69"), "A C D E G"),
    ],
)
def test_chord_symbols(write, symbol, pitches):
    path = write(bar(C + step("-1/2") + tag("Harmony", symbol)))
    (found,) = musescore.parse(path).flatten().getElementsByClass("ChordSymbol")
    assert (found.offset, " ".join(sorted({each.name for each in found.pitches}))) == (2, pitches)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (D + chord("E4"), "bar 2: music that overruns the barline is left out"),
        (tag("Cluster", tag("Note")) + D, "bar 2: <Cluster>, which is not known, is left out"),
    ],
)
def test_what_is_left_out_is_named(write, second, message):
    with pytest.warns(RnbertWarning, match=message):
        assert names(write(bar(C) + bar(second))) == "C4 D4"


def test_the_container_names_the_score(tmp_path):
    listed = "".join(tag("rootfile", **{"full-path": name}) for name in ("style.mss", "b.mscx"))
    with ZipFile(path := tmp_path / "score.mscz", "w") as archive:
        archive.writestr("a.mscx", score(bar(D)))
        archive.writestr("b.mscx", score(bar(C)))
        archive.writestr("META-INF/container.xml", tag("container", tag("rootfiles", listed)))
    assert names(path) == "C4"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (score(bar(C), version="2.06"), "from MuseScore 2; open it in MuseScore 3 or 4"),
        (score(bar(C))[:-30], "damaged or cut off"),
        ("PK cut off", "damaged or cut off"),
        ("<score-partwise/>", "expected <museScore>"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><museScore>&b;</museScore>', "entities"),
        (score(bar(C) + bar(chord("C4", "crotchet"))), "bar 2 is damaged: no note has the value"),
        (score(bar(metre(4, 0) + C)), "bar 1 is damaged: <sigD> is 0"),
        (score(bar(C) * 2, bar(C)), "staff 2 has 1 bars; expected 2"),
        (score(bar(C, len="9999999/1")), "past the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_get_one_clear_error(tmp_path, content, message):
    (path := tmp_path / "bad.mscx").write_text(content)
    with pytest.raises(ScoreError, match=message):
        musescore.trees_of(path)


def test_the_unpacked_size_of_all_members_is_limited(tmp_path):
    with ZipFile(path := tmp_path / "large.mscz", "w", ZIP_DEFLATED) as archive:
        archive.writestr("score.mscx", score(bar(C)))
        archive.writestr("picture.png", "")
        archive.getinfo("picture.png").file_size = 300_000_000
    with pytest.raises(ScoreError, match="limit of 200 MB"):
        musescore.read_labels(path)
