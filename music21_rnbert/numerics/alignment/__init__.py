"""Put an analysis on the timeline of its score, or of another analysis (see docs/alignment.md)."""

from music21_rnbert.numerics.alignment.aligning import align, align_to, fit

__all__ = ["align", "align_to", "fit"]
