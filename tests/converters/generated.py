"""Hypothesis strategies for analyses with every kind of bar and chord."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from hypothesis import strategies as st

from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.figures import cadential_six_four
from music21_rnbert.core.pitch import Interval
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline

METRES = [Metre(*pair) for pair in [(4, 4), (3, 4), (2, 2), (6, 8), (3, 8), (5, 4), (12, 8)]]
SHARES = sorted({Fraction(part, whole) for whole in (2, 3, 4, 5, 6) for part in range(whole)})

keys = st.builds(Key, st.integers(-6, 7), st.booleans())
extra_tones = st.builds(Interval, st.sampled_from([2, 4, 6, 9, 11, 13]), st.integers(-1, 1))


@st.composite
def harmonies(draw, key):
    applied_to = [key]
    for _ in range(draw(st.sampled_from([0, 0, 0, 1, 1, 2]))):
        step = draw(st.sampled_from([-4, -3, -2, -1, 1, 2, 3, 4]))
        applied_to.append(Key(applied_to[-1].tonic + step, draw(st.booleans())))
    target = applied_to[-1]
    kind = draw(st.sampled_from(["plain"] * 4 + ["changed"] * 4 + ["cadential", "none"]))
    if kind == "none":
        return Harmony(key, None)
    if kind == "cadential":
        return Harmony(key, cadential_six_four(target), tuple(applied_to[1:]), cadential=True)
    quality = draw(st.sampled_from(Quality))
    inversion = draw(st.integers(0, len(quality.members) - 1))
    chord = Chord(target.tonic + draw(st.integers(-6, 8)), quality, inversion)
    if kind == "changed":
        omitted = draw(st.frozensets(st.sampled_from([1, 3, 5]), max_size=1))
        added = draw(st.lists(extra_tones, max_size=2, unique_by=lambda tone: tone.number % 7))
        chord = replace(
            chord, added=frozenset(added), omitted=omitted - {chord.bass_interval.number}
        )
    return Harmony(key, chord, tuple(applied_to[1:]))


@st.composite
def timelines(draw):
    """Bars that may open with a pickup, change metre, be split by a repeat, or have endings."""
    measures = []

    def add(length, number, **more):
        start = measures[-1].end if measures else Fraction(0)
        measures.append(Measure(start, length, number, metre, **more))

    metre = draw(st.sampled_from(METRES))
    unit = Fraction(4, metre.denominator)
    if draw(st.booleans()):
        add(unit, 0, lead=metre.bar_length - unit)
    kinds = st.sampled_from(["plain", "plain", "plain", "metre", "split", "endings"])
    for number, kind in enumerate(["plain", *draw(st.lists(kinds, max_size=6))], 1):
        if kind == "metre":
            metre = draw(st.sampled_from(METRES))
            unit = Fraction(4, metre.denominator)
        if kind == "split":
            add(metre.bar_length - unit, number, ends_repeat=True)
            add(unit, number, lead=metre.bar_length - unit, starts_repeat=True)
        elif kind == "endings" and not measures[-1].ending:
            add(metre.bar_length, number, suffix="a", ending=1, ends_repeat=True)
            add(metre.bar_length, number, suffix="b", ending=2)
        else:
            add(metre.bar_length, number)
    return Timeline(tuple(measures))


@st.composite
def analyses(draw):
    """Labels on beats and tuplets, with changes of key, gaps, and bars that have no label."""
    timeline = draw(timelines())
    times = {Fraction(0), timeline.end}
    for measure in timeline.measures:
        shares = draw(st.lists(st.sampled_from([0, 0, 0, *SHARES]), max_size=3))
        times.update(measure.start + share * measure.length for share in shares)
    labels, key = [], draw(keys)
    for start, end in pairwise(sorted(times)):
        step = draw(st.sampled_from(["stay"] * 5 + ["modulate", "modulate", "gap"]))
        key = draw(keys) if step == "modulate" else key
        if step != "gap" or not labels:
            labels.append(Label(Span(start, end), draw(harmonies(key))))
    annotator = draw(st.sampled_from([Annotator("A. Person"), Annotator("a model", True)]))
    return Analysis(labels, timeline, annotator)
