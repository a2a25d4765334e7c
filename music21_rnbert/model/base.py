"""What a model offers. Nothing here needs torch."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.prediction import Prediction


@runtime_checkable
class Model(Protocol):
    """A loaded model. `styles` names the annotation traditions that it can imitate."""

    name: str
    styles: tuple[str, ...]

    def predict(self, pieces: Iterable[Notes], *, style: str | None = None) -> Iterator[Prediction]:
        """One prediction for each piece, in order. Every piece has at least one note."""


@dataclass(frozen=True, slots=True)
class ModelSource:
    """A model that users can ask for by name. `load` takes a device, such as `auto` or `cpu`."""

    name: str
    load: Callable[[str], Model]
    description: str = ""
