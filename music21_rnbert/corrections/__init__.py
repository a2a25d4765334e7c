"""What a person has decided about a piece, which every new analysis of it keeps."""

from music21_rnbert.corrections.kept import HOW_TO_DROP, Corrections

__all__ = ["HOW_TO_DROP", "Corrections"]
