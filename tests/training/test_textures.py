from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from music21 import pitch

from evaluation.studies.study_textures import carried_back
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import TICKS_PER_QUARTER as QUARTER
from music21_rnbert.core.notes import UNSPELLED, Note, Notes, to_quarters, to_ticks
from music21_rnbert.core.pitch import note_name, parse_note
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline
from music21_rnbert.numerics.slicing import TICKS_PER_STEP, slice_notes
from music21_rnbert.training.textures import TEXTURES, retexture

SEEDS = range(12)
# In A minor, a chord a bar: its voices, root, quality, inversion and the tones that name it.
CHORDS = [
    ("A2 E4 A4 C5", "A", "m", 0, "A C"),
    ("C3 E4 A4 E5", "A", "m", 1, "A C"),
    ("D3 A3 F4 B4", "B", "%7", 1, "B D F A"),
    ("E3 B3 G#4 B4", "E", "M", 0, "E G#"),
    ("D3 E4 G#4 B4", "E", "Mm7", 3, "E G# D"),
    ("C3 E4 A4 C5", "A", "m", 1, "A C"),
    ("E3 D4 G#4 B4", "E", "Mm7", 0, "E G# D"),
    ("A2 C4 E4 A4", "A", "m", 0, "A C"),
] * 2


def note(name, onset, length):
    midi = pitch.Pitch(name).midi
    return Note(to_ticks(onset), to_ticks(length), midi, parse_note(name[:-1]))


def chorale(voices, start, length):
    return [note(name, start, length) for name in voices]


def repeated(voices, start, length):
    return [note(name, start + i / 2, 1 / 2) for name in voices for i in range(int(2 * length))]


def broken(voices, start, length):
    figure = [note(voices[i % 3], start + i / 2, 1 / 2) for i in range(int(2 * length))]
    return [*figure, note(voices[3], start, length)]


def compose(texture=chorale, metre=(4, 4), chords=CHORDS, key="a"):
    metre = Metre(*metre)
    bar = metre.bar_length
    timeline = Timeline(tuple(Measure(i * bar, bar, i + 1, metre) for i in range(len(chords))))
    rows, labels = [], []
    for i, (voices, root, quality, inversion, _) in enumerate(chords):
        rows += texture(voices.split(), i * bar, bar)
        chord = Chord(parse_note(root), Quality(quality), inversion)
        labels.append(Label(Span(i * bar, (i + 1) * bar), Harmony(Key.parse(key), chord)))
    return Notes.from_rows(rows, timeline), Analysis(labels, timeline)


def variants(piece, kind, seeds=SEEDS):
    return [retexture(*piece, np.random.default_rng(seed), kind) for seed in seeds]


def bars(notes):
    for bar in notes.timeline.measures:
        yield notes.where((notes.onset < to_ticks(bar.end)) & (notes.release > to_ticks(bar.start)))


def names(notes):
    return set(map(note_name, notes.tpc.tolist()))


def rows(notes):
    return sorted(zip(notes.onset, notes.duration, notes.pitch, notes.tpc, strict=True))


def voices_at_once(notes):
    return np.bincount(slice_notes(notes).slice).max()


@pytest.mark.parametrize("texture", [chorale, repeated, broken])
@pytest.mark.parametrize("metre", [(4, 4), (6, 8)])
@pytest.mark.parametrize("kind", sorted(set(TEXTURES) - {"played", "ornamented"}))
def test_each_chord_keeps_its_bass_and_telling_tones_and_gains_none(kind, metre, texture):
    for variant in variants(compose(texture, metre), kind, range(4)):
        assert (variant.notes.pitch % 12 == variant.notes.tpc * 7 % 12).all()
        for bar, (voices, *_, telling) in zip(bars(variant.notes), CHORDS, strict=True):
            written = [name[:-1] for name in voices.split()]
            assert set(telling.split()) <= names(bar) <= set(written)
            bass = bar.where(bar.pitch == bar.pitch.min())
            assert names(bass) == {written[0]}
            assert bass.onset.min() == bar.onset.min()


