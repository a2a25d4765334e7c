"""AdamW, with Muon for the hidden matrices where a stage asks for it."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor

from music21_rnbert.training.objective import Objective
from music21_rnbert.training.settings import Schedule

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
# Gives an update the size of a typical AdamW update, so that one learning rate serves both.
_UPDATE_SIZE = 0.2


def make_optimizers(objective: Objective, schedule: Schedule) -> list[torch.optim.Optimizer]:
    """Biases and norms have no weight decay."""
    hidden = objective.hidden_matrices() if schedule.optimizer == "muon" else []
    hidden = [each for each in hidden if each.requires_grad]
    taken = set(hidden)
    rest = [p for p in objective.network.parameters() if p.requires_grad and p not in taken]
    groups: list[dict[str, Any]] = [
        {"params": [p for p in rest if p.ndim >= 2], "weight_decay": schedule.weight_decay},
        {"params": [p for p in rest if p.ndim < 2], "weight_decay": 0.0},
    ]
    betas = (schedule.beta1, schedule.beta2)
    adam = torch.optim.AdamW(groups, betas=betas, eps=schedule.epsilon, fused=True)
    return [adam, Muon(hidden, schedule.weight_decay)] if hidden else [adam]


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, made orthogonal (Keller Jordan and others, 2024).

    torch's own always works in bf16, which most CPUs only emulate, and on one matrix at a time.
    """

    def __init__(self, matrices: list[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            updates = _orthogonalise(torch.stack([self._look_ahead(each) for each in matrices]))
            size = group["lr"] * _UPDATE_SIZE * max(shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=size)

    def _look_ahead(self, matrix: Any) -> Tensor:
        state = self.state[matrix]
        if not state:
            state["momentum"] = torch.zeros_like(matrix)
        return matrix.grad.lerp(state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of each matrix towards 1, in five Newton-Schulz steps."""
    tall = matrices.shape[1] > matrices.shape[2]
    wide = matrices.mT if tall else matrices
    wide = wide / (wide.norm(dim=(1, 2), keepdim=True) + 1e-7)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(5):
        gram = wide @ wide.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        wide = torch.baddbmm(wide, polynomial, wide, beta=linear)
    return wide.mT if tall else wide
