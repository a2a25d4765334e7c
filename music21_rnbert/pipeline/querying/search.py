"""Find a progression in a corpus."""

from collections.abc import Sequence

from music21_rnbert.core.files import file_errors
from music21_rnbert.pipeline.options import MODEL_OPTIONS, Options, takes_options
from music21_rnbert.pipeline.querying.inputs import Inputs, QuerySource
from music21_rnbert.queries.passages import Passages, Query, find_passages
from music21_rnbert.queries.pattern import Pattern


@takes_options(*MODEL_OPTIONS)
@file_errors()
def search(
    pattern: str,
    *sources: QuerySource | Sequence[QuerySource],
    exact: bool = False,
    mode: str | None = None,
    cadence: str | None = None,
    with_model: bool = False,
    verbose: bool = False,
    options: Options,
) -> Passages:
    """Find the passages where a progression occurs, in any key and however it is written.

    Parameters
    ----------
    pattern
        Chords such as "ii6 Cad64 V7 I". ``?`` is any chord and ``*`` any number, ``ii|IV`` is
        either, and ``Cad64?`` may be missing. "Neapolitan", "aug6", "applied" and "mixture" are
        whole families.
    *sources
        Files, folders, analyses and music21 streams, as for `table`.
    exact
        Take each figure as it stands. Otherwise V finds V6 and V65 too.
    mode
        Only passages that begin in "major", or in "minor".
    cadence
        Only those whose last chord is marked "PAC", "IAC", "HC", "DC", "PC" or "EC", or "any".
    with_model
        Analyse every score, even one that comes with an analysis.
    verbose
        Give every warning about the files. Otherwise many are summed up in one.

    Returns
    -------
    Passages
        People's in order, then the model's from the surest down. Each has `.piece`, `.bars`,
        `.chords`, `.labels`, `.cadence` and `.confidence`. The whole has `.table`, `.to_json()`,
        and `.failed` for the files that were left out.

    Examples
    --------
    >>> search("ii6|N6 Cad64 V I|i", "songs")
    lament  m2-3  c: N6 Cad64 V7 i
    march  m1-3  C: ii6 I64 V7 I
    2 passages in 2 of 2 pieces.
    """
    query = Query(Pattern(pattern, exact=exact), mode, cadence)
    inputs = Inputs(sources, options, with_model=with_model, verbose=verbose, training=False)
    return find_passages(query, inputs, inputs.failed)
