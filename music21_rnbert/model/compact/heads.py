"""From the network's states to probabilities: of keys and events, and of numerals in a key."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.model.compact.network import CompactNetwork, Heads
from music21_rnbert.model.inference import infer_each
from music21_rnbert.numerics.decoding.candidates import (
    KEYS_PER_ROW,
    LEAST_KEY_PROBABILITY,
    NUMERALS_PER_KEY,
)
from music21_rnbert.numerics.prediction import likeliest

_CPU_ROWS, _GPU_ROWS = 128, 16384
_NO_KEY = -1


class Outputs(NamedTuple):
    """All that the network says of a piece, a row a slice, as arrays that any process can take.

    The first four are log-probabilities. `numerals` and `probabilities` are the shortlists in the
    `likely_keys`, which are nearly all that decoding asks for; `states` can answer the rest.
    """

    chord_change: Floats
    cadences: Floats
    phrase_end: Floats
    keys: Floats
    likely_keys: Ints
    numerals: Ints
    probabilities: Floats
    states: Floats


def read_heads(network: CompactNetwork, pieces: Sequence[Tensor]) -> list[Outputs]:
    """The outputs for each piece's states. The pieces share batches."""
    states = torch.cat(list(pieces))
    parts = [states[part] for part in _parts(len(states), states.device)]
    found = infer_each(partial(_outputs, network), parts, states.device)
    # A GPU's heads round the states to fp16 in any case.
    kept = states.numpy() if states.is_cpu else states.half().cpu().numpy()
    columns = [*map(np.concatenate, zip(*found, strict=True)), kept]
    bounds = np.cumsum([len(each) for each in pieces])[:-1]
    return [Outputs(*row) for row in zip(*(np.split(c, bounds) for c in columns), strict=True)]


def _outputs(network: CompactNetwork, states: Tensor) -> list[np.ndarray]:
    heads = network.heads(states)
    keyless = (heads.chord_change, heads.cadence, heads.phrase_end, heads.key)
    scores = [logits.float().log_softmax(-1) for logits in keyless]
    score, keys = scores[-1].topk(KEYS_PER_ROW)
    wanted = score.exp() > LEAST_KEY_PROBABILITY
    wanted[:, :2] = True
    logits = _logits(network, states, heads, wanted.nonzero()[:, 0], keys[wanted])

    count, asked = min(NUMERALS_PER_KEY, len(network.vocabulary)), wanted.cpu().numpy()
    numerals = np.zeros((*asked.shape, count), dtype=np.int32)
    probabilities = np.zeros(numerals.shape, dtype=np.float32)
    numerals[asked], probabilities[asked] = _likeliest(logits, count)
    fetched = (each.cpu().numpy() for each in (*scores, keys.where(wanted, _NO_KEY)))
    return [*fetched, numerals, probabilities]


class NumeralsInKeys:
    """A `Prediction`'s `numerals` and `shortlist`. The network may be on any device."""

    def __init__(self, network: CompactNetwork, device: torch.device, outputs: Outputs) -> None:
        self._network, self._device, self._outputs = network, device, outputs

    def scores(self, key_path: Ints) -> Floats:
        slices = np.arange(len(key_path))
        scores = np.empty((len(slices), len(self._network.vocabulary)), dtype=np.float32)

        def fill(part: slice) -> None:
            scores[part] = self._logits(slices[part], key_path[part]).log_softmax(-1).cpu().numpy()

        infer_each(fill, _parts(len(slices), self._device), self._device)
        return scores

    def shortlist(self, slices: Ints, keys: Ints, count: int) -> tuple[Ints, Floats]:
        known = self._outputs
        numerals = np.empty((len(slices), count), dtype=np.int64)
        probabilities = np.empty(numerals.shape, dtype=np.float32)
        is_known = known.likely_keys[slices] == keys[:, None]
        if count <= known.numerals.shape[-1]:
            places = slices, is_known.argmax(1), slice(count)
            numerals[:], probabilities[:] = known.numerals[places], known.probabilities[places]
            missing = np.flatnonzero(~is_known.any(1))
        else:
            missing = np.arange(len(slices))

        def fill(part: slice) -> None:
            rows = missing[part]
            logits = self._logits(slices[rows], keys[rows])
            numerals[rows], probabilities[rows] = _likeliest(logits, count)

        infer_each(fill, _parts(len(missing), self._device), self._device)
        return numerals, probabilities

    def _logits(self, slices: Ints, keys: Ints) -> Tensor:
        """A slice that is asked for in several keys goes through `heads` once."""
        distinct, inverse = np.unique(slices, return_inverse=True)
        states = torch.from_numpy(self._outputs.states[distinct]).to(self._device, torch.float32)
        which, key = (
            torch.tensor(x, dtype=torch.long, device=self._device) for x in (inverse, keys)
        )
        return _logits(self._network, states, self._network.heads(states), which, key)


def _logits(
    network: CompactNetwork, states: Tensor, heads: Heads, slices: Tensor, keys: Tensor
) -> Tensor:
    """Of the numerals, for each of these slices in its key."""
    chord, tonicized = (each.index_select(0, slices) for each in (heads.chord, heads.tonicized))
    chosen = heads._replace(chord=chord, tonicized=tonicized)
    return network.numerals(states.index_select(0, slices), chosen, keys).float()


def _likeliest(logits: Tensor, count: int) -> tuple[Ints, Floats]:
    """On a CPU numpy is the quicker; from a GPU only the few are fetched."""
    probabilities = logits.softmax(-1)
    if probabilities.is_cpu:
        return likeliest(probabilities.numpy(), count)
    values, classes = probabilities.topk(count)
    return classes.cpu().numpy(), values.cpu().numpy()


def _parts(rows: int, device: torch.device) -> list[slice]:
    size = _CPU_ROWS if device.type == "cpu" else _GPU_ROWS
    return [slice(first, first + size) for first in range(0, rows, size)]
