"""One table of all the labels in a corpus."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from music21_rnbert.converters.table import csv_text
from music21_rnbert.core.errors import AnalysisError, OptionError
from music21_rnbert.core.files import atomic_path, file_errors, write_text
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options, takes_options
from music21_rnbert.pipeline.outputs import check_output
from music21_rnbert.pipeline.querying.inputs import Inputs, QuerySource
from music21_rnbert.queries.rows import PieceAnalysis

# Left to itself, pandas would choose these types by which cells happen to be empty.
_TYPES = {
    "trained": "boolean",
    **dict.fromkeys(("bar", "ending", "inversion"), "Int64"),
    **dict.fromkeys(("beat", "offset", "quarters", "confidence"), "float64"),
}


@takes_options(*MODEL_OPTIONS)
@file_errors()
def table(
    *sources: QuerySource | Sequence[QuerySource],
    with_model: bool = False,
    verbose: bool = False,
    options: Options,
) -> pd.DataFrame:
    """Put every label of many analyses into one table.

    Parameters
    ----------
    *sources
        Files, folders, analyses and music21 streams, or lists of them. A score is analysed unless
        it comes with an analysis. A file that cannot be read is named in a warning, and left out.
    with_model
        Analyse every score, even one that comes with an analysis.
    verbose
        Give every warning about the files. Otherwise many are summed up in one.

    Returns
    -------
    pandas.DataFrame
        A row for each label: `piece`, `composer`, `title`, `annotator`, `automatic`, `trained` and
        `file`, and then the columns of `Analysis.to_dataframe`.

    Examples
    --------
    >>> labels = table("songs")
    >>> labels.loc[labels.family == "Neapolitan", ["composer", "bar", "figure"]].values.tolist()
    [['Ann Example', 2, 'N6'], ['Ann Example', 6, 'bII']]
    """
    return table_of(Inputs(sources, options, with_model=with_model, verbose=verbose))


def table_of(analyses: Iterable[PieceAnalysis]) -> pd.DataFrame:
    columns: dict[str, list[object]] = {}
    for each in analyses:
        rows = each.rows(each.analysis)
        for name in rows[0] if rows else ():
            columns.setdefault(name, []).extend([row[name] for row in rows])
    if not columns:
        raise AnalysisError("the analyses have no labels to put in a table")
    return pd.DataFrame(columns).astype(_TYPES)


def as_spreadsheet(labels: pd.DataFrame) -> str:
    cells = labels.astype(object).where(labels.notna(), None)
    return csv_text(labels.columns, cells.itertuples(index=False, name=None))


def check_table_output(path: Path, overwrite: bool, sources: Sequence[Path]) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise OptionError(f"{path}: expected a name that ends in .csv or .parquet")
    check_output(path, overwrite, sources)


def write_table(labels: pd.DataFrame, path: Path, *, overwrite: bool) -> None:
    if path.suffix.lower() == ".csv":
        write_text(path, as_spreadsheet(labels), overwrite=overwrite)
        return
    with atomic_path(path, overwrite=overwrite) as draft:
        labels.to_parquet(draft, index=False)
