"""From a model's probabilities to an analysis."""

from music21_rnbert.numerics.decoding.decoder import Decoder, best_keys, best_numerals, decode
from music21_rnbert.numerics.decoding.holds import Hold
from music21_rnbert.numerics.decoding.search import GRAINS, check_grain

__all__ = ["GRAINS", "Decoder", "Hold", "best_keys", "best_numerals", "check_grain", "decode"]
