"""Chord symbols, as in a lead sheet."""

import re
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.timing import number_of
from music21_rnbert.adapters.score_files.numeral_rows import looks_like_numeral
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.pitch import Interval, accidental, parse_note

# Each kind in Harte's syntax.
_KINDS = {
    "major": "maj",
    "minor": "min",
    "augmented": "aug",
    "diminished": "dim",
    "dominant": "7",
    "dominant-seventh": "7",
    "major-seventh": "maj7",
    "minor-seventh": "min7",
    "diminished-seventh": "dim7",
    "augmented-seventh": "aug7",
    "half-diminished": "hdim7",
    "major-minor": "minmaj7",
    "major-sixth": "maj6",
    "minor-sixth": "min6",
    "dominant-ninth": "9",
    "major-ninth": "maj9",
    "minor-ninth": "min9",
    "augmented-ninth": "aug7(9)",
    "dominant-11th": "11",
    "major-11th": "maj11",
    "minor-11th": "min11",
    "dominant-13th": "13",
    "major-13th": "maj13",
    "minor-13th": "min13",
    "suspended-second": "sus2",
    "suspended-fourth": "sus4",
    "power": "5",
    "pedal": "1",
    "other": "1",
    "Neapolitan": "maj",
    "Italian": "(3,#6)",
    "French": "(3,#4,#6)",
    "German": "(3,5,#6)",
    "Tristan": "(#4,#6,#9)",
}
NO_CHORD = re.compile(r"\(?N\.? ?C\.?\)?", re.IGNORECASE)


class ChordSymbol(NamedTuple):
    """`time` is in quarter notes from the start of the piece. `chord` is None for N.C."""

    time: Fraction
    chord: Chord | None


def kind_of(harmony: Element) -> tuple[str, str]:
    """Its kind, and the text that is printed for that."""
    kind = harmony.find("kind")
    return ("", "") if kind is None else ((kind.text or "").strip(), kind.get("text", ""))


def is_chord_symbol(harmony: Element) -> bool:
    step = harmony.find("root/root-step")
    if step is None or step.get("text") == "" or kind_of(harmony)[0] == "none":
        return False
    return not looks_like_numeral(typed_text(harmony))


def is_no_chord(harmony: Element) -> bool:
    kind, text = kind_of(harmony)
    is_unnamed = not text and not harmony.findtext("function") and harmony.find("numeral") is None
    return kind == "none" and (is_unnamed or bool(NO_CHORD.fullmatch(text)))


def typed_text(harmony: Element) -> str:
    """What was typed for a symbol with a <root>, in which a program may have seen a note name."""
    step, (kind, text) = harmony.find("root/root-step"), kind_of(harmony)
    if step is None or kind == "none":
        return text
    root = step.get("text", (step.text or "").strip() + accidental(_alter(harmony, "root")))
    if re.fullmatch("Bb?", root) and re.match("[IViv]", text):  # the flats of bII or bbVII
        root = root.lower()
    bass = harmony.findtext("bass/bass-step", "").strip()
    return root + text + (bass and f"/{bass}{accidental(_alter(harmony, 'bass'))}")


def chord_of(harmony: Element) -> Chord | None:
    """The chord of a symbol at written pitch, or None if it names none that is known."""
    kind, root = kind_of(harmony)[0], _tpc(harmony, "root")
    has_tones = kind != "other" or harmony.find("degree") is not None
    if not (is_chord_symbol(harmony) and kind in _KINDS and has_tones) or root is None:
        return None
    plain = parse_harte(f"C:{_KINDS[kind]}").chord
    assert plain is not None
    tones = set(plain.intervals)
    for degree in harmony.iterfind("degree"):
        tones = _changed(tones, degree)
    if (given := _tpc(harmony, "bass")) is not None:
        bass = Interval.from_fifths(given - root)
    else:
        inversion = int(number_of(harmony.findtext("inversion")))
        bass = sorted(tones)[inversion] if 0 < inversion < len(tones) else Interval(1)
    return Chord.from_intervals(root, tones, bass, prefer=plain.quality)


def _changed(tones: set[Interval], degree: Element) -> set[Interval]:
    """An added degree is altered from that of a dominant chord, and any other from the kind's."""
    number = int(number_of(degree.findtext("degree-value")))
    alter = max(-2, min(int(number_of(degree.findtext("degree-alter"))), 2))
    how = degree.findtext("degree-type", "").strip()
    if not 1 <= number <= 13:
        return tones
    dominant = Interval(number, -1 if number == 7 else 0)
    old = next((each for each in tones if each.number == number), dominant)
    if how == "subtract":
        return tones - {old}
    if how == "alter":
        return tones - {old} | {Interval(number, old.alteration + alter)}
    return tones | {Interval(number, dominant.alteration + alter)}


def _alter(harmony: Element, name: str) -> int:
    return max(-3, min(round(number_of(harmony.findtext(f"{name}/{name}-alter"))), 3))


def _tpc(harmony: Element, name: str) -> int | None:
    step = harmony.findtext(f"{name}/{name}-step", "").strip()
    return parse_note(step) + 7 * _alter(harmony, name) if re.fullmatch("[A-G]", step) else None
