"""Put an analysis on the timeline of its score, or of another analysis.

See docs/guide/alignment.md.
"""

from music21_rnbert.numerics.alignment.aligning import (
    Survey,
    align,
    align_to,
    by_number,
    fit,
    survey,
)
from music21_rnbert.numerics.alignment.changes import Move

__all__ = ["Move", "Survey", "align", "align_to", "by_number", "fit", "survey"]