@pytest.mark.parametrize("kind", ["reorchestrated", "arpeggiated", "thinned"])
def test_chords_survive_without_an_analysis(kind):
    notes, analysis = compose()
    for variant in variants((notes, replace(analysis, labels=())), kind):
        for bar, (voices, *_, telling) in zip(bars(variant.notes), CHORDS, strict=True):
            assert set(telling.split()) <= names(bar)
            assert note_name(bar.tpc[bar.pitch.argmin()]) == voices.split()[0][:-1]


def test_an_orchestra_doubles_at_the_octave_and_trades_held_for_repeated_notes():
    def bass_strokes(texture):
        each = variants(compose(texture), "reorchestrated")
        return {int((bar.pitch == bar.pitch.min()).sum()) for v in each for bar in bars(v.notes)}

    assert max(voices_at_once(v.notes) for v in variants(compose(), "reorchestrated")) >= 8
    assert bass_strokes(chorale) >= {1, 8}
    assert bass_strokes(repeated) >= {1, 8}


def test_block_chords_become_alberti_and_oom_pah_figures():
    piece = compose(chords=[("C3 E3 G3 C5", "C", "M", 0, "")] * 2, key="C")
    figures = set()
    for variant in variants(piece, "arpeggiated", range(60)):
        left = next(bars(variant.notes.where(variant.notes.pitch < 60)))
        figures.add(tuple(tuple(left.pitch[left.onset == each]) for each in np.unique(left.onset)))
    assert ((48,), (55,), (52,), (55,)) in figures
    assert ((48,), (52, 55), (48,), (52, 55)) in figures


def test_broken_chords_become_the_chorale_that_they_spell_out():
    plain = [rows(bar) for bar in bars(compose()[0])]
    figured = [rows(bar) for bar in bars(compose(broken)[0])]
    found = [[rows(bar) for bar in bars(v.notes)] for v in variants(compose(broken), "blocked")]
    assert plain in found
    assert all(bar in (plain[i], figured[i]) for each in found for i, bar in enumerate(each))


def test_a_figure_that_dips_below_the_labelled_bass_is_not_blocked():
    piece = compose(broken, chords=[("E3 C3 G3 C5", "C", "M", 1, "")] * 2, key="C")
    assert all(rows(each.notes) == rows(piece[0]) for each in variants(piece, "blocked"))


@pytest.mark.parametrize(
    ("voices", "root", "quality", "key", "neighbours"),
    [
        ("A2 C4 E4 A4", "A", "m", "a", {"G#4", "B4"}),  # the leading tone
        ("E3 B3 E4 G#4", "E", "M", "a", {"F#4", "A4"}),  # no augmented second
        ("A2 A3 C4 E5", "A", "m", "a", {"D5", "F5"}),
        ("F#3 A#3 C#4 F#5", "F#", "M", "F#", {"E#5", "G#5"}),
    ],
)
def test_ornaments_are_the_melodys_neighbours_in_the_key(voices, root, quality, key, neighbours):
    piece = compose(chords=[(voices, root, quality, 0, "")] * 16, key=key)
    melody = note(voices.split()[-1], 0, 1).pitch
    found = set()
    for variant in variants(piece, "ornamented"):
        near = variant.notes.where(np.isin(abs(variant.notes.pitch - melody), (1, 2, 3)))
        found |= set(zip(near.pitch.tolist(), near.tpc.tolist(), strict=True))
        assert variant.notes.duration.sum() == piece[0].duration.sum()
    assert found == {note(name, 0, 1)[2:4] for name in neighbours}


def test_a_passing_note_fills_a_third_off_the_beat_but_never_adds_a_seventh():
    chords = [("C3 G3 C4 C5", "C", "M", 0, ""), ("E3 G3 C4 C5", "C", "M", 1, "")]
    chords += [("G3 B3 D4 D5", "G", "M", 0, ""), ("E3 G3 C4 C5", "C", "M", 1, "")]
    each = [v.notes for v in variants(compose(chords=chords, key="C"), "ornamented", range(40))]
    assert {n.onset[n.pitch == 50][0] for n in each if 50 in n.pitch[n.onset < 4 * QUARTER]} == {
        to_ticks(3.5)
    }
    assert not any(53 in list(bars(n))[2].pitch for n in each)


