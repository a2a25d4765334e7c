import warnings
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21.romanText.translate import romanTextToStreamScore

from music21_rnbert.converters.romantext import FORMAT
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Label, Mark
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import Interval, parse_note
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline


def harmony(text):
    key, figure = text.split(": ")
    return parse_figure(figure, Key.parse(key))


def timeline_of(*bars):
    """Each bar is (length, number) or (length, number, other fields)."""
    measures, start = [], Fraction(0)
    for length, number, *fields in bars:
        measures.append(Measure(start, Fraction(length), number, **dict(*fields)))
        start += Fraction(length)
    return Timeline(tuple(measures))


def analysis_of(timeline, chords, **fields):
    times = pairwise([*map(Fraction, chords), timeline.end])
    labels = [
        Label(Span(*span), harmony(text)) for span, text in zip(times, chords.values(), strict=True)
    ]
    return Analysis(labels, timeline, **fields)


def write(analysis):
    losses = Counter()
    return FORMAT.write([analysis], losses), dict(losses)


@pytest.fixture
def read(tmp_path):
    def read_back(text):
        (tmp_path / "piece.rntxt").write_text(text, encoding="utf-8")
        return FORMAT.read(tmp_path / "piece.rntxt")[0]

    return read_back


def assert_music21_agrees(analysis, text):
    """It must have each label at its bar and beat, and nowhere a chord other than ours."""
    theirs = {}
    for measure in romanTextToStreamScore(text).parts[0].getElementsByClass("Measure"):
        for chord in measure.getElementsByClass("Harmony"):
            position = Fraction(chord.offset) + Fraction(measure.paddingLeft)
            tones = {parse_note(pitch.name) for pitch in chord.pitches}
            theirs[measure.measureNumberWithSuffix(), position] = tones
    for label in analysis:
        assert (label.position.measure.name, label.position.since_downbeat) in theirs, text
    for (name, position), tones in theirs.items():
        first = analysis.timeline.bars[name][0]
        ours = analysis.at_time(max(first.start, first.start - first.lead + position))
        if ours and (position >= first.lead or ours.start < first.start):
            assert tones == set(ours.chord.tones if ours.chord else ()), text


def test_a_file_in_the_manner_of_when_in_rome():
    three = {"metre": Metre(3, 4)}
    timeline = timeline_of((1, 0, three | {"lead": 2}), (3, 1, three), (3, 2, three), (3, 3, three))
    chords = {0: "a: V", 1: "a: i", "7/3": "a: V7/iv", 7: "C: V65", "17/2": "C: I"}
    annotator = Annotator("music21_rnbert 0.1.0, model compact", automatic=True)
    analysis = analysis_of(timeline, chords, composer="Anon.", title="Air", annotator=annotator)
    assert write(analysis) == (
        "Composer: Anon.\n"
        "Title: Air\n"
        "Analyst: music21_rnbert 0.1.0, model compact (automatic analysis)\n"
        "\n"
        "Time Signature: 3/4\n"
        "m0 b3 a: V\n"
        "m1 i b2.33 V7/iv\n"
        "m3 C: V65 b2.5 I\n",
        {},
    )


def test_any_automatic_annotator_is_read_back(read):
    analysis = analysis_of(timeline_of((4, 1)), {0: "C: I"}, annotator=Annotator("Other", True))
    assert read(write(analysis)[0]).annotator == Annotator("Other", automatic=True)


def test_header_text_stays_text(read):
    metadata = {"Time Signature": "3/8", "m7": "V", "G pedal": "m1 m1", "Note": "a\nm2 V"}
    analysis = analysis_of(
        timeline_of((4, 1)), {0: "C: I"}, title="One\rm9 D: V\u2028two", metadata=metadata
    )
    text, _ = write(analysis)
    again = read(text)
    assert (again.title, again.timeline) == ("One m9 D: V two", analysis.timeline)
    assert [(label.figure, label.pedal) for label in again] == [("I", None)]
    assert_music21_agrees(analysis, text)


@pytest.mark.parametrize(
    "text",
    [
        "m1 ||: C: I b3 vi G: ii\nm1var1 C: I b3 IV6\nm2a V || :||\nm2b I\n",
        "m1 C: I\nForm: Coda\nPedal: G m2 b1 m3 b3\nm2 V\nm3 Cad64 b3 V7\n",
        "m1 C: V\nPedal: C m2 b1 m3\nm2 I\nm3\n",
        "m0 b4 D: I\nm1 IV b3 :|| ||: vi\nm2 V b2 NC\n",
        "m1 C: I b3 V\nTime Signature: slow 6/8\nm2 ( V )\nm4 b6 I\nm5\n",
    ],
)
def test_a_file_of_ours_is_written_again_unchanged(read, text):
    text = f"Time Signature: 4/4\n{text}"
    assert write(read(text)) == (text, {})


def test_music21_keeps_time_when_a_chord_is_held_over_a_change_of_metre():
    three = {"metre": Metre(3, 4)}
    timeline = timeline_of((4, 1), (3, 2, three), (3, 3, three), (3, 4, three), (3, 5, three))
    text, _ = write(analysis_of(timeline, {0: "C: I", 2: "C: V", 11: "C: I"}))
    measures = romanTextToStreamScore(text).parts[0].getElementsByClass("Measure")
    assert [measure.offset for measure in measures][:4] == [0, 4, 7, 10]


def test_a_label_past_the_bar_line_gets_a_time_signature_that_music21_accepts():
    two = {"metre": Metre(2, 4)}
    analysis = analysis_of(
        timeline_of((6, 1, two), (2, 2, two)), {0: "C: V", 4: "C: V7", 6: "C: I"}
    )
    text, losses = write(analysis)
    assert text == "Time Signature: slow 6/4\nm1 C: V b5 V7\nTime Signature: 2/4\nm2 I\n"
    assert losses == {"over-long bars given their own time signature": 1}
    assert_music21_agrees(analysis, text)


