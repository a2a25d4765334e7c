"""What a chord symbol means, whether it comes as a kind with degrees or as typed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from music21 import harmony

from music21_rnbert.adapters.reading_warnings import warn_of_bars
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.notation.figures import NO_CHORD
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.pitch import Interval, alteration_of, pitch_class
from music21_rnbert.core.timeline import Timeline

# Each of MusicXML's kinds in Harte's syntax.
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
# music21 has more, such as "suspended-fourth-seventh", and writes them into its MusicXML.
_KINDS = {
    kind: f"({str(tones[0]).replace('-', 'b')})" for kind, tones in harmony.CHORD_TYPES.items()
} | _KINDS

_NAMES = {
    "major": ("", "M", "maj", "Maj", "ma", "major"),
    "minor": ("m", "mi", "min", "minor", "-"),
    "augmented": ("+", "aug"),
    "diminished": ("o", "dim", "°"),
    "dominant": ("7",),
    "major-seventh": ("M7", "maj7", "Maj7", "ma7", "^", "^7", "t", "t7"),
    "minor-seventh": ("m7", "mi7", "min7", "-7"),
    "diminished-seventh": ("o7", "dim7", "°7"),
    "augmented-seventh": ("+7", "aug7", "7+", "7aug"),
    "half-diminished": ("0", "07", "ø", "ø7", "m7b5", "mi7b5", "min7b5", "-7b5"),
    "major-minor": ("mM7", "mmaj7", "mMaj7", "minmaj7", "mma7", "-^7"),
    "major-sixth": ("6", "M6", "maj6"),
    "minor-sixth": ("m6", "mi6", "min6", "-6"),
    "suspended-second": ("sus2",),
    "suspended-fourth": ("sus", "sus4"),
    "power": ("5",),
}
_NAMES |= {
    f"{quality}-{name}": tuple(sign + number for sign in signs)
    for quality, signs in (
        ("dominant", ("",)),
        ("major", ("M", "maj", "Maj", "ma", "^")),
        ("minor", ("m", "mi", "min", "-")),
    )
    for name, number in (("ninth", "9"), ("11th", "11"), ("13th", "13"))
}
_KIND_OF = {name: kind for kind, names in _NAMES.items() for name in names}
_DEGREE = re.compile(
    r"(add|no|omit|sus|/(?=9)|(?<=6)(?=9)|(?=[#b+-]))([#b+-]?)(1[13]|[2-9]|(?<=sus))"
)
_TYPOGRAPHY = str.maketrans({"♭": "b", "♯": "#", "Δ": "^", "∆": "^", "º": "°", "Ø": "ø", "–": "-"})
_SHORT_FOR = {"alt": "7b9#9#5", "7alt": "7b9#9#5", "2": "add2", "4": "sus4"}
_NO_CHORD = re.compile(r"\(?(N\.? ?C\.?|no chord)\)?", re.IGNORECASE)


class Degree(NamedTuple):
    """A tone to "add", "alter" or "subtract", as MusicXML has it."""

    number: int
    alter: int
    action: str


def says_no_chord(text: str) -> bool:
    return bool(_NO_CHORD.fullmatch(text))


def is_own_no_chord(text: str, placement: str | None) -> bool:
    """The NC in a row of numerals is a label, and no part of the music."""
    return text == NO_CHORD and placement == "below"


def read_name(name: str) -> tuple[str, list[Degree]]:
    """The kind and degrees of what follows the root, such as `m7(b9)`; "other" if it is unknown."""
    plain = re.sub(r"[(), =]", "", name).translate(_TYPOGRAPHY)
    plain = _SHORT_FOR.get(plain, plain)
    for known in sorted(filter(plain.startswith, _KIND_OF), key=len, reverse=True):
        if not _DEGREE.sub("", plain[len(known) :]) or (known[-1:], plain) == ("6", known + "9"):
            found = _DEGREE.findall(plain, len(known))
            return _KIND_OF[known], [each for parts in found for each in _degrees(*parts)]
    return "other", []


def _degrees(verb: str, sign: str, number: str) -> list[Degree]:
    action = "subtract" if verb in ("no", "omit") else "alter" if sign and number == "5" else "add"
    degree = Degree(int(number or 4), alteration_of(sign.replace("+", "#")), action)
    return [Degree(3, 0, "subtract"), degree] if verb == "sus" else [degree]


def chord_of_kind(
    root: int, kind: str, degrees: Sequence[Degree], bass: int | None, inversion: int = 0
) -> Chord | None:
    """None if the kind is unknown. Root and bass are places on the line of fifths."""
    if kind not in _KINDS or (kind == "other" and not degrees):
        return None
    plain = parse_harte(f"C:{_KINDS[kind]}").chord
    assert plain is not None
    tones = set(plain.intervals)
    for degree in degrees:
        tones = _changed(tones, degree)
    if bass is None:
        lowest = sorted(tones)[inversion] if 0 < inversion < len(tones) else Interval(1)
    else:  # D/Gb is D/F#
        alike = (each for each in sorted(tones) if not pitch_class(root + each.fifths - bass))
        lowest = next(alike, Interval.from_fifths(bass - root))
    return Chord.from_intervals(root, tones, lowest, prefer=plain.quality)


def _changed(tones: set[Interval], degree: Degree) -> set[Interval]:
    """An added degree is altered from that of a dominant chord, and any other from the kind's."""
    number, alter = degree.number, max(-2, min(degree.alter, 2))
    if not 1 <= number <= 13:
        return tones
    dominant = Interval(number, -1 if number == 7 else 0)
    old = next((each for each in tones if each.number == number), dominant)
    if degree.action == "subtract":
        return tones - {old}
    if degree.action == "alter":
        return tones - {old} | {Interval(number, old.alteration + alter)}
    # Programs "add" the b5 of Cm7b5 and the b9 of C13b9, which take the place of the plain tone.
    kept = tones - {Interval(number)} if number in (5, 9, 11) else tones
    return kept | {Interval(number, dominant.alteration + alter)}


def in_order(symbols: Iterable[ChordSymbol], timeline: Timeline) -> list[ChordSymbol]:
    """The first given at each moment, in order of time. A warning names those that are unknown."""
    by_time = {each.time: each for each in reversed(list(symbols))}
    ordered = [by_time[time] for time in sorted(by_time) if time < timeline.end]
    bars = (timeline.locate(each.time).measure.name for each in ordered if each.unknown)
    warn_of_bars(list(dict.fromkeys(bars)), "a chord symbol of an unknown kind is left out")
    return ordered