def test_reductions_have_the_voices_that_they_promise():
    piece = compose()
    assert {voices_at_once(v.notes) for v in variants(piece, "two_lines")} == {2}
    assert {voices_at_once(v.notes) for v in variants(piece, "single_line")} == {1}
    assert all(len(v.notes) < len(piece[0]) for v in variants(piece, "thinned", range(3)))


# Among quick chords, the MIDI reader may take a late note for part of the next one.
@pytest.mark.parametrize(("texture", "strays"), [(chorale, 0), (broken, 0), (repeated, 0.01)])
def test_a_played_note_maps_into_its_own_chord(texture, strays):
    notes, analysis = compose(texture)
    for variant in variants((notes, analysis), "played"):
        played = variant.notes
        assert not played.metred
        assert (played.tpc == UNSPELLED).all()
        assert sorted(played.pitch) == sorted(notes.pitch)
        assert played.release.max() <= to_ticks(played.timeline.end)
        written = variant.source_ticks(played.onset)
        meant = set(zip(notes.onset, notes.pitch, strict=True))
        assert len(meant - set(zip(written, played.pitch, strict=True))) <= strays * len(notes)
        slices = slice_notes(played, at_barlines=False)
        rounded = variant.source_ticks(slices.start * TICKS_PER_STEP)
        assert (rounded == variant.source_ticks(slices.exact_start)).all()


def test_playing_is_uneven_and_its_analysis_can_be_carried_back():
    notes, analysis = compose()
    (variant,) = variants((notes, analysis), "played", [0])
    played = variant.notes
    _, first = np.unique(variant.source_ticks(played.onset), return_index=True)
    assert len(set(np.diff(played.onset[first]))) > 8

    ticks = [*played.onset[first], played.release.max()]
    seconds = [Fraction(played.timeline.tempo.to_seconds(to_quarters(each))) for each in ticks]
    spans = (Span(*pair) for pair in pairwise(seconds))
    heard = Analysis([replace(x, span=s) for x, s in zip(analysis, spans, strict=True)], None)
    assert carried_back(heard, variant, notes).labels == analysis.labels


def test_written_textures_keep_the_time():
    ticks = np.array([0, 1, 5 * QUARTER + 7])
    assert (variants(compose(), "ornamented")[0].source_ticks(ticks) == ticks).all()


def test_figuration_adds_at_most_half_as_many_slices_to_a_long_piece():
    piece = compose(broken, chords=CHORDS * 6)
    limit = 1.5 * len(slice_notes(piece[0]))
    for kind in ("reorchestrated", "arpeggiated", "ornamented"):
        assert all(len(slice_notes(v.notes)) <= limit for v in variants(piece, kind, range(3)))


def test_a_seed_decides_the_variant_and_the_original_is_untouched():
    piece = compose(broken)
    first, again = ([rows(v.notes) for v in variants(piece, None)] for _ in range(2))
    assert first == again
    assert len(set(map(tuple, first))) > len(SEEDS) / 2
    assert rows(piece[0]) == rows(compose(broken)[0])


@pytest.mark.parametrize("kind", [*TEXTURES, None])
def test_odd_pieces_give_well_formed_notes(kind):
    notes, analysis = compose(broken)
    unlabelled = replace(analysis, labels=())
    performance = variants((notes, analysis), "played", [0])[0].notes
    for piece in [
        (notes.where(np.arange(0)), analysis),
        (notes.where(np.array([40])), analysis),
        (notes.where(notes.pitch > 68), unlabelled),
        (notes, replace(analysis, labels=analysis[3:9:2])),
        (replace(notes, duration=notes.duration * 3), analysis),
        (performance, replace(unlabelled, timeline=None)),
    ]:
        for variant in variants(piece, kind, range(3)):
            assert bool(len(variant.notes)) == bool(len(piece[0]))
            assert (variant.notes.duration > 0).all()
            assert (np.diff(variant.notes.onset) >= 0).all()


def test_an_unknown_kind_is_refused():
    with pytest.raises(OptionError, match=r"no texture 'fugal'.*arpeggiated"):
        variants(compose(), "fugal")
