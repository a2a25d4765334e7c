"""What a texture gives."""

from dataclasses import dataclass

import numpy as np

from music21_rnbert.core.notes import Ints, Notes
from music21_rnbert.numerics.slicing import to_steps


@dataclass(frozen=True, eq=False)
class Rewritten:
    """The same music in another texture.

    `anchors` pairs its own times, in steps, with the original's, in ticks, where they differ.
    """

    notes: Notes
    anchors: tuple[Ints, Ints] | None = None

    def source_ticks(self, ticks: Ints) -> Ints:
        """The original's time for each of the variant's. A chord maps to its written onset."""
        if self.anchors is None:
            return ticks
        return np.round(np.interp(to_steps(ticks), *self.anchors)).astype(np.int64)
