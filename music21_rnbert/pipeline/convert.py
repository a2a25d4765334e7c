"""Read and write analysis files in any known format."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Literal

from music21_rnbert import plugins
from music21_rnbert.converters.base import Format, Losses
from music21_rnbert.converters.model_record import with_proven_authors, with_record
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.authorship import is_persons
from music21_rnbert.core.errors import FormatError, OptionError, RnbertWarning
from music21_rnbert.core.files import check_writable, write_text
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.lists import as_list
from music21_rnbert.labelled_scores.files import format_of
from music21_rnbert.pipeline.options import PathName
from music21_rnbert.pipeline.scores import (
    ScoreSource,
    is_score_file,
    load_score,
    open_pieces,
    readable,
)
from music21_rnbert.pipeline.selection import annotator_names, by_annotator, pick_one

Direction = Literal["read", "write"]
VARIANT_PROBABILITY = 0.15


def read(
    path: PathName,
    *,
    score: ScoreSource | None = None,
    format: str | None = None,
    annotator: str | None = None,
    beats: PathName | None = None,
) -> Analysis:
    """Read one analysis from a RomanText, DCML, JAMS or .lab file, or from a labelled score.

    Parameters
    ----------
    path
        The file. Its suffix chooses the format.
    score
        The music, as a path or a stream. The analysis is then checked against its notes, and takes
        its bars and tempo.
    format
        A name from ``rnbert formats``, in place of the suffix.
    annotator
        Whose analysis to take from a file that holds several.
    beats
        If the score is played MIDI: a file with the time of each beat.

    Raises
    ------
    RnbertError
        With the line, and what was expected there.

    Examples
    --------
    >>> read("three-eight.rntxt").at(1).figure
    'I'
    """
    return pick_one(read_all(path, score=score, format=format, annotator=annotator, beats=beats))


def read_all(
    path: PathName,
    *,
    score: ScoreSource | None = None,
    format: str | None = None,
    annotator: str | None = None,
    beats: PathName | None = None,
) -> list[Analysis]:
    """Read every analysis in a file: one for each annotator or movement.

    Parameters
    ----------
    path
        The file. Its suffix chooses the format.
    score
        The music, as a path or a stream. The analysis is then checked against its notes, and takes
        its bars and tempo.
    format
        A name from ``rnbert formats``, in place of the suffix.
    annotator
        Whose analysis to take from a file that holds several.
    beats
        If the score is played MIDI: a file with the time of each beat.

    Raises
    ------
    RnbertError
        With the line, and what was expected there.

    Examples
    --------
    >>> len(read_all("partial-annotator.jams"))
    3
    """
    path = Path(path).expanduser()
    analyses = [replace(each, source=each.source or str(path)) for each in _read(path, format)]
    analyses = [with_proven_authors(each) for each in analyses]
    if not analyses:
        raise FormatError(f"{path}: the file holds no analysis")
    analyses = by_annotator(analyses, annotator)
    if score is None:
        if beats is not None:
            raise OptionError("a beat file goes with a MIDI file, given as the score")
        return analyses
    from music21_rnbert.numerics.alignment import align

    notes = load_score(score, beats)
    return [align(each, notes) for each in analyses]


def write(
    analysis: Analysis | Sequence[Analysis],
    path: PathName,
    *,
    format: str | None = None,
    overwrite: bool = False,
    variants: bool = False,
) -> Path:
    """Write an analysis as RomanText, DCML, JAMS, .lab or CSV.

    What the format cannot express is named in one `RnbertWarning`.

    Parameters
    ----------
    analysis
        One analysis or, for JAMS and CSV, a list of several of one piece.
    path
        The file. Its suffix chooses the format.
    format
        A name from ``rnbert formats``, in place of the suffix.
    overwrite
        True replaces a file that is already there.
    variants
        Write the model's strong alternatives, as RomanText variants or DCML alternative labels.

    Returns
    -------
    Path
        The file that was written.

    Examples
    --------
    >>> write(read("three-eight.rntxt"), "three-eight.jams").name
    'three-eight.jams'
    """
    if not isinstance(path, str | PathLike):
        raise OptionError("write takes the analysis first and then the path")
    path = Path(path).expanduser()
    chosen = find_format(path, format, "write")
    check_writable(path, overwrite=overwrite)
    write_text(path, to_text(analysis, chosen, variants=variants), overwrite=overwrite)
    return path


def to_text(
    analysis: Analysis | Sequence[Analysis], format: Format, *, variants: bool = False
) -> str:
    analyses = as_list(analysis)
    checked = [each for each in analyses if isinstance(each, Analysis)]
    if not checked or len(checked) < len(analyses):
        raise OptionError(f"expected an Analysis to write, got {type(analysis).__name__}")
    if len(checked) > 1 and not format.several:
        raise FormatError(
            f"a {format.name} file holds one analysis, and there are {len(checked)} "
            f"(by {annotator_names(checked)}); write them one at a time"
        )
    assert format.write is not None
    losses = Losses()
    text = format.write([_fitted(each, format, variants) for each in checked], losses)
    if +losses:
        counts = "; ".join(f"{what} ({count})" for what, count in (+losses).most_common())
        message = f"{format.name} cannot express everything: {counts}"
        warnings.warn(message, RnbertWarning, stacklevel=3)
    return text


def _read(path: Path, format: str | None) -> list[Analysis]:
    if format or is_analysis_file(path) or not format_of(path.suffix):
        reader = find_format(path, format, "read").read
        assert reader is not None
        return reader(path)
    pieces = readable(open_pieces(path, charts=True))
    standing = [piece.checked(each) for piece in pieces for each in piece.analyses()]
    if not standing:
        raise FormatError(f"{path}: this is a score without Roman numerals; expected an analysis")
    return standing


def _fitted(analysis: Analysis, format: Format, variants: bool) -> Analysis:
    """Without those of a model's extras that the format does not ask for."""
    least = 0.0 if format.rankings else VARIANT_PROBABILITY if variants else math.inf

    def fit(label: Label) -> Label:
        kept = tuple(
            a for a in label.alternatives if a.probability is None or a.probability >= least
        )
        if len(kept) < len(label.alternatives):
            label = replace(label, alternatives=kept)
        is_fit = (
            format.cadences or label.author is Author.PERSON or not (label.cadence or label.phrase)
        )
        return label if is_fit else replace(label, cadence="", phrase="")

    marks = tuple(each for each in analysis.marks if format.cadences or is_persons(each, analysis))
    fitted = replace(analysis, labels=[fit(label) for label in analysis], marks=marks)
    return with_record(fitted) if format.name == "romantext" else fitted


