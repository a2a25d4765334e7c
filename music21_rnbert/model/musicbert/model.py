"""RNBert: run the fine-tuned networks over a piece's windows, and average by slice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from operator import index
from typing import Self

import numpy as np
import torch
from torch import Tensor

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.core.harmony import KEY_COUNT, Numeral
from music21_rnbert.core.notes import Floats, Ints, Notes
from music21_rnbert.model.inference import encode_pieces, inferring
from music21_rnbert.model.musicbert.labels import NEW_CHORD, NUMERAL_TASKS, Labels, key_index
from music21_rnbert.model.musicbert.network import Network
from music21_rnbert.model.musicbert.reading import NumeralReader, read_keys
from music21_rnbert.numerics import octuple
from music21_rnbert.numerics.prediction import Prediction, Smoothing
from music21_rnbert.numerics.slicing import Slices

# RNBert's four models, and the heads of each that decoding reads.
DECODED_TASKS = {
    "key": ("key",),
    "conditioned": NUMERAL_TASKS,
    "unconditioned": (*NUMERAL_TASKS, "key_pc", "mode"),
    "onset": ("harmony_onset",),
}
KEY_CHANGE_COST = log(7)
ONSET_THRESHOLD = 0.3
_HEAD_ROWS = 16384


@dataclass(frozen=True, slots=True)
class Windowing:
    """How a piece is read: windows of `length` notes, `hop` apart."""

    length: int = 1000
    hop: int = 250
    join_tremolos: bool = True

    def __post_init__(self) -> None:
        if not 0 < index(self.hop) <= index(self.length):
            raise OptionError(f"hop is {self.hop}; expected 1 up to the window's {self.length}")


@dataclass(eq=False)
class RNBert:
    """A `Model`. `networks` gives the network of each model in `DECODED_TASKS`; one may serve all.

    It needs the key and conditioned models, or the unconditioned one. Without the onset model,
    each slice takes its own best numeral. `allowed`, if given, limits the numerals.
    """

    name: str
    networks: Mapping[str, Network]
    labels: Labels
    windowing: Windowing
    device: torch.device
    allowed: Sequence[Numeral] = ()
    batch_rows: int | None = None
    styles: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not set(self._roles) <= set(self.networks):
            has = f"has only these models: {', '.join(self.networks)}"
            raise ModelError(
                f"{self.name} {has if self.networks else 'is only pre-trained'}; to analyse, it "
                "needs the key and conditioned models, or the unconditioned one"
            )
        if misfit := self._misfit():
            raise ModelError(f"{self.name}: {misfit}; the files are damaged or do not match")

    def using(self, *roles: str) -> Self:
        """Only some of the models, such as `using("unconditioned")`."""
        if missing := [role for role in roles if role not in self.networks]:
            raise OptionError(f"{self.name} has no {missing[0]} model")
        return replace(self, networks={role: self.networks[role] for role in roles})

    def predict(self, pieces: Iterable[Notes], *, style: str | None = None) -> Iterator[Prediction]:
        if style is not None:
            raise OptionError(f"the model {self.name} has no styles; leave out style={style!r}")
        cut = map(self._cut, pieces)
        encoded = encode_pieces(cut, self._encode, self.device, batch_rows=self.batch_rows)
        return (self._prediction(pool, torch.cat(windows)) for pool, windows in encoded)

    def _misfit(self) -> str | None:
        for role in self._roles:
            network = self.networks[role]
            if self.windowing.length > network.size.longest_window:
                return f"the {role} model has too few positions for its windows"
            for task in DECODED_TASKS[role]:
                if network.classes[role][task] != octuple.SPECIALS + len(self.labels[task]):
                    return f"the {task} head does not fit its labels"
            if role == "conditioned" and self._key_ids.max() >= network.size.key_ids:
                return "the conditioned model knows fewer keys than the key model"
        if "key" in self._roles and (self._key_ids == octuple.UNKNOWN).all():
            return "no key label is one such as 0M or 9.0m"
        if "onset" in self._roles and NEW_CHORD not in self.labels["harmony_onset"]:
            return f"no onset label is {NEW_CHORD!r}"
        if not self._reader.vocabulary:
            return "the degree, quality and inversion labels make no chord such as _V_I, M, 0"
        return None

    @cached_property
    def _roles(self) -> list[str]:
        """The models that are run; those that give keys and numerals come first."""
        conditioned = "key" in self.networks and "conditioned" in self.networks
        main = ["key", "conditioned"] if conditioned else ["unconditioned"]
        return main + ["onset"] * ("onset" in self.networks)

    @cached_property
    def _reader(self) -> NumeralReader:
        return NumeralReader(self.labels, self.allowed)

    @cached_property
    def _key_ids(self) -> Ints:
        ids = {key_index(name): i for i, name in enumerate(self.labels["key"], octuple.SPECIALS)}
        return np.array([ids.get(key, octuple.UNKNOWN) for key in range(KEY_COUNT)])

    def _cut(self, notes: Notes) -> tuple["_Pool", list[Ints]]:
        slices = octuple.salami_slice(notes, join_tremolos=self.windowing.join_tremolos)
        values = octuple.encode(slices)
        spans = octuple.windows(values, self.windowing.length, self.windowing.hop)
        return _Pool(slices, spans), [octuple.to_ids(values[span]) for span in spans]

    def _encode(self, windows: list[Ints]) -> list[Tensor]:
        """For each note, the logits that need no key, then the conditioned encoder's vector."""
        ids = torch.from_numpy(octuple.frame(windows)).to(self.device)
        networks = {self.networks[role] for role in self._roles}
        rows = {network: network.encoder(ids)[:, 1:] for network in networks}
        parts = [
            self._tag(role, rows[self.networks[role]])
            for role in self._roles
            if role != "conditioned"
        ]
        if "conditioned" in self._roles:
            parts.append(rows[self.networks["conditioned"]].to(parts[0].dtype))
        joined = torch.cat(parts, dim=-1)
        return [each[: len(window)] for each, window in zip(joined, windows, strict=True)]

    def _tag(self, role: str, rows: Tensor, keys: Tensor | None = None) -> Tensor:
        logits = self.networks[role].tag(role, rows, keys, tasks=DECODED_TASKS[role])
        return torch.cat([each[..., octuple.SPECIALS :] for each in logits.values()], dim=-1)

    def _by_task(self, logits: Tensor, tasks: Sequence[str]) -> dict[str, Tensor]:
        widths = [len(self.labels[task]) for task in tasks]
        return dict(zip(tasks, logits.split(widths, dim=1), strict=True))

    def _prediction(self, pool: "_Pool", rows: Tensor) -> Prediction:
        slices = pool.slices
        tasks = [t for role in self._roles if role != "conditioned" for t in DECODED_TASKS[role]]
        width = sum(len(self.labels[task]) for task in tasks)
        logits = self._by_task(pool.average(rows[:, :width]), tasks)
        onsets = None
        if "onset" in self._roles:
            chances = logits["harmony_onset"].softmax(1).numpy()
            onsets = chances[:, self.labels["harmony_onset"].index(NEW_CHORD)] > ONSET_THRESHOLD
            onsets[0] = True

        def numerals(key_path: Ints) -> Floats:
            heads = logits
            if "conditioned" in self._roles:
                heads = self._condition(pool, rows[:, width:], key_path)
            quality = heads["quality"].argmax(1).numpy()
            starts = np.diff(quality, prepend=-1) != 0 if onsets is None else onsets
            return self._reader.read(heads, slices, key_path, starts)

        ones = np.ones(len(slices), dtype=np.float32)
        return Prediction(
            slices,
            self._reader.vocabulary,
            read_keys(logits, self.labels),
            numerals,
            key_smoothing=Smoothing(ones, KEY_CHANGE_COST * ones),
            # This averages over all the notes of a chord, which can change only at an onset.
            numeral_smoothing=Smoothing(
                pool.notes, 0 * ones if onsets is None else np.where(onsets, 0, np.inf)
            ),
        )

    def _condition(self, pool: "_Pool", rows: Tensor, key_path: Ints) -> dict[str, Tensor]:
        keys = torch.from_numpy(self._key_ids[key_path][pool.slice]).to(self.device)
        chunks = zip(rows.split(_HEAD_ROWS), keys.split(_HEAD_ROWS), strict=True)
        with inferring(self.device):
            logits = torch.cat([self._tag("conditioned", *chunk) for chunk in chunks])
        return self._by_task(pool.average(logits), NUMERAL_TASKS)


class _Pool:
    """Cross-fades the rows of a piece's windows, laid end to end, and averages them by slice."""

    def __init__(self, slices: Slices, spans: Sequence[slice]) -> None:
        self.slices = slices
        self.notes = np.bincount(slices.slice).astype(np.float32)
        self.slice = np.concatenate([slices.slice[span] for span in spans])
        weights = np.concatenate(octuple.fade_weights(spans)) / self.notes[self.slice]
        self._weights = torch.from_numpy(weights).float()[:, None]

    def average(self, rows: Tensor) -> Tensor:
        # On the CPU, since a GPU adds in no fixed order.
        weighted = rows.cpu() * self._weights
        total = weighted.new_zeros(len(self.slices), rows.shape[1])
        return total.index_add(0, torch.from_numpy(self.slice), weighted)
