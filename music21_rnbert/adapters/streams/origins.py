"""The streams that a flattened, imploded or copied one was made from."""

from collections.abc import Iterator
from typing import Any

from music21 import stream


def relatives(*starts: stream.Stream) -> Iterator[stream.Stream]:
    """These streams, those that hold them or that they derive from, and so on, nearest first."""
    waiting, seen = list(starts), set()
    for each in waiting:
        if id(each) not in seen:
            seen.add(id(each))
            yield each
            if isinstance(origin := each.derivation.origin, stream.Stream):
                waiting.append(origin)
            waiting += holders(each)


def holders(element: Any) -> list[stream.Stream]:
    sites = element.sites.get(excludeNone=True)
    return [each for each in sites if not isinstance(each, stream.SpannerStorage)]


def versions(element: Any) -> list[Any]:
    """An element, then the one that it is a copy of, and so on."""
    return [element, *element.derivation.chain()]
