"""One page that shows a score with its analyses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from music21 import stream

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import write_text
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.page.document import page_html
from music21_rnbert.page.engraver import verovio_folder
from music21_rnbert.page.markup import tag
from music21_rnbert.page.notation import notation_of
from music21_rnbert.page.rows import has_confidence
from music21_rnbert.pipeline.analyze import analyze_requests, request_for
from music21_rnbert.pipeline.options import (
    DEFAULT_MODEL,
    SCORE_OPTIONS,
    ModelChoice,
    Options,
    PathName,
    takes_options,
)
from music21_rnbert.pipeline.outputs import check_output
from music21_rnbert.pipeline.report_rows import gather, place, warn_of_unread
from music21_rnbert.pipeline.scores import (
    ScoreSource,
    naming,
    open_piece,
    score_path,
)

AnalysisSource = PathName | Analysis | stream.Stream
_PAGE_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True, repr=False)
class Report:
    """A self-contained page, which a notebook shows as it is."""

    title: str
    html: str

    def write(self, path: PathName, overwrite: bool = False) -> Path:
        path = Path(path).expanduser()
        _check_suffix(path)
        write_text(path, self.html, overwrite=overwrite)
        return path

    def __repr__(self) -> str:
        return f"<Report: {self.title}>"

    def _repr_html_(self) -> str:
        frame = tag(
            "iframe",
            srcdoc=self.html,
            sandbox="allow-scripts",
            title=self.title,
            style="width:100%;height:100%;border:0",
        )
        return str(tag("div", frame, style="height:680px;resize:vertical;overflow:hidden"))


@takes_options(*(name for name in SCORE_OPTIONS if name != "model"))
@without_collecting()
def report(
    score: ScoreSource,
    *analyses: AnalysisSource | Sequence[AnalysisSource],
    model: ModelChoice | None = DEFAULT_MODEL,
    options: Options,
) -> Report:
    """Engrave a score with a row of numerals for each analysis and for the model; change nothing.

    If a model's analysis is among the others, the model runs only if one of its options is given.

    Parameters
    ----------
    score
        The music, as a path or a music21 stream. Numerals that stand in it count as analyses.
    *analyses
        Analyses of it, or their files.
    model
        The model, as for `analyze`. None leaves it out.

    Returns
    -------
    Report
        The page. A notebook shows it, and ``.write("page.html")`` saves it.

    Examples
    --------
    >>> report("triplet-voices.musicxml", "triplet-voices.rntxt").write("triplets.html").name
    'triplets.html'
    """
    steered = [name for name in options.given if name != "device"]
    if model is None and steered:
        raise OptionError(f"`{steered[0]}=` steers the model, and the model is left out")
    options = replace(options, model=model or DEFAULT_MODEL)
    verovio_folder()
    piece = open_piece(score, notation=True, charts=options.chord_symbols)
    layout, notes = piece.layout, piece.notes
    placed = [place(each, notes, options) for each in gather(analyses)]
    given = [each.analysis for each in placed]
    rows = [*given, *(warn_of_unread(a) for a in piece.analyses() if not _is_among(a, given))]
    has_draft = any(each.annotator.automatic and has_confidence(each) for each in rows)
    runs_model = model is not None and (steered or model != DEFAULT_MODEL or not has_draft)
    if not (rows or runs_model):
        raise OptionError("there is nothing to show: give an analysis, or let the model make one")

    path = None if isinstance(score, stream.Stream) else score_path(score)
    with naming(score):
        notation = notation_of(layout, path)
    if runs_model:
        rows += analyze_requests([request_for(piece, options)], options)
    rows.sort(key=lambda each: each.annotator.automatic)
    titles = (notes.title, *(each.title for each in rows), path and path.stem, "Untitled")
    title = next(each for each in titles if each)
    composer = notes.composer or next((each.composer for each in rows if each.composer), "")
    remarks = [next((each.remark for each in placed if each.analysis is row), "") for row in rows]
    with naming(score):
        html = page_html(notation, layout, rows, title=title, composer=composer, remarks=remarks)
    return Report(title, html)


def report_file(
    score: Path, analyses: Sequence[Path], output: Path, *, overwrite: bool, **options: Any
) -> None:
    """Checks the output before the work is done."""
    check_page(output, overwrite, [score, *analyses])
    report(score, *analyses, **options).write(output, overwrite)


def check_page(output: Path, overwrite: bool, sources: Sequence[Path]) -> None:
    _check_suffix(output)
    check_output(output, overwrite, sources)


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _PAGE_SUFFIXES:
        raise OptionError(f"{path}: a report is a web page; expected a name that ends in .html")


def _is_among(analysis: Analysis, others: Sequence[Analysis]) -> bool:
    """An analysis that was put into the score and is also given takes one row."""

    def content(each: Analysis) -> object:
        return each.annotator, [(label.start, label.harmony) for label in each]

    return content(analysis) in map(content, others)
