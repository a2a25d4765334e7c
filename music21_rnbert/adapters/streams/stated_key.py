"""The key that a score names at its start, as against a bare signature."""

from music21 import key

from music21_rnbert.adapters.streams.layout import Layout
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.values import music21_name
from music21_rnbert.core.harmony import Key

# By how many fifths each mode's tonic lies above that of the major key with the same signature.
_MODES = {"lydian": -1, "major": 0, "mixolydian": 1, "dorian": 2, "minor": 3, "phrygian": 4}
_MODES |= {"ionian": 0, "aeolian": 3}


def key_in_mode(sharps: int, mode: str | None) -> Key | None:
    """The tonic of a signature in a mode, and whether its triad is minor."""
    fifths = _MODES.get(mode or "")
    return None if fifths is None else Key(sharps + fifths, minor=fifths >= _MODES["dorian"])


def to_signature(sharps: int, stated: Key | None) -> key.KeySignature:
    """A signature that also names its tonic, if there is one."""
    for mode in _MODES:
        if stated and key_in_mode(sharps, mode) == stated:
            return key.Key(music21_name(stated.tonic), mode)
    return key.KeySignature(sharps)


def stated_key(layout: Layout) -> Key | None:
    """At sounding pitch, from the top staff that has one."""
    for staff in layout.staves:
        for offset, signature in staff.changes(key.KeySignature):
            if offset > layout.timeline.measures[0].start:
                break
            # A signature that an earlier analysis put in speaks only through those it displaced.
            for each in getattr(signature, "displaced", (signature,)):
                if isinstance(each, key.Key) and (found := key_in_mode(each.sharps, each.mode)):
                    return found.transposed(Sounding(staff).shift(offset, signature).fifths)
    return None
