"""Arguments that take one thing or several."""

from collections.abc import Iterator
from typing import Any


def as_list(given: object) -> list[Any]:
    """Text, an Analysis and a stream can be iterated too, but each is one thing."""
    return list(given) if isinstance(given, list | tuple | Iterator) else [given]