def find_format(path: Path | None, name: str | None, direction: Direction) -> Format:
    """The format with this name, or else the one with the longest suffix that `path` ends in."""
    able = {key: each for key, each in plugins.formats().items() if getattr(each, direction)}
    if name is not None:
        if name.lower() not in able:
            raise OptionError(f"cannot {direction} format {name!r}; expected {', '.join(able)}")
        return able[name.lower()]
    assert path is not None
    matches = [
        (len(suffix), each)
        for each in able.values()
        for suffix in each.suffixes
        if path.name.lower().endswith(suffix)
    ]
    if not matches and direction == "read" and path.suffix.lower() == ".csv":
        return able["dcml"]  # as a spreadsheet saves it; our own flat table cannot be read
    if not matches:
        suffixes = " ".join(suffix for each in able.values() for suffix in each.suffixes)
        raise FormatError(f"cannot {direction} {path}: {_why_not(path, direction)} {suffixes}")
    return max(matches, key=lambda match: match[0])[1]


def _why_not(path: Path, direction: Direction) -> str:
    if any(path.name.lower().endswith(each.suffixes) for each in plugins.formats().values()):
        return f"this format is {'write' if direction == 'read' else 'read'}-only; expected one of"
    if direction == "read":
        what = "this is a score, not an analysis" if is_score_file(path) else "unknown suffix"
        return f"{what}; expected one of"
    if is_score_file(path):
        return (
            "an analysis has no notes, and only .musicxml, .mxl and .mscz can be labelled "
            "(in Python, insert the analysis and use score.write); for it alone, expected one of"
        )
    return "unknown suffix; expected .musicxml, .mxl or .mscz for a labelled score, or one of"


def is_analysis_file(path: Path) -> bool:
    readable = (each for each in plugins.formats().values() if each.read)
    return any(path.name.lower().endswith(each.suffixes) for each in readable)
