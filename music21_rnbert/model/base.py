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
    """A model that users can ask for by name, which a plugin offers from `rnbert_models`.

    Attributes
    ----------
    name
        What users give as `model`.
    load
        Takes a device, such as `"auto"` or `"cpu"`, and returns the `Model`. It is not called
        until the model is needed.
    description
        A few words for `rnbert models`.

    Examples
    --------
    >>> def load(device):
    ...     return music21_rnbert.load_model("compact", device)
    >>> ModelSource("house", load, "Our department's model").load("cpu").name
    'compact'
    """

    name: str
    load: Callable[[str], Model]
    description: str = ""
