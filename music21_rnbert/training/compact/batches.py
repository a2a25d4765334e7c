"""Random windows of the training pieces: transposed, stretched, thinned and partly hidden."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from music21_rnbert.core.harmony import KEY_COUNT
from music21_rnbert.model.compact.features import STRETCH, VOICES, Context, Voice, slice_weights
from music21_rnbert.model.compact.network import SliceRows
from music21_rnbert.training.compact.prepared_examples import PreparedExample
from music21_rnbert.training.compact.settings import Settings
from music21_rnbert.training.compact.targets import UNKNOWN, Target

# Enough empty slices between pieces to keep inputs and convolutions from reaching across.
_GAP = 5
_MOST_ACCIDENTALS = 6
_STRETCHED = 0.2
# How often each input is hidden, so that one model serves notation, MIDI and performances.
_UNSPELLED, _UNSIGNED, _UNMETRED, _UNSTYLED = 0.25, 0.4, 0.08, 0.7
# A few chords have too little to spare for the usual masking and thinning.
_HIDING_IN_SHORT_PIECES = 0.25
# Pieces draw their augmentation from so many slots; a window seldom holds more.
_SLOTS = 32


class Taught(NamedTuple):
    """`TeacherTargets`, for windows of slices."""

    keys: Tensor
    key: Tensor
    numerals: Tensor
    chances: Tensor
    events: Tensor


class Batch(NamedTuple):
    """`piece` is -1 in a gap. `weight` is 0 with nothing to learn; `pitches` are before hiding."""

    rows: SliceRows
    piece: Tensor
    targets: Tensor
    taught: Taught
    weight: Tensor
    pitches: Tensor


class Batches:
    """All the pieces lie end to end on the device, so a window of short pieces wastes nothing."""

    def __init__(
        self,
        prepared_examples: Iterable[PreparedExample],
        styles: Sequence[str],
        settings: Settings,
        device: torch.device,
    ) -> None:
        self.settings, self.device = settings, device
        style_numbers = {style: number for number, style in enumerate(styles, 1)}
        prepared_examples, pieces = list(prepared_examples), []
        shuffled = (
            prepared_examples[index] for index in torch.randperm(len(prepared_examples)).tolist()
        )
        for number, prepared in enumerate(sorted(shuffled, key=lambda each: each.group), 1):
            piece, style = prepared.features, style_numbers.get(prepared.annotator, 0)
            about = [number, style, piece.home, piece.spelled, piece.signed, piece.metred]
            about.append(prepared.is_short)
            columns = (
                piece.voices,
                piece.context,
                prepared.targets,
                np.tile(np.array(about, dtype=np.int32), (len(piece), 1)),
                (slice_weights(piece.slices) * prepared.taught).astype(np.float32),
                *prepared.teacher_targets,
                prepared.weight * prepared.taught,
            )
            gap = [np.zeros((_GAP, *each.shape[1:]), each.dtype) for each in columns]
            pieces += [columns, tuple(gap)]
        *joined, chance = map(np.concatenate, zip(*pieces, strict=True))
        self._columns = [torch.from_numpy(each).to(device) for each in joined]
        self._chance = np.cumsum(chance) / chance.sum()

    def draw(self, random: np.random.Generator) -> Batch:
        """Windows are centred on labelled slices, so that a partial analysis wastes little."""
        size = self.settings.window
        centres = np.searchsorted(self._chance, random.random((self.settings.batch, 1)))
        at = (centres + np.arange(size) - size // 2) % len(self._chance)
        places = torch.from_numpy(at).to(self.device)
        voices, context, targets, about, weight, *teacher_targets = (
            each[places].float() if each.is_floating_point() else each[places].long()
            for each in self._columns
        )
        taught = Taught(*teacher_targets)
        piece, style, home, spelled, signed, metred, short = about.unbind(-1)

        def chance() -> Tensor:
            """One number from 0 to 1 for each piece in each window."""
            return self._uniform(len(piece), _SLOTS).gather(1, piece % _SLOTS)

        signature = (chance() * (2 * _MOST_ACCIDENTALS + 1)).long() - _MOST_ACCIDENTALS
        _transpose(voices, context, targets, taught, signature - home)
        pace = chance()
        doublings = (pace > 1 - _STRETCHED).long() - (pace < _STRETCHED).long()
        # In a few chords, the note values are much of what there is to go by.
        _stretch(voices, context, doublings * (short == 0))

        pitches = voices[..., Voice.PITCH].clone()
        pairs = self._uniform(len(piece), (size + 1) // 2).repeat_interleave(2, 1)[:, :size]
        hiding = torch.where(short > 0, _HIDING_IN_SHORT_PIECES, 1)
        masked = (pairs < 2 * self.settings.masking * hiding * chance()) & (piece > 0)
        thinning = 2 * self.settings.note_dropout * (hiding * chance())[..., None]
        dropped = self._uniform(*piece.shape, VOICES) < thinning
        dropped[..., 0] = False  # the bass decides the inversion
        notation = chance()
        rows = SliceRows(
            voices=voices * ~(dropped | masked[..., None])[..., None],
            context=context,
            spelled=(spelled > 0) & (notation > _UNSPELLED),
            signed=(signed > 0) & (notation > _UNSIGNED),
            metred=(metred > 0) & (chance() > _UNMETRED),
            style=style * (chance() > _UNSTYLED),
            masked=masked,
        )
        return Batch(rows, piece - 1, targets, taught, weight, pitches)

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.device)


def _transpose(
    voices: Tensor, context: Tensor, targets: Tensor, taught: Taught, fifths: Tensor
) -> None:
    """Along the line of fifths, in place, and by at most a tritone in pitch."""
    semitones = (fifths * 7 + 6) % 12 - 6
    pitch, key = voices[..., Voice.PITCH], targets[..., Target.KEY]
    pitch.copy_((pitch + semitones[..., None]).clamp(1, 127) * (pitch > 0))
    key.copy_(_moved(key, semitones).where(key != UNKNOWN, UNKNOWN))
    taught.key.copy_(_moved(taught.key, semitones))
    every_key = torch.arange(KEY_COUNT, device=key.device)
    taught.keys.copy_(taught.keys.gather(-1, _moved(every_key, -semitones[..., None])))
    voices[..., Voice.SPELLING] += fifths[..., None]
    context[..., [Context.SIGNATURE, Context.CENTRE]] += fifths[..., None]


def _moved(key: Tensor, semitones: Tensor) -> Tensor:
    return (key + semitones) % 12 + key // 12 * 12


def _stretch(voices: Tensor, context: Tensor, doublings: Tensor) -> None:
    voices[..., Voice.LENGTH] += STRETCH * doublings[..., None]
    context[..., Context.LENGTH] += STRETCH * doublings
    context[..., Context.BEAT_LENGTH] += STRETCH * doublings
