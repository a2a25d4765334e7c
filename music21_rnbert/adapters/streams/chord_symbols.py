"""The chord symbols of a stream."""

from collections.abc import Iterator
from fractions import Fraction

from music21 import harmony

from music21_rnbert.adapters.chord_kinds import (
    Degree,
    chord_of_kind,
    in_order,
    is_own_no_chord,
    read_name,
    says_no_chord,
)
from music21_rnbert.adapters.score_files.numeral_rows import looks_like_numeral
from music21_rnbert.adapters.streams.layout import Layout
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.values import tpc_of
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.pitch import note_name


def chord_symbols_of(layout: Layout) -> list[ChordSymbol]:
    """In order of time and at sounding pitch. Of several at one moment, the top one is given."""
    return in_order(_symbols(layout), layout.timeline)


def _symbols(layout: Layout) -> Iterator[ChordSymbol]:
    for time, element in layout.on_the_score_itself(harmony.ChordSymbol):
        yield from _read(time, element, 0)
    for staff in layout.staves:
        found = [(at + offset, each) for at, cell in staff.cells() for offset, each in cell.symbols]
        if found:
            sounding = Sounding(staff)
            for time, element in found:
                yield from _read(time, element, sounding.shift(time, element).fifths)


def _read(time: Fraction, symbol: harmony.ChordSymbol, fifths: int) -> Iterator[ChordSymbol]:
    """Nothing for a numeral that was stored as a chord symbol."""
    text = symbol.chordKindStr.strip()
    if symbol.chordKind == "none" or says_no_chord(text):
        if says_no_chord(text or "N.C.") and not is_own_no_chord(text, _placement(symbol)):
            yield ChordSymbol(time, None)
    elif symbol.pitches:
        root = tpc_of(symbol.root())
        # A program may have taken the flat of bII for the note B.
        typed = {note_name(root) + text, note_name(root).lower() + text}
        if not any(map(looks_like_numeral, typed)):
            chord = _chord(symbol, root)
            yield ChordSymbol(time, chord and chord.transposed(fifths), unknown=chord is None)


def _placement(symbol: harmony.ChordSymbol) -> str | None:
    return getattr(symbol, "placement", None) or getattr(symbol.style, "placement", None)


def _chord(symbol: harmony.ChordSymbol, root: int) -> Chord | None:
    kind = symbol.chordKind or "major"  # as in C69
    degrees = [
        Degree(each.degree or 0, each.interval.semitones if each.interval else 0, each.modType)
        for each in symbol.chordStepModifications
    ]
    if kind == "other" and symbol.chordKindStr and not degrees:
        kind, degrees = read_name(symbol.chordKindStr)
    return chord_of_kind(root, kind, degrees, tpc_of(symbol.bass()))
