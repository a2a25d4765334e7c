"""From a model's probabilities to an analysis."""

from music21_rnbert.numerics.decoding.constraints import Constraint
from music21_rnbert.numerics.decoding.decoder import Decoder, best_keys, decode
from music21_rnbert.numerics.decoding.search import check_grain

__all__ = ["Constraint", "Decoder", "best_keys", "check_grain", "decode"]
