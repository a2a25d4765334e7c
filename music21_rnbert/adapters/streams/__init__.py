"""Read music21 streams without changing them."""

from music21_rnbert.adapters.streams.layout import Layout, Staff
from music21_rnbert.adapters.streams.notes import notes_of

__all__ = ["Layout", "Staff", "notes_of"]
