"""Sum up a corpus."""

from collections.abc import Sequence

from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.lists import as_list
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options, takes_options
from music21_rnbert.pipeline.querying.inputs import Inputs, QuerySource
from music21_rnbert.queries.passages import Query
from music21_rnbert.queries.pattern import Pattern
from music21_rnbert.queries.summaries import CorpusSummary, Summing


@takes_options(*MODEL_OPTIONS)
@file_errors()
def summary(
    *sources: QuerySource | Sequence[QuerySource],
    of: str | Sequence[str] = (),
    by: str | Sequence[str] = (),
    pattern: str | None = None,
    exact: bool = False,
    mode: str | None = None,
    cadence: str | None = None,
    most: int = 10,
    with_model: bool = False,
    verbose: bool = False,
    options: Options,
) -> CorpusSummary:
    """Count the chords, transitions, key plans, harmonic rhythm and cadences of many analyses.

    Each piece counts once. Shares come with 95% intervals, from drawing the pieces again.

    Parameters
    ----------
    *sources
        Files, folders, analyses and music21 streams, as for `table`.
    of
        Which tables to make: "chords", "families", "transitions", "key_plans", "harmonic_rhythm"
        and "cadences". With a pattern they are "passages", "before" and "after". By default, all.
    by
        One or more columns of `table` to group by, such as "composer" or "mode".
    pattern
        As for `search`: count its passages, and the chords before and after them.
    exact
        Keep inversions and sevenths apart. Otherwise V65 counts as V.
    mode
        Only the pattern's passages that begin in "major", or in "minor".
    cadence
        Only its passages that end in this cadence, as for `search`.
    most
        How many rows of each group are shown. The tables themselves are whole.
    with_model
        Analyse every score, even one that comes with an analysis.
    verbose
        Give every warning about the files. Otherwise many are summed up in one.

    Returns
    -------
    CorpusSummary
        It prints its tables, and ``result["chords"]`` is one of them as a DataFrame. It has
        `.to_json()`, `.failed`, and `.to_html()` for a page with plots, which needs the `stats`
        extra.

    Examples
    --------
    >>> summary("songs", pattern="Neapolitan", by="composer")["passages"]["count"].to_dict()
    {('Ann Example', 'Neapolitan'): 2, ('Bo Example', 'Neapolitan'): 0}
    >>> list(summary("songs")["key_plans"].index)
    ['I V I', 'i III i']
    """
    for name, value in ("mode", mode), ("cadence", cadence):
        if value is not None and pattern is None:
            raise OptionError(f"`{name}=` narrows a `pattern=`; to group by it, give `by='{name}'`")
    if not isinstance(most, int) or most < 1:
        raise OptionError(f"`most=` is {most!r}; expected a whole number from 1 up")
    query = None if pattern is None else Query(Pattern(pattern, exact=exact), mode, cadence)
    summing = Summing(as_list(of or ()), as_list(by or ()), query, exact)
    inputs = Inputs(sources, options, with_model=with_model, verbose=verbose)
    for each in inputs:
        summing.add(each)
    return summing.result(most, inputs.failed)
