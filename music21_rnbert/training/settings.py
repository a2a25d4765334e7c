"""The loop's own settings, and checking any settings that arrive as data or as typed text."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from music21_rnbert.core.errors import OptionError

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Schedule:
    """How a stage is run, whatever its architecture.

    The learning rate rises for `warmup` steps, and falls to 0 in a straight line over the last
    `decay` of the stage (or from the end of the warm-up, if that is later). Each step adds up
    `accumulate` batches. 0 turns off `clip`; and `validate_every`, but for the last step.
    """

    start: str = ""
    steps: int = 1000
    accumulate: int = 1
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = 1e-3
    warmup: int = 0
    decay: float = 1.0
    beta1: float = 0.9
    beta2: float = 0.98
    epsilon: float = 1e-8
    weight_decay: float = 0.0
    clip: float = 0.0
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    validate_every: int = 0

    def __post_init__(self) -> None:
        require_positive(self, "steps", "accumulate")
        require_shares(self, "beta1", "beta2")

    def learning_rate_at(self, step: int, progress: float) -> float:
        """`progress` runs from 0 to 1; under a time limit it may run ahead of the steps."""
        decay = min(self.decay, 1 - self.warmup / self.steps)
        falling = (1 - progress) / decay if decay > 0 else 1
        return self.learning_rate * min((step + 1) / max(self.warmup, 1), 1, falling)


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not getattr(settings, name) > 0:
            raise OptionError(f"{name} is {getattr(settings, name)}; expected more than 0")


def require_shares(settings: object, *names: str) -> None:
    for name in names:
        if not getattr(settings, name) < 1:
            raise OptionError(f"{name} is {getattr(settings, name)}; expected less than 1")


def setting_names(kind: type[Any]) -> list[str]:
    return [each.name for each in fields(kind)]


def parse_settings(kind: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Fill a dataclass from those of `values` that are its own. Numbers may not be negative.

    Fields may be int, float, bool, str, a Literal of strings, or tuple[str, ...].
    """
    hints = get_type_hints(kind)
    return kind(
        **{name: _parse(name, values[name], hints[name]) for name in hints if name in values}
    )


def _parse(name: str, value: Any, hint: Any) -> Any:
    text = str(value).strip()
    if get_origin(hint) is tuple:
        parts = value if isinstance(value, list | tuple) else text.split(",")
        return tuple(filter(None, (str(part).strip() for part in parts)))
    if hint is str:
        return text
    if hint in (int, float):
        try:
            if 0 <= (number := hint(text)) < math.inf:
                return number
        except ValueError:
            pass
        expected = f"a {'whole ' * (hint is int)}number, 0 or more"
    else:
        choices = {"true": True, "false": False} if hint is bool else {c: c for c in get_args(hint)}
        if text.lower() in choices:
            return choices[text.lower()]
        expected = f"one of {', '.join(choices)}"
    raise OptionError(f"{name} is {value!r}; expected {expected}")
