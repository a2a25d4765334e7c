"""Write a measurement to files: a page with figures, consensus analyses, tables as CSV."""

import html
from collections.abc import Iterable
from copy import copy
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

import pandas as pd

from music21_rnbert.converters.cells import as_text_cell
from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.files import check_writable, file_errors, write_text
from music21_rnbert.evaluation.annotator_agreement import Agreement
from music21_rnbert.evaluation.results import as_html
from music21_rnbert.evaluation.voting import consensus
from music21_rnbert.pipeline.convert import find_format, is_analysis_file, write
from music21_rnbert.pipeline.options import PathName

if TYPE_CHECKING:
    from music21_rnbert.evaluation.subjectivity import Exhibit

REPORT_PAGE = "index.html"
_STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;max-width:64rem;margin:2rem auto;padding:0 1rem}"
    "table{border-collapse:collapse;margin:1rem 0}img{max-width:100%}"
    "td,th{padding:.15rem .7rem;text-align:right;border-bottom:1px solid #ddd}"
    "tbody th{text-align:left;font-weight:normal}"
)


@file_errors()
def write_agreement_report(result: Agreement, folder: PathName, *, overwrite: bool = False) -> Path:
    """Write a page of figures on the annotators' agreement, with every table beside it as CSV.

    This is `rnbert agreement --report`. It needs the `stats` extra.

    Parameters
    ----------
    result
        What `agreement` returned.
    folder
        Where the files go. It is made if need be.
    overwrite
        Replace what is already there.

    Returns
    -------
    pathlib.Path
        The page.

    Examples
    --------
    >>> result = music21_rnbert.agreement("partial-annotator.jams")
    >>> write_agreement_report(result, "agreement-report").name
    'index.html'
    """
    from music21_rnbert.evaluation.subjectivity import exhibits, save_figure  # slow: scipy.stats

    folder = Path(folder).expanduser()
    shown = exhibits(result.pieces, result.pairs, result.alphas)
    tables = {
        "summary": result.summary.reset_index(),
        "pairs": result.pairs,
        "alpha": result.alphas,
        "near-copies": result.near_copies,
        "models": result.models,
        "disagreements": result.disagreements,
    }
    texts = {f"{name}.csv": as_csv(table) for name, table in tables.items()}
    texts["agreement.json"] = result.to_json()
    texts[REPORT_PAGE] = _page(result, shown, texts)
    figures = {f"{each.name}.png": each.figure for each in shown if each.figure}
    _make_room([folder / name for name in (*texts, *figures)], overwrite)
    for name, figure in figures.items():
        save_figure(figure, folder / name, overwrite=overwrite)
    for name, text in texts.items():
        write_text(folder / name, text, overwrite=overwrite)
    return folder / REPORT_PAGE


def write_consensus(
    result: Agreement, path: PathName, *, format: str | None = None, overwrite: bool = False
) -> None:
    """Write one piece's consensus to a file, or each piece's into a folder.

    In a folder the default format is RomanText for scores and JAMS for recordings.
    """
    path = Path(path).expanduser()
    if is_analysis_file(path) and not path.is_dir():
        if len(result.pieces) > 1:
            raise OutputError(f"{path}: there are {len(result.pieces)} pieces, so name a folder")
        write(result.consensus(), path, format=format, overwrite=overwrite)
        return
    if path.suffix and not path.is_dir():
        find_format(path, None, "write")
    files = {}
    for piece in result.pieces:
        analysis = consensus(piece)
        default = "romantext" if analysis.timeline and analysis.key_changes else "jams"
        chosen = find_format(None, format or default, "write")
        files[path / f"{_file_name(piece.name)}{chosen.suffixes[0]}"] = analysis, chosen.name
    _make_room(files, overwrite)
    for file, (analysis, name) in files.items():
        write(analysis, file, format=name, overwrite=overwrite)


def as_csv(table: pd.DataFrame) -> str:
    safe = table.map(lambda cell: as_text_cell(cell) if isinstance(cell, str) else cell)
    return safe.to_csv(index=False, lineterminator="\n", float_format="%.6g")


def _file_name(piece: str) -> str:
    """A piece's name as a path that stays inside its folder."""
    parts = PurePosixPath(piece.replace("\\", "/").replace(":", "_")).parts
    return "/".join(part for part in parts if part.strip("/.")) or "piece"


def _make_room(paths: Iterable[Path], overwrite: bool) -> None:
    """Make the folders, and refuse before anything is written."""
    for path in paths:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                f"{path.parent}: cannot make this folder: {error.strerror}"
            ) from error
        check_writable(path, overwrite=overwrite)


def _page(result: Agreement, shown: "list[Exhibit]", files: Iterable[str]) -> str:
    kinds = result.people_disagreements.groupby("kind").length.sum().sort_values(ascending=False)
    with_all = copy(result)  # which keeps the tables that are worked out
    with_all.all_measures = True
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Agreement</title>',
        f"<style>{_STYLE}</style><h1>Agreement</h1>",
        as_html(with_all.blocks()),
    ]
    if len(kinds):
        shares = (kinds / kinds.sum()).to_frame("share of the disputed time")
        parts += ["<h2>How people disagree</h2>", as_html([shares])]
    for each in shown:
        blocks = [each.caption] if each.table is None else [each.caption, each.table]
        parts += [f"<h2>{html.escape(each.title)}</h2>", as_html(blocks)]
        if each.figure:
            parts.append(f'<img src="{each.name}.png" alt="{html.escape(each.title)}">')
    links = ", ".join(f'<a href="{name}">{name}</a>' for name in files)
    return "\n".join([*parts, f"<h2>Tables</h2><p>{links}</p></html>\n"])
