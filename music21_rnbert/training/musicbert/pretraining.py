"""Masked prediction, with MusicBERT's bar-level masking. The analyses play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.core.notes import Bools, Ints
from music21_rnbert.model.checkpoints import Checkpoint
from music21_rnbert.model.musicbert.loading import to_checkpoint
from music21_rnbert.model.musicbert.network import Network
from music21_rnbert.numerics.octuple import MASK, OFFSETS, SIZES, SPECIALS, Field
from music21_rnbert.training.data import Example
from music21_rnbert.training.musicbert import common
from music21_rnbert.training.musicbert.windows import WindowSampler
from music21_rnbert.training.objective import Objective, TrainingJob
from music21_rnbert.training.settings import require_positive, require_shares

_HIDDEN_SHARE, _RANDOM_SHARE = 0.8, 0.1
_VALIDATION_WINDOWS = 64


@dataclass(frozen=True)
class Settings(common.NetworkSettings):
    """`masking` is the share of units that the network must predict."""

    masking: float = 0.15

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "masking")
        require_shares(self, "masking")


def mask_bars(ids: Ints, share: float, random: np.random.Generator) -> tuple[Ints, Bools]:
    """The corrupted ids, and which of them are to be predicted.

    One draw covers a field in all the notes of a bar, since neighbours would give it away.
    (MusicBERT draws for each instrument too, but here all notes have the same one.)
    """
    is_note = ids[..., :1] >= SPECIALS
    bar = (ids[..., Field.BAR] - OFFSETS[Field.BAR]).clip(0)
    units = random.random((len(ids), SIZES[Field.BAR], len(Field)))
    draw = np.where(is_note, units[np.arange(len(ids))[:, None], bar] / share, 1)
    corrupted = np.select(
        [draw < _HIDDEN_SHARE, draw < _HIDDEN_SHARE + _RANDOM_SHARE],
        [MASK, random.integers(SPECIALS, MASK, ids.shape)],
        ids,
    )
    return corrupted, draw < 1


class Pretraining(Objective):
    measure = "accuracy of masked ids"
    network: Network

    def __init__(self, job: TrainingJob[Settings]) -> None:
        self.settings, self.device = job.settings, job.device
        start = common.read_start(job.start)
        self.network = common.begin_network(job.settings, start, {}).to(job.device)
        self._train = self._sampler(job.data.train, augment=job.settings.augment)
        self._valid = self._sampler(job.data.valid, augment=False)

    def loss(self, random: np.random.Generator) -> Tensor:
        logits, truth = self._predict(self._train, random)
        return functional.cross_entropy(logits, truth, reduction="sum") / max(len(truth), 1)

    def validate(self) -> float:
        random = np.random.default_rng(0)
        batches = ceil(_VALIDATION_WINDOWS / self.settings.batch)
        results = (self._predict(self._valid, random) for _ in range(batches))
        return (
            torch.cat([logits.argmax(1) == truth for logits, truth in results])
            .float()
            .mean()
            .item()
        )

    def checkpoint(self) -> Checkpoint:
        return to_checkpoint([self.network], self.settings.windowing)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return common.hidden_matrices(self.network)

    def _sampler(self, examples: Sequence[Example], *, augment: bool) -> WindowSampler:
        pieces, weights = self.settings.slice(examples), [each.weight for each in examples]
        return WindowSampler(pieces, weights, self.settings.window, augment=augment)

    def _predict(
        self, sampler: WindowSampler, random: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        ids, _ = sampler.draw(self.settings.batch, random)
        arrays = (ids, *mask_bars(ids, self.settings.masking, random))
        truth, corrupted, chosen = (torch.from_numpy(each).to(self.device) for each in arrays)
        assert self.network.masked_head
        return self.network.masked_head(self.network.encoder(corrupted), chosen), truth[chosen]


build = Pretraining
