"""A line is understood, or is an error, or is named in a warning. None is filed away or lost."""

import warnings

import pytest

from music21_rnbert.core.errors import FormatError, RnbertWarning


def test_a_time_signature_without_its_colon(read, awkward):
    with pytest.warns(RnbertWarning, match=":1: a line is read as the Time Signature"):
        analysis = read((awkward / "faults" / "no-colon.rntxt").read_text())
    assert [label.start for label in analysis] == [0, 2, 3]


def test_a_wrapped_bar(read, awkward):
    with pytest.warns(RnbertWarning, match=":2: .* continues the bar"):
        analysis = read((awkward / "faults" / "wrapped.rntxt").read_text())
    assert list(map(str, analysis[2:])) == ["m1 b3 G: V", "m2 b1 G: I"]


@pytest.mark.parametrize(
    ("slip", "right"),
    [
        ("Time Signature; 3/4", "Time Signature: 3/4"),
        ("time signature = 3/4", "Time Signature: 3/4"),
        ("TimeSignature3/4", "Time Signature: 3/4"),
        ("Time Signatrue 3/4", "Time Signature: 3/4"),
        ("Metre 3/4", "Time Signature: 3/4"),
        ("Key Signature 2", "Key Signature: 2"),
        ("Key Signature -2", "Key Signature: -2"),
        ("Key Sig: 2", "Key Signature: 2"),
        ("Sixth Minor flat", "Sixth Minor: flat"),
        ("Pedal G m3 m5", "Pedal: G m3 m5"),
        ("Pedal Bb m3 m5", "Pedal: Bb m3 m5"),
        ("Pedal point: G m3 m5", "Pedal: G m3 m5"),
        ("Composer Hensel", "Composer: Hensel"),
        ("Note; a sequence", "Note: a sequence"),
        ("3 V b2 I", "m3 V b2 I"),
        ("3 Bb: I", "m3 Bb: I"),
        ("bar 3 V", "m3 V"),
        ("Bar 3: G: V", "m3 G: V"),
        ("bar 3\nV b2 I", "m3 V b2 I"),
        ("m. 3 V", "m3 V"),
        ("mm3-4 = m1-2", "m3-4 = m1-2"),
        ("m3 V b3\nG: V", "m3 V b3 G: V"),
        ("m3 V b3 G:\nV7 b4 I", "m3 V b3 G: V7 b4 I"),
        ("m2var1 ii\nb3 V", "m2var1 ii b3 V"),
        ("b2var1 ii", "m2var1 ii"),
        ("m3 I b3: V7(b9)", "m3 I b3 V7[b9]"),
    ],
)
def test_slips_that_are_understood(read, slip, right):
    text = "m1 a: i\nm2 iv b2 V\n{}\nm5 vi b2 V"
    with pytest.warns(RnbertWarning, match=r"piece.rntxt:[34]"):
        assert read(text.format(slip)) == read(text.format(right))


@pytest.mark.parametrize(
    "line",
    [
        *("G: V", "V7 b3 I", "V7", "G:", "G: Vfoo", "b2 V", "b3 Vfoo", "b72 V", "n3 V b2 I"),
        *(",m3 G: V", "3/4", "Key: G", "Time Signature", "Time Signature 3:4", "Time Sig: waltz"),
        *("Key Signature: two", "Pedal: long", "Pedal G", "Pedal: G m8 m9", "Seventh Minor"),
        *("m2var1 Vfoo", "m2var1 b5 V", "m9var1 V", "m2 var one V"),
    ],
)
def test_what_is_not_understood_is_an_error_with_its_line(read, line):
    with pytest.raises(FormatError, match=r"piece.rntxt:3: "):
        read(f"m1 C: I\nm2 IV b2 V\n{line}\nm4 I")


@pytest.mark.parametrize(
    "line",
    [
        *("Note: V b3 I", "Half cadence: V I V", "Bar 3: the bass is odd", "A: the first theme"),
        *("Time: 3 minutes", "Meter: 8.7.8.7", "Coda:", "Key Signature: -2", "Pedal: G m2 b1 m2"),
    ],
)
def test_other_lines_come_out_again(rewritten, line):
    assert rewritten(f"m1 C: I\n{line}\nm2 V")[2] == line


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Analyst: Ann\nAnalyst: Ben\nm1 C: I", "Ann"),
        ("m1 C: I\nm2 KS2 V", "Key Signature: 2"),
        ("Time Signature: 3+2/8\nm1 C: I", "3+2/8"),
        ("Pedal: G m1 b2 m1 b3\nm1 C: I", "G m1 b2 m1 b3"),
        ("Pedal: C m1 (in the horns)\nm1 C: I", "in the horns"),
        ("Pedal: C m1\nPedal: G m1\nm1 C: I", "G m1"),
    ],
)
def test_nothing_else_is_lost_or_doubled(rewritten, text, kept):
    once = rewritten(text)
    assert kept in "\n".join(once)
    assert rewritten("\n".join(once)) == once


@pytest.mark.parametrize(
    "text",
    [
        *("I Got Rhythm\nm1 C: I", "II\nm1 C: I", "m1 G: C: I", "m1 C: I G:", "m1 || C: I"),
        *("m1 C: I\nm1var1 ||", "m1 C: I\nm1var1 vi :||", "m1 C: I\nMovement: 2"),
    ],
)
def test_what_is_left_out_is_named(read, text):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert len(read(text)) == 1
    assert ["left out" in str(each.message) for each in caught] == [True]
