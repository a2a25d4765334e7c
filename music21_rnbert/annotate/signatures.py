"""True key signatures at an analysis's key changes."""

from collections.abc import Sequence
from fractions import Fraction

from music21 import key, pitch, stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import heads_of
from music21_rnbert.adapters.streams.sounding import Sounding
from music21_rnbert.adapters.streams.values import to_music21_key
from music21_rnbert.annotate.elements import InsertedSignature, Origin, find_inserted, remove


def insert_signatures(changes: Sequence[Origin], layout: Layout) -> None:
    """A Key at each change, on every pitched staff and at its written pitch."""
    remove([pair for pair in find_inserted(layout.music) if isinstance(pair[1], InsertedSignature)])
    for staff in layout.staves:
        sounding = Sounding(staff)
        for number, origin in enumerate(changes if sounding.has_pitches else ()):
            assert origin.label.key is not None
            time = origin.label.start if number else Fraction(0)
            written = to_music21_key(origin.label.key.transposed(-sounding.shift(time).fifths))
            container, offset = staff.place(time)
            signature = InsertedSignature(written.tonic, written.mode)
            signature.displaced = tuple(
                container.getElementsByClass(key.KeySignature).getElementsByOffset(offset)
            )
            signature.sign(origin)
            container.remove(list(signature.displaced))
            container.insert(offset, signature)


def show_needed_accidentals(copy: stream.Stream) -> None:
    """In a copy made for printing, add the accidentals that new signatures call for."""
    for staff in Layout(copy).staves:
        signatures = staff.changes(key.KeySignature)
        for start, cell in staff.cells():
            in_bar: dict[tuple[str, int, int], float] = {}
            for offset, event in sorted(cell.notes, key=lambda placed: placed.offset):
                signature = signatures.at(start + offset)
                for head in heads_of(event):
                    written = head.pitch
                    given = signature and signature.accidentalByStep(written.step)
                    place = written.step, written.implicitOctave, id(signature)
                    if written.alter != in_bar.get(place, given.alter if given else 0):
                        written.accidental = written.accidental or pitch.Accidental("natural")
                        written.accidental.displayStatus = True
                    in_bar[place] = written.alter
