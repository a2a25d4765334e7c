"""Keep the model's view of the last few pieces, so that corrections are quick."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice

from music21_rnbert.core.notes import Note, Notes
from music21_rnbert.model.base import Model
from music21_rnbert.numerics.decoding import Decoder


def decoders_for(pieces: Iterable[Notes], model: Model, style: str | None) -> Iterator[Decoder]:
    """One for each piece. Only a piece that comes alone is kept: it is the one being corrected."""
    pieces = iter(pieces)
    first_two = list(islice(pieces, 2))
    if len(first_two) == 1:
        return iter([cached_decoder(first_two[0], model, style)])
    return map(Decoder, model.predict(chain(first_two, pieces), style=style))


def cached_decoder(notes: Notes, model: Model, style: str | None = None) -> Decoder:
    """The model's view of a piece. The network runs only if these notes are new to it."""
    columns = tuple(getattr(notes, name).tobytes() for name in Note._fields)
    content = columns, notes.timeline, notes.metred, notes.stated_key, notes.title, notes.composer
    return _decoder(_Request(content, id(model), style, notes, model))


def forget() -> None:
    """Drop what `cached_decoder` has kept."""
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
