"""Write a labelled score as MusicXML."""

import re
from fractions import Fraction

from music21 import stream
from music21.musicxml.m21ToXml import GeneralObjectExporter

from music21_rnbert.adapters.score_files.musicxml.files import compressed
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import STAND_IN_COMPOSER, STAND_IN_TITLE
from music21_rnbert.core.errors import OutputError

_STAND_INS = re.compile(
    rf"\s*(<movement-title>{STAND_IN_TITLE}</movement-title>"
    rf'|<creator type="composer">{STAND_IN_COMPOSER}</creator>)'.encode()
)


def score_file(score: stream.Stream, suffix: str) -> bytes:
    """The content of a .musicxml or .mxl file, for a score that we parsed ourselves."""
    content = musicxml_of(score)
    return compressed(content) if suffix == ".mxl" else content


def musicxml_of(score: stream.Stream) -> bytes:
    """music21's export of a score that we parsed ourselves, with no title or composer made up."""
    _declare_short_bars(Layout(score))
    try:
        return _STAND_INS.sub(b"", GeneralObjectExporter(score).parse())
    except Exception as error:  # music21's exporter fails on odd scores in many ways
        raise OutputError(
            f"music21 cannot write this score as MusicXML ({error}); "
            "RomanText, DCML and JAMS are still possible"
        ) from error


def _declare_short_bars(layout: Layout) -> None:
    """Kern and ABC leave a split bar unmarked, and music21 would fill both halves with rests."""
    written = {measure.start: measure for measure in layout.timeline.measures}
    for staff in layout.staves:
        for start, cell in zip(staff.starts, staff.measures, strict=True):
            ours, theirs = written.get(start), cell.container
            if ours and isinstance(theirs, stream.Measure):
                theirs.paddingLeft, theirs.paddingRight = ours.lead, max(ours.missing, Fraction(0))
                if not theirs.number and ours.number:
                    theirs.number = ours.number
                    theirs.showNumber = (
                        stream.enums.ShowNumber.NEVER if ours.lead else theirs.showNumber
                    )
