"""A variant is a reading with its own times, keys and name."""

import os
import re
import tarfile
import warnings
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from music21 import converter

import music21_rnbert
from music21_rnbert.converters import dcml, jams, lab, romantext, table
from music21_rnbert.converters.base import Losses
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.label import Alternative, Author, Variant
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import persons_variants
from music21_rnbert.numerics.alignment import align_to

EVERY = int(os.environ.get("RNBERT_VARIANTS_EVERY", "8"))


def through(module, analysis, folder):
    (path := folder / "step").write_text(module.write([analysis], Losses()), encoding="utf-8")
    return module.read(path)[0]


def lines(analysis):
    return romantext.write([analysis], Losses()).splitlines()[1:]


def test_variants_keep_their_beats(awkward, tmp_path):
    source = awkward / "faults" / "variant.rntxt"
    analysis = music21_rnbert.read(source)
    ((name, labels),) = analysis.variants
    assert (name, [label.start for label in labels]) == ("1", [0, 2, 4, 6])
    assert [str(*label.alternatives) for label in analysis] == ["C: viio7", "C: vi"]
    written = music21_rnbert.write(analysis, tmp_path / "copy.rntxt")
    assert written.read_text().splitlines()[1:] == source.read_text().splitlines()


@pytest.mark.parametrize(
    "text",
    [
        "m1 C: I\nm1var2 b2.5 vi\nm1varA IV b4 V ||\nm2 V",
        "m1 C: I\nm1var1 I b3 vi G: ii\nm2 V\nm2var1 G: I\nm3 I\nm4 V\nm4var1 V7",
        "m1 C: I\nm2 G: I\nm2var1 C: V\nm3 V\nm3var1 C: V/V",
        "m1 C: I\nm2var1 b3 vi\nm4 V",
        "m1 C: I\nm1var1 I\nm2a V :||\nm2avar1 V7\nm2b I\nm2bvar1 NC b2 vi",
        "m0 b4 C: V\nm0var1 b4 V b4.5 V7\nm1 I\nm1var1 ( V7 ) b2 I",
        "m1 C: I\nm1var1 vi\nm1var1 IV",
    ],
)
def test_variants_come_out_as_they_went_in(read, text, tmp_path):
    analysis = read(text)
    assert lines(analysis) == lines(through(jams, analysis, tmp_path)) == text.splitlines()


def test_a_variant_that_ends_inside_a_bar_gives_way_to_the_main_reading(read):
    analysis = read("m1 C: I\nm1var1 vi")
    short = replace(analysis.variants[0].labels[0], span=Span(1, 2))
    analysis = replace(analysis, variants=(Variant("my own", (short,)),))
    assert lines(analysis)[1] == "m1var1 b2 vi b3 I"


@pytest.mark.parametrize("module", [dcml, lab, table])
def test_other_formats_name_the_loss(read, module):
    module.write([read("m1 C: I\nm1var1 I b3 vi")], losses := Losses())
    assert [count for what, count in losses.items() if "variants" in what] == [1]


def test_alignment_moves_variants_with_their_bars(read):
    reference = read("m0 b4 C: V\nm1 I\nm2 IV\nm3 V\nm4 I")
    moved = align_to(read("m2 C: IV\nm3 V\nm3var1 Cad64 b3 V7\nm4 I"), reference)
    assert [label.start for label in moved.variants[0].labels] == [9, 11]
    assert [line for line in lines(moved) if "var" in line] == ["m3var1 Cad64 b3 V7"]


@pytest.fixture
def draft(read):
    """The model offers `vi` in bar 1, and a person `V7` in bar 2."""
    first, second = analysis = read("m1 C: I\nm2 V\nm2var1 V7")
    first = replace(first, alternatives=(Alternative(read("m1 C: vi")[0].harmony, 0.3),))
    return replace(analysis, labels=[replace(x, author=Author.MODEL) for x in (first, second)])


@pytest.mark.parametrize("route", [[romantext], [dcml], [dcml, romantext], [romantext, dcml, dcml]])
def test_the_models_alternatives_stay_the_models(draft, route, tmp_path):
    for module in route:
        draft = through(module, draft, tmp_path)
    assert [[other.figure for other in label.alternatives] for label in draft] == [["vi"], ["V7"]]
    models = [x.figure for _, labels in draft.variants for x in labels if x.author is Author.MODEL]
    assert models == ["vi"]


def test_a_models_variant_that_was_retyped_is_a_persons(draft, read):
    text = romantext.write([replace(draft, variants=())], Losses())
    assert len(converter.parse(text, format="romantext")["RomanNumeral"]) == 2
    edited = read(text.replace("m1var1 C: vi", "m1var1 C: vi7"))
    assert [x.author for x in persons_variants(edited)[0].labels] == [Author.PERSON] * 2
    assert not edited.metadata


def onsets(text):
    """The bar, name and beat of each chord on a `var` line, found without our reader."""
    found = set()
    for bar, name, words in re.findall(r"(?m)^[ \t]*m(\d+[a-h]?) ?var(\w*):?(.*)", text):
        beat = 1.0
        for word in words.split():
            if match := re.fullmatch(r"b(\d+(\.\d+)?)\S*", word):
                beat = float(match[1])
            elif re.search("[IViv]|Ger|Fr|Cad|N", word):
                found.add((bar, name, round(beat + 0.001, 1)))
    return found


def test_the_variants_of_when_in_rome_survive(shared, tmp_path):
    """Every file with variants counts, in the chords that it has, even one that is not read."""
    counts = Counter()
    with tarfile.open(shared / "samples" / "romantext-all.tar.xz") as archive:
        files = (archive.extractfile(each).read() for each in archive if each.isfile())
        for content in [each for each in files if re.search(rb"m\d+[a-h]? ?var", each)][::EVERY]:
            (path := tmp_path / "piece.rntxt").write_bytes(content)
            wanted = onsets(path.read_text("utf-8"))
            counts["wanted"] += len(wanted)
            with warnings.catch_warnings(action="ignore"), suppress(FormatError):
                analysis = romantext.read(path)[0]
                for route, each in enumerate([analysis, through(jams, analysis, tmp_path)]):
                    counts[route] += len(wanted & onsets(romantext.write([each], Losses())))
    print(counts)
    assert counts["wanted"] > 100
    assert min(counts[0], counts[1]) >= 0.99 * counts["wanted"]
