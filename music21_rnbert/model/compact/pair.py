"""Two networks as one model: a general one, and one for chorales and exercises."""

from music21_rnbert.model.compact.features import Inputs, is_chordal
from music21_rnbert.model.compact.heads import Outputs
from music21_rnbert.model.compact.model import CompactModel, Tuning
from music21_rnbert.model.compact.network import CompactNetwork
from music21_rnbert.numerics.prediction import Calibration, Prediction
from music21_rnbert.numerics.slicing import Slices

# Chosen on `valid` and on exercises made from it. Textbooks have taught this network keys that
# last one chord, which a homework does not have.
_CHORDAL_TUNING = Tuning((2.5, 4.0), Calibration(slope=1.05, bias=-0.2, phrase_end=0.4))


class PairedModel(CompactModel):
    """Each piece goes through one network only. Both must have the same styles.

    One network this small gains on chordal pieces only what it loses on all others.
    """

    def __init__(self, general: CompactNetwork, chordal: CompactNetwork) -> None:
        super().__init__(general)
        self.chordal = CompactModel(chordal)
        self.chordal.tuning = _CHORDAL_TUNING

    def prediction(self, slices: Slices, outputs: Outputs) -> Prediction:
        return (self.chordal if is_chordal(slices) else super()).prediction(slices, outputs)

    def _run(self, pieces: list[Inputs], style: int) -> list[Outputs]:
        outputs = {
            chordal: iter(run(own, style))
            for chordal, run in ((False, super()._run), (True, self.chordal._run))
            if (own := [each for each in pieces if each.chordal == chordal])
        }
        return [next(outputs[each.chordal]) for each in pieces]
