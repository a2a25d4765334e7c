"""Two networks as one model: a general one, and one for chorales and exercises."""

from music21_rnbert.model.compact.features import Inputs, is_chordal
from music21_rnbert.model.compact.heads import Outputs
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.model.compact.network import CompactNetwork
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.numerics.slicing import Slices


class PairedModel(CompactModel):
    """Each piece goes through one network only.

    The chordal one was trained on from the other, so it has its styles, and its numerals first.
    One network this small gains on chordal pieces only what it loses on all others.
    """

    def __init__(self, general: CompactNetwork, chordal: CompactNetwork) -> None:
        super().__init__(general)
        self.chordal = CompactModel(chordal)
        self.vocabulary = chordal.vocabulary

    def prediction(self, slices: Slices, outputs: Outputs) -> Prediction:
        predict = self.chordal.prediction if is_chordal(slices) else super().prediction
        return predict(slices, outputs)

    def _run(self, pieces: list[Inputs], style: int) -> list[Outputs]:
        outputs = {
            chordal: iter(run(own, style))
            for chordal, run in ((False, super()._run), (True, self.chordal._run))
            if (own := [each for each in pieces if each.chordal == chordal])
        }
        return [next(outputs[each.chordal]) for each in pieces]
