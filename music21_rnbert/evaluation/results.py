"""What the results of `evaluate` and `agreement` share: their text, HTML and JSON forms."""

import html
import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import pandas as pd

JSON_VERSION = 1
Block: TypeAlias = str | pd.DataFrame


class Result(ABC):
    """Prints as text, shows as HTML in a notebook, and turns into JSON."""

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """The sentences and tables of a summary, in order."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain values, with None for what is missing."""

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, allow_nan=False)

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())


def as_text(blocks: Iterable[Block]) -> str:
    return "\n\n".join(
        block if isinstance(block, str) else _cells(block).to_string(max_colwidth=40)
        for block in blocks
    )


def as_html(blocks: Iterable[Block]) -> str:
    return "\n".join(
        f"<p>{html.escape(block)}</p>"
        if isinstance(block, str)
        else _cells(block).to_html(border=0, escape=True)
        for block in blocks
    )


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    def cell(value: object) -> str:
        if pd.isna(value):
            return "-"
        return f"{value:.3f}" if isinstance(value, float) else str(value)

    shown = table.dropna(axis=1, how="all").astype(object).map(cell)
    return shown.rename_axis(index=[None] * table.index.nlevels, columns=None)


def numbers(values: pd.Series) -> dict[str, float | None]:
    return {name: _number(value) for name, value in values.items()}


def bounds(table: pd.DataFrame) -> dict[str, list[float] | None]:
    """The columns `low` and `high`, by row."""
    rows = table[["low", "high"]].itertuples()
    return {name: None if math.isnan(low) else [low, high] for name, low, high in rows}


def nested(table: pd.DataFrame, keys: Sequence[str], **columns: str) -> list[dict[str, Any]]:
    """One record for each value of `keys`, holding the named columns by measure."""
    records: dict[tuple[Any, ...], dict[str, Any]] = {}
    cells = (table[name].tolist() for name in [*keys, "measure", *columns.values()])
    for row in zip(*cells, strict=True):
        who, (measure, *values) = row[: len(keys)], row[len(keys) :]
        record = records.setdefault(who, dict(zip(keys, who, strict=True)))
        for name, value in zip(columns, values, strict=True):
            record.setdefault(name, {})[measure] = _number(value)
    return list(records.values())


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some(names: Iterable[str], limit: int = 3) -> str:
    """A list of names that stays short."""
    names = list(names)
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
