"""Write a labelled score as MusicXML."""

from fractions import Fraction
from pathlib import Path

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.files import atomic_path

MUSICXML_SUFFIXES = (".musicxml", ".mxl", ".xml")


def write_musicxml(score: stream.Stream, path: Path, *, overwrite: bool) -> None:
    """Write a score that we parsed ourselves."""
    _declare_short_bars(Layout(score))
    with atomic_path(path, overwrite=overwrite) as draft:
        compress = path.suffix.lower() == ".mxl"
        try:
            written = score.write("musicxml", draft, compress=compress)
        except OSError:
            raise
        except Exception as error:  # music21's exporter fails on odd scores in many ways
            raise OutputError(
                f"{path}: music21 cannot write this score as MusicXML ({error}); "
                "RomanText, DCML and JAMS are still possible"
            ) from error
        Path(written).replace(draft)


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
