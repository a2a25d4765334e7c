"""What the numerals alone do not say: cadences, pivots, pedals, suspensions and added tones."""

from music21_rnbert.voice_leading.detail import DETAILS, add_detail, check_detail

__all__ = ["DETAILS", "add_detail", "check_detail"]
