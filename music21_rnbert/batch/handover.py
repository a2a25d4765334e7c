"""Leave only the network to the process that has the GPU; the workers describe and decode."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

from music21_rnbert.core.errors import RnbertError
from music21_rnbert.model.compact.features import Features, Inputs, describe
from music21_rnbert.pipeline.analyze import Request
from music21_rnbert.pipeline.file_to_file import Stage, attempt

if TYPE_CHECKING:
    from music21_rnbert.model.compact.heads import Outputs
    from music21_rnbert.model.compact.model import CompactModel


@dataclass(frozen=True, slots=True)
class Handover:
    """A file's pieces between two workers: the network's `inputs`, and later its `outputs`.

    All else stays `packed`, since unpacking it would take longer than a GPU's whole part.
    """

    packed: bytes
    inputs: Sequence[Inputs]
    outputs: Sequence["Outputs"] = ()

    @classmethod
    def of(cls, stages: Sequence[Stage]) -> Self:
        kept: list[tuple[Stage, object]] = []
        inputs = []
        for stage in stages:
            found = attempt(describe, stage.notes) if isinstance(stage, Request) else None
            if isinstance(found, Features):
                inputs.append(found.inputs)
                kept.append((stage, found.slices))
            else:
                kept.append((found if isinstance(found, RnbertError) else stage, None))
        return cls(pickle.dumps(kept), inputs)

    def answered(self, outputs: Sequence["Outputs"]) -> Self:
        return replace(self, inputs=(), outputs=outputs)

    def stages(self, model: "CompactModel") -> list[Stage]:
        """The pieces again, each request with its prediction."""
        outputs = iter(self.outputs)
        return [
            stage
            if slices is None
            else stage._replace(prediction=model.prediction(slices, next(outputs)))
            for stage, slices in pickle.loads(self.packed)
        ]
