"""One page that shows a score with its analyses."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from music21 import stream

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError, OptionError, RnbertWarning, ScoreError
from music21_rnbert.core.files import file_errors, write_text
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.lists import as_list
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.streams import analyses_standing
from music21_rnbert.model.prediction_cache import cached_decoder
from music21_rnbert.numerics.alignment import align
from music21_rnbert.page.document import page_html
from music21_rnbert.page.engraver import verovio_folder
from music21_rnbert.page.markup import tag
from music21_rnbert.page.notation import notation_of
from music21_rnbert.page.rows import has_confidence
from music21_rnbert.pipeline.analyze import analyze_pieces
from music21_rnbert.pipeline.annotate import analyses_from
from music21_rnbert.pipeline.models import DEFAULT_MODEL, ModelChoice, load_model
from music21_rnbert.pipeline.outputs import check_output
from music21_rnbert.pipeline.pins import Pins
from music21_rnbert.pipeline.scores import (
    PathName,
    ScoreSource,
    is_midi,
    naming,
    open_stream,
    pieces_of,
    read_pieces,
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


@without_collecting()
@file_errors()
def report(
    score: ScoreSource,
    *analyses: AnalysisSource | Sequence[AnalysisSource],
    model: ModelChoice | None = DEFAULT_MODEL,
    device: str = "auto",
    style: str | None = None,
    grain: str = "normal",
    pins: Pins = (),
) -> Report:
    """Engrave a score with a row of numerals for each analysis and for the model; change nothing.

    Numerals that stand in a stream count as analyses. `model=None` leaves the model out. Where a
    model's analysis is among the others, the model runs only if one of its options is given.
    """
    pins = as_list(pins)
    steered = style is not None or grain != "normal" or bool(pins)
    if model is None and steered:
        raise OptionError("pins, style and grain steer the model, and the model is left out")
    verovio_folder()
    layout, notes = _one_piece(score)
    given = [_placed(each, notes, model or DEFAULT_MODEL, device) for each in _gather(analyses)]
    standing = map(check_readable, analyses_standing(layout))
    rows = [*given, *(each for each in standing if not _is_among(each, given))]
    has_draft = any(each.annotator.automatic and has_confidence(each) for each in rows)
    runs_model = model is not None and (steered or model != DEFAULT_MODEL or not has_draft)
    if not (rows or runs_model):
        raise OptionError("there is nothing to show: give an analysis, or let the model make one")

    path = None if isinstance(score, stream.Stream) else score_path(score)
    with naming(score):
        notation = notation_of(layout, path)
    if runs_model:
        rows += analyze_pieces(
            [(layout, notes)], model=model, device=device, style=style, grain=grain, pins=pins
        )
    rows.sort(key=lambda each: each.annotator.automatic)
    titles = (notes.title, *(each.title for each in rows), path and path.stem, "Untitled")
    title = next(each for each in titles if each)
    composer = notes.composer or next((each.composer for each in rows if each.composer), "")
    with naming(score):
        return Report(title, page_html(notation, layout, rows, title=title, composer=composer))


def report_file(
    score: Path, analyses: Sequence[Path], output: Path, *, overwrite: bool, **options: Any
) -> None:
    """Checks the output before the work is done."""
    _check_suffix(output)
    check_output(output, overwrite, [score, *analyses])
    report(score, *analyses, **options).write(output, overwrite)


def _check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _PAGE_SUFFIXES:
        raise OptionError(f"{path}: a report is a web page; expected a name that ends in .html")


def _one_piece(score: ScoreSource) -> tuple[Layout, Notes]:
    if is_midi(score):
        raise ScoreError(
            f"{score}: MIDI has no notation to engrave; import the file into a notation program "
            "and give its MusicXML"
        )
    music = open_stream(score)
    with naming(score):
        if (count := len(pieces_of(music))) > 1:
            raise ScoreError(
                f"the score holds {count} pieces, and a report shows one; save it as a file of its "
                "own or, in Python, take it from the Opus's .scores"
            )
        return read_pieces(music)[0]


def _placed(analysis: Analysis, notes: Notes, model: ModelChoice, device: str) -> Analysis:
    """A draft that fits only in part is placed as the check places it. Other music is refused."""
    with suppress(AlignmentError):
        return align(analysis, notes)
    from music21_rnbert.proofreading import proofread  # brings in pandas

    placed = proofread(
        analysis, cached_decoder(notes, load_model(model, device)).prediction
    ).analysis
    name = analysis.source or "the analysis"
    message = f"some of {name} does not fit the score; `rnbert check` says where and why"
    warnings.warn(message, RnbertWarning, stacklevel=2)
    return placed


def _gather(sources: Sequence[object]) -> Iterator[Analysis]:
    for given in sources:
        for source in as_list(given):
            yield from analyses_from(source)


def _is_among(analysis: Analysis, others: Sequence[Analysis]) -> bool:
    """An analysis that was put into the score and is also given takes one row."""

    def content(each: Analysis) -> object:
        return each.annotator, [(label.start, label.harmony) for label in each]

    return content(analysis) in map(content, others)
