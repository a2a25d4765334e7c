"""Keep the model's view of the last few pieces, so that corrections are quick."""

from dataclasses import dataclass, field
from functools import lru_cache

from music21_rnbert.core.notes import Note, Notes
from music21_rnbert.model.base import Model
from music21_rnbert.numerics.decoding import Decoder


def cached_decoder(notes: Notes, model: Model, style: str | None = None) -> Decoder:
    """The model's view of a piece. The network runs only if these notes are new to it."""
    columns = tuple(getattr(notes, name).tobytes() for name in Note._fields)
    content = columns, notes.timeline, notes.metred, notes.title, notes.composer
    return _decoder(_Request(content, id(model), style, notes, model))


def forget() -> None:
    """Drop what `recall` has kept."""
    _decoder.cache_clear()


@dataclass(frozen=True)
class _Request:
    content: object
    model_id: int
    style: str | None
    notes: Notes = field(compare=False)
    model: Model = field(compare=False)


@lru_cache(maxsize=3)
def _decoder(request: _Request) -> Decoder:
    return Decoder(next(iter(request.model.predict([request.notes], style=request.style))))
