"""What the loop asks of an architecture.

A stage with `objective = "a.b"` names the module `music21_rnbert.training.a.b`. That module has
`Settings`, a frozen dataclass in which every field has a default, and `build(job) -> Objective`.
A property `Settings.needs` may list the names that will be given to `job.locate`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from music21_rnbert.core.analysis import Annotator
from music21_rnbert.evaluation import NUMERAL_RULES, accuracy
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.training.data import Dataset, Example

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class TrainingJob(Generic[Settings]):
    """All that one stage is built from.

    `start` holds the weights to start from, if any. `locate` finds more: it takes the name of an
    earlier stage, `compact`, or a path. `track` shows the progress of so many things, by a title.
    """

    settings: Settings
    data: Dataset
    device: torch.device
    start: Path | None
    locate: Callable[[str], Path]
    track: Callable[[str, Iterable[Any], int], Iterable[Any]] = lambda _, things, __: things


class Objective(ABC):
    """A network on the job's device, with its loss. Only parameters that require gradients learn.

    The loop seeds torch before `build` and before each step, and sets the network's mode.
    """

    network: nn.Module
    measure = "numeral accuracy"

    @abstractmethod
    def loss(self, random: np.random.Generator) -> Tensor:
        """Draw a batch and score it. Keep no state, so that a resumed run draws the same."""

    @abstractmethod
    def validate(self) -> float:
        """The `measure` on the held-out pieces; higher is better."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint:
        """The network as it is now. That of a recipe's last stage is the trained model."""

    def hidden_matrices(self) -> Sequence[Tensor]:
        """The weights that Muon may take: neither embeddings nor output layers."""
        return []


def numeral_accuracy(examples: Sequence[Example], predictions: Iterable[Prediction]) -> float:
    """The share of sounding time with the right key and numeral, as `rnbert benchmark` has it."""
    model = Annotator(automatic=True)
    cases = (
        (example.analysis, decode(prediction, model), example.notes)
        for example, prediction in zip(examples, predictions, strict=True)
    )
    return float(accuracy(cases, rules=NUMERAL_RULES).loc["numeral", "score"])
