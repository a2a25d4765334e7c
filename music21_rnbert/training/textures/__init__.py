"""The same music in other textures, for which its analysis still holds."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.notes import Notes
from music21_rnbert.training.textures.arpeggios import arpeggiate, block
from music21_rnbert.training.textures.orchestration import reorchestrate
from music21_rnbert.training.textures.ornaments import ornament
from music21_rnbert.training.textures.parts import single_line, thin, two_lines
from music21_rnbert.training.textures.piece import Rewritable
from music21_rnbert.training.textures.playing import play
from music21_rnbert.training.textures.variant import Rewritten

__all__ = ["TEXTURES", "Rewritten", "Texture", "retexture"]


class Texture(NamedTuple):
    """`weight` is how often it is drawn, against the others that suit a piece."""

    arrange: Callable[[Rewritable], Rewritten]
    suits: Callable[[Rewritable], bool]
    weight: float = 1.0


def _has_chords(piece: Rewritable) -> bool:
    return piece.voices >= 2.5


def _has_written_chords(piece: Rewritable) -> bool:
    return piece.notes.metred and _has_chords(piece)


def _has_labelled_figures(piece: Rewritable) -> bool:
    """Whether there are several attacks to a harmony."""
    return bool(piece.harmonies.labelled.any()) and len(piece.cuts) >= 3 * len(piece.harmonies)


def _has_labelled_chords(piece: Rewritable) -> bool:
    """A reduction has to know which tones matter."""
    return bool(piece.harmonies.labelled.any()) and _has_written_chords(piece)


def _has_room_for_a_line(piece: Rewritable) -> bool:
    return piece.notes.metred and piece.voices >= 1.5 and _has_labelled_figures(piece)


def _is_notation(piece: Rewritable) -> bool:
    return piece.notes.metred and bool(piece.notes.spelled.all())


TEXTURES: Mapping[str, Texture] = {
    "reorchestrated": Texture(reorchestrate, lambda piece: True, 1.5),
    "arpeggiated": Texture(arpeggiate, _has_written_chords),
    "blocked": Texture(block, _has_labelled_figures, 0.5),
    "ornamented": Texture(ornament, _is_notation),
    "thinned": Texture(thin, _has_chords, 0.75),
    "two_lines": Texture(two_lines, _has_labelled_chords, 0.5),
    "single_line": Texture(single_line, _has_room_for_a_line, 0.75),
    "played": Texture(play, lambda piece: piece.notes.metred, 1.5),
}


def retexture(
    notes: Notes, analysis: Analysis, random: np.random.Generator, kind: str | None = None
) -> Rewritten:
    """One variant of a piece: of the `kind` named, or else of any that suits it.

    The analysis may be empty or have gaps. A passage that a kind cannot change stays as it is.
    """
    if kind is not None and kind not in TEXTURES:
        raise OptionError(f"there is no texture {kind!r}; expected one of {', '.join(TEXTURES)}")
    if not (notes.duration > 0).any():
        return Rewritten(notes)
    piece = Rewritable(notes, analysis, random)
    if kind is None:
        weights = np.array([each.weight * each.suits(piece) for each in TEXTURES.values()])
        kind = list(TEXTURES)[random.choice(len(weights), p=weights / weights.sum())]
    return TEXTURES[kind].arrange(piece)
