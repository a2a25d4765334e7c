"""What a recipe may say about the compact network and its batches."""

from dataclasses import dataclass

from music21_rnbert.core.errors import OptionError
from music21_rnbert.model.compact.network import Shape
from music21_rnbert.training.settings import require_positive, require_shares


@dataclass(frozen=True)
class Settings:
    """docs/guide/training.md explains each. A network started from weights keeps their shape."""

    width: int = 256
    layers: int = 6
    window: int = 512
    batch: int = 64
    dropout: float = 0.1
    layer_dropout: float = 0.1
    masking: float = 0.1
    note_dropout: float = 0.05
    label_smoothing: float = 0.05
    styles: bool = True
    teachers: tuple[str, ...] = ()
    teacher_share: float = 0.7
    unlabelled_share: float = 0.5
    further_share: float = 0.12
    exercises: float = 0.0
    short_pieces: float = 0.0
    textures: float = 0.0
    cleaning: bool = False
    chordal: bool = False
    blend: tuple[str, ...] = ()

    @property
    def needs(self) -> tuple[str, ...]:
        return (*self.teachers, *self.blend)

    @property
    def labels_scores(self) -> bool:
        return bool(self.teachers and self.unlabelled_share)

    def __post_init__(self) -> None:
        require_positive(self, "batch")
        shares = "dropout layer_dropout masking note_dropout label_smoothing teacher_share"
        require_shares(self, *shares.split(), "unlabelled_share", "textures")
        if (reserved := self.further_share + self.exercises + self.short_pieces) >= 1:
            raise OptionError(
                f"further_share, exercises and short_pieces add up to {reserved:g}; expected less "
                "than 1"
            )
        try:
            Shape(self.width, self.layers, self.window)
        except ValueError as error:
            raise OptionError(f"no such network can be built; {error}") from error
