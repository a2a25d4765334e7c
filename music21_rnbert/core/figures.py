"""Write a harmony as a Roman figure in RomanText's dialect."""

from music21_rnbert.core.harmony import Harmony


def write_figure(harmony: Harmony) -> str:
    """The figure without its key, such as `V65/ii`."""
    raise NotImplementedError
