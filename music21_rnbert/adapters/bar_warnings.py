"""One warning for all the bars that have the same trouble."""

import warnings
from collections.abc import Sequence

from music21_rnbert.core.errors import RnbertWarning

_MOST_NAMED = 8


def warn_of_bars(names: Sequence[str], remark: str) -> None:
    if not names:
        return
    listed = ", ".join(names[:_MOST_NAMED])
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    bars = "bars" if len(names) > 1 else "bar"
    warnings.warn(f"{bars} {listed}{more}: {remark}", RnbertWarning, stacklevel=3)
