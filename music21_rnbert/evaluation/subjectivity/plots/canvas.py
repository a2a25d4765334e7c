"""Make and save figures without pyplot, which would keep them alive and pick a backend."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import atomic_path
from music21_rnbert.evaluation.subjectivity.extra import import_extra

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LONGEST_NAME = 28


def new_figure(width: float, height: float) -> "Figure":
    return import_extra("matplotlib.figure").Figure((width, height), layout="constrained")


def literal(figure: "Figure") -> "Figure":
    """Show every text as it stands: a `$` in a name is not the start of a formula."""
    for text in figure.findobj(import_extra("matplotlib.text").Text):
        text.set(parse_math=False, usetex=False)
    return figure


def short(name: object) -> str:
    """Cut the middle out of a long name, since its two ends tell it from its neighbours."""
    text, half = str(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"


def save_figure(figure: "Figure", path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a figure in the format that its suffix names, such as .png, .svg or .pdf.

    Parameters
    ----------
    figure
        What one of the `plot_` functions returned.
    path
        The file to write.
    overwrite
        Replace what is already there.

    Examples
    --------
    >>> from music21_rnbert.evaluation.subjectivity import chroma, plot_chroma
    >>> analyses = music21_rnbert.read_all("measuring/songs/song-1.jams")
    >>> save_figure(plot_chroma(chroma(analyses)), "song-1.svg")
    """
    path = Path(path)
    if path.suffix.lower()[1:] not in figure.canvas.get_supported_filetypes():
        raise OptionError(f"{path}: unknown kind of picture; expected .png, .svg or .pdf")
    with atomic_path(path, overwrite=overwrite) as draft:
        figure.savefig(draft, dpi=100)
