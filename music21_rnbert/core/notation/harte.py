"""Chord symbols in Harte's syntax (`G:7/3`), as JAMS, .lab files and mir_eval use it.

mir_eval is the tests' oracle and not the parser. Its chord tones are semitones without spelling,
it cannot write a symbol, and importing it loads most of scipy, which would double the time of a
command that reads a .lab file.
"""

import re
from collections import Counter
from functools import lru_cache

from music21_rnbert.core.chord import Chord
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.pitch import Interval, alteration_of, note_name, parse_note

NO_CHORD = "N"
UNKNOWN_CHORD = "X"

_ROOT = Interval(1)
_DEGREE = r"(?:b*|#*)(?:1[0-3]|[1-9])"
_SYMBOL = re.compile(
    r"(?P<root>[A-G](?:b*|#*))"
    rf"(?::(?=[\w(])(?P<shorthand>\w*)(?:\((?P<changes>\*?{_DEGREE}(?:,\*?{_DEGREE})*)\))?)?"
    rf"(?:/(?P<bass>{_DEGREE}))?"
)


def _interval(degree: str) -> Interval:
    number = degree.lstrip("b#")
    return Interval(int(number), alteration_of(degree.removesuffix(number)))


def _tones(degrees: str) -> frozenset[Interval]:
    return frozenset({_ROOT, *map(_interval, degrees.split())})


_SHORTHANDS = {
    "maj": _tones("3 5"),
    "min": _tones("b3 5"),
    "dim": _tones("b3 b5"),
    "aug": _tones("3 #5"),
    "7": _tones("3 5 b7"),
    "maj7": _tones("3 5 7"),
    "min7": _tones("b3 5 b7"),
    "hdim7": _tones("b3 b5 b7"),
    "dim7": _tones("b3 b5 bb7"),
    "minmaj7": _tones("b3 5 7"),
    "aug7": _tones("3 #5 b7"),
    "sus4": _tones("4 5"),
    "sus2": _tones("2 5"),
    "maj6": _tones("3 5 6"),
    "min6": _tones("b3 5 6"),
    "9": _tones("3 5 b7 9"),
    "maj9": _tones("3 5 7 9"),
    "min9": _tones("b3 5 b7 9"),
    "11": _tones("3 5 b7 9 11"),
    "maj11": _tones("3 5 7 9 11"),
    "min11": _tones("b3 5 b7 9 11"),
    "13": _tones("3 5 b7 9 11 13"),
    "maj13": _tones("3 5 7 9 11 13"),
    "min13": _tones("b3 5 b7 9 11 13"),
    "5": _tones("5"),
    "1": _tones(""),
    "": _tones(""),
}
# JAMS allows these two, but mir_eval cannot encode them, so they are read and never written.
_READ_ONLY = ("aug7", "maj11")


@lru_cache(maxsize=8192)
def parse_harte(text: str) -> Harmony:
    """Read a chord symbol, `N` (no chord) or `X` (unknown) as a harmony without a key."""
    symbol = text.replace(" ", "")
    if symbol in (NO_CHORD, UNKNOWN_CHORD):
        return Harmony(None, None, unknown=symbol == UNKNOWN_CHORD)
    match = _SYMBOL.fullmatch(symbol)
    shorthand = match["shorthand"].lower() if match and match["shorthand"] is not None else "maj"
    if not match or shorthand not in _SHORTHANDS:
        raise FormatError(
            f"{text!r} is not a chord in Harte's syntax; expected one such as C:maj, F#:min7, "
            "G:7/3, N or X"
        )
    named = _SHORTHANDS[shorthand]
    changes = match["changes"].split(",") if match["changes"] else []
    chord = Chord.from_intervals(
        parse_note(match["root"]),
        _changed(named, changes),
        _interval(match["bass"] or "1"),
        prefer=Chord.from_intervals(0, named, _ROOT).quality,
    )
    return Harmony(None, chord)


def _changed(tones: frozenset[Interval], changes: list[str]) -> set[Interval]:
    """Add and strike out degrees as mir_eval does: `*#2` also strikes out a minor third."""
    votes = Counter(tones)
    for change in set(changes):
        votes[_interval(change.removeprefix("*"))] += -1 if change.startswith("*") else 1
    by_sound: Counter[int] = Counter()
    for tone, count in votes.items():
        by_sound[tone.semitones] += count
    return {tone for tone in +votes if by_sound[tone.semitones] > 0}


def write_harte(harmony: Harmony) -> str:
    """The shortest symbol for a harmony's chord, with the same root, tones and bass."""
    if harmony.chord is None:
        return UNKNOWN_CHORD if harmony.unknown else NO_CHORD
    return _write_chord(harmony.chord)


@lru_cache(maxsize=8192)
def _write_chord(chord: Chord) -> str:
    tones = frozenset(chord.intervals)
    if chord.quality.is_augmented_sixth:
        return _symbol(chord, "")
    shorthands = [
        name
        for name, named in _SHORTHANDS.items()
        if name and name not in _READ_ONLY and (len(named) > 2 or named == tones)
    ]
    shorthands.sort(key=lambda name: len(_SHORTHANDS[name] ^ tones))

    # Several symbols have these tones when the third is missing; one of them tells which third.
    def keeps_quality(name: str) -> bool:
        reread = parse_harte(_symbol(chord, name)).chord
        return reread is not None and reread.quality is chord.quality

    return _symbol(chord, next(filter(keeps_quality, shorthands), shorthands[0]))


def _symbol(chord: Chord, shorthand: str) -> str:
    named, tones = _SHORTHANDS[shorthand], frozenset(chord.intervals)
    changes = ",".join(f"{'*' * (tone in named)}{tone}" for tone in sorted(named ^ tones))
    bass = "" if chord.bass_interval == _ROOT else f"/{chord.bass_interval}"
    body = f"{shorthand}({changes})" if changes else shorthand or "1"
    return f"{note_name(chord.root)}:{body}{bass}"