def test_bar_numbers_that_start_again(read):
    timeline = timeline_of(*((4, number) for number in (1, 2, 2, 1, 2, 2, 3, 4)))
    analysis = analysis_of(timeline, {0: "C: I", 10: "C: V", 16: "C: I"})
    with warnings.catch_warnings(action="ignore"):
        again = read(write(analysis)[0])
    assert (again.timeline, [label.start for label in again]) == (timeline, [0, 10, 16])


def test_what_cannot_be_expressed_is_counted():
    over_d = Chord(0, Quality.MAJOR, other_bass=Interval(2))
    labels = [
        Label(Span(Fraction(4), Fraction(5)), harmony("C: V"), cadence="HC", phrase="}{"),
        Label(Span(Fraction(6), Fraction(7)), Harmony(Key(0), over_d)),
        Label(Span(Fraction(7), Fraction(8)), Harmony(Key(0), None, unknown=True)),
    ]
    timeline = timeline_of((4, 1), (4, 2), (4, 3))
    assert write(Analysis(labels, timeline, marks=(Mark(Fraction(9, 2), "PAC", "}"),))) == (
        "Time Signature: 4/4\nNot analysed: m2 b2\nCadence: HC m2 b1\nCadence: PAC m2 b1.5\n"
        "m2 C: V || b2 NC b3 I[add2] b4 NC\n",
        {
            "unknown chords written as NC": 1,
            "bass notes outside the chord written as added tones": 1,
            "phrase beginnings left out": 1,
            "phrase ends between chords left out": 1,
        },
    )


def test_seconds_and_chord_symbols_are_refused():
    symbol = Label(Span(Fraction(0), Fraction(4)), Harmony(None, Chord(0, Quality.MAJOR)), "C:maj")
    with pytest.raises(FormatError, match="timed in seconds"):
        write(Analysis([symbol], None))
    with pytest.raises(FormatError, match="needs a key for every chord, but m1 b1 C:maj"):
        write(Analysis([symbol], timeline_of((4, 1))))
    with pytest.raises(FormatError, match="no labels"):
        write(Analysis([], timeline_of((4, 1))))


METRES = [Metre(4, 4), Metre(3, 4), Metre(2, 2), Metre(6, 8), Metre(3, 8), Metre(3, 8, slow=True)]
HARMONIES = st.sampled_from(["C: I", "C: V65/V", "bb: viio7", "bb: Ger65", "F#: Cad64", "C: NC"])


@st.composite
def timelines(draw):
    metre = draw(st.sampled_from(METRES))
    bars = []
    if draw(st.booleans()):
        lead = metre.bar_length * draw(st.sampled_from([Fraction(1, 4), Fraction(2, 3)]))
        bars.append((metre.bar_length - lead, 0, {"metre": metre, "lead": lead}))
    for number in range(1, draw(st.integers(2, 8))):
        metre = draw(st.sampled_from([metre] * 12 + METRES))
        full, half, plain = metre.bar_length, metre.bar_length / 2, {"metre": metre}
        shapes = [
            *[[(full, plain)]] * 5,
            [(half, plain)],
            [(full + half, plain)],
            [(half, plain | {"ends_repeat": True}), (half, plain | {"lead": half})],
            [(full, plain | {"suffix": "a", "ends_repeat": True}), (full, plain | {"suffix": "b"})],
        ]
        bars += [(length, number, fields) for length, fields in draw(st.sampled_from(shapes))]
    return timeline_of(*bars)


@st.composite
def analyses(draw):
    timeline = draw(timelines())
    chords = {}
    for measure in timeline.measures:
        parts = draw(st.sampled_from([1, 2, 3, 4, 5, 6, 8, 9]))
        for part in sorted(draw(st.sets(st.integers(0, parts - 1), max_size=2))):
            chords[measure.start + measure.length * part / parts] = draw(HARMONIES)
    analysis = analysis_of(timeline, chords or {0: "C: I"})
    labels = [
        replace(
            label,
            pedal=draw(st.sampled_from([None, None, 1, -2])),
            phrase=draw(st.sampled_from(["", "", "}"])),
            alternatives=draw(st.sampled_from([(), (Alternative(harmony("G: ii")),)])),
        )
        for label in analysis
    ]
    return replace(analysis, labels=labels)


def content(analysis):
    return [
        (
            (label.position.measure.name, label.position.since_downbeat),
            (label.harmony, label.pedal, label.phrase, label.alternatives),
        )
        for label in analysis
    ]


@settings(max_examples=150)
@given(analyses())
def test_we_read_back_every_label_at_its_bar_and_beat(read, analysis):
    again = read(write(analysis)[0])
    assert content(again) == content(analysis)
    assert again.timeline.measures[-1].name == analysis.timeline.measures[-1].name


@given(analyses())
def test_music21_reads_back_every_label_at_its_bar_and_beat(analysis):
    assert_music21_agrees(analysis, write(analysis)[0])


@pytest.mark.parametrize("numbers", [(0, 50_000), (1, 49_999, 4, 5)])
def test_more_bars_than_the_reader_takes_are_refused(numbers):
    timeline = timeline_of(*((4, number) for number in numbers))
    with pytest.raises(FormatError, match=r"skipped bars count too.*limit of 50,000 bars"):
        write(analysis_of(timeline, {0: "C: I"}))


def test_as_many_bars_as_the_reader_takes_are_written():
    text, _ = write(analysis_of(timeline_of((4, 1), (4, 50_000)), {0: "C: I", 4: "C: V"}))
    assert text.endswith("m1 C: I\nm50000 V\n")
