"""The one training loop: optimise, validate, keep the best, and be ready to resume."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import numpy as np
import torch

from music21_rnbert.core.errors import ModelError
from music21_rnbert.model.inference import is_out_of_memory
from music21_rnbert.training.journal import Journal, StageResult
from music21_rnbert.training.objective import Objective
from music21_rnbert.training.optimizers import make_optimizers
from music21_rnbert.training.progress import Display
from music21_rnbert.training.settings import Schedule

SECONDS_BETWEEN_SAVES = 60.0
# At torch's own, a short training loses its first steps to overflows.
_FIRST_SCALE = 2.0**10
_PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


@contextmanager
def seeded(device: torch.device, *seeds: int) -> Iterator[np.random.Generator]:
    """Seed torch for a while, and give the caller's random state back afterwards."""
    random = np.random.default_rng(seeds)
    seed = int(random.integers(2**63))
    on_gpu = device.type != "cpu"
    with torch.random.fork_rng([device] * on_gpu, device_type=device.type if on_gpu else "cuda"):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield random


class Loop:
    """Runs the last stage in the journal, from wherever it had got to.

    Each step is seeded by its number, so a resumed stage ends with the very same weights.
    """

    def __init__(
        self,
        objective: Objective,
        schedule: Schedule,
        device: torch.device,
        journal: Journal,
        display: Display,
    ) -> None:
        self.objective, self.schedule, self.device = objective, schedule, device
        self.journal, self.display = journal, display
        self.result: StageResult = journal.results[-1]
        self.precision = _choose_precision(schedule.precision, device)
        self.optimizers = make_optimizers(objective, schedule)
        scaled = self.precision == torch.float16
        self.scaler = torch.amp.GradScaler(device.type, _FIRST_SCALE, enabled=scaled)
        self._parts: list[Any] = [objective.network, self.scaler, *self.optimizers]
        if journal.state:
            self._restore(journal.state.pop("parts"))

    def run(self, seeds: tuple[int, ...], seconds: float = math.inf) -> None:
        """If time runs out before the steps do, the schedule is squeezed into that time."""
        result, every = self.result, self.schedule.validate_every
        if self.schedule.start and not result.steps:
            result.before = self._validate()
        began, saved, done = monotonic() - result.seconds, monotonic(), self._done(seconds)
        with self.display.stage(result) as advance:
            while not result.finished:
                with seeded(self.device, *seeds, result.steps) as random:
                    loss = self._step(random, self.schedule.learning_rate_at(result.steps, done))
                result.steps, result.seconds = result.steps + 1, monotonic() - began
                done = self._done(seconds)
                advance(done, loss)
                result.finished = done == 1
                due = result.finished or (every and result.steps % every == 0)
                if due:
                    self._keep_if_best()
                if due or monotonic() - saved >= SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved = monotonic()

    def _done(self, seconds: float) -> float:
        return min(max(self.result.steps / self.schedule.steps, self.result.seconds / seconds), 1)

    def _step(self, random: np.random.Generator, learning_rate: float) -> float:
        network, scaler = self.objective.network, self.scaler
        network.train().zero_grad()
        try:
            loss = sum(self._backward(random) for _ in range(self.schedule.accumulate))
        except KeyboardInterrupt:
            self._save()  # only here, where no weight is half updated
            raise
        if not math.isfinite(loss):
            raise ModelError(
                f"{self.result.name}: the loss is no longer a number at step "
                f"{self.result.steps + 1}; try a lower learning_rate, or precision=fp32"
            )
        for optimizer in self.optimizers:
            scaler.unscale_(optimizer)
        if self.schedule.clip:
            torch.nn.utils.clip_grad_norm_(network.parameters(), self.schedule.clip)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = learning_rate
            scaler.step(optimizer)
        scaler.update()
        return loss

    def _backward(self, random: np.random.Generator) -> float:
        mixed = self.precision != torch.float32
        try:
            with torch.enable_grad():
                with torch.autocast(self.device.type, self.precision if mixed else None, mixed):
                    loss = self.objective.loss(random) / self.schedule.accumulate
                self.scaler.scale(loss).backward()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            raise ModelError(
                f"{self.result.name}: {self.device} ran out of memory; halve batch and double "
                "accumulate, which learns the same"
            ) from error
        return loss.item()

    def _validate(self) -> float:
        self.objective.network.eval()
        with torch.no_grad(), seeded(self.device, 0):
            score = self.objective.validate()
        result = self.result
        self.display.say(
            f"{result.name}: step {result.steps}, held-out {result.measure} {score:.3f}"
        )
        return score

    def _keep_if_best(self) -> None:
        score, result = self._validate(), self.result
        if result.best is None or not score < result.best:
            result.best, result.best_step = score, result.steps
            self.journal.keep(result.name, self.objective.checkpoint())

    def _save(self) -> None:
        parts = [part.state_dict() for part in self._parts]
        self.journal.save({} if self.result.finished else {"parts": parts})

    def _restore(self, states: list[Any]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            # The scaler has no state unless it was in use, and the device may be another now.
            try:
                if state:
                    part.load_state_dict(state)
            except (RuntimeError, ValueError) as error:
                raise ModelError(
                    f"{self.journal.folder} was begun with another network; resume it with the "
                    "release and weights that began it, or start again with `overwrite=True`"
                ) from error


def _choose_precision(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return _PRECISIONS[name]
    if device.type != "cuda":
        return torch.float32
    native = torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16
