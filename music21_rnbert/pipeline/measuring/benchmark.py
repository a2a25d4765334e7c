"""Score a model on the sets of an aligned corpus."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

from music21_rnbert import plugins
from music21_rnbert.adapters.corpus import Corpus, Entry
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError, RnbertWarning
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.notes import Notes
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.pipeline.options import DEFAULT_MODEL, ModelChoice, PathName

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_SETS = ("augnet-v1", "rnbert", "test")


@file_errors()
def benchmark(
    corpus: PathName,
    sets: str | Sequence[str] = (),
    *,
    model: ModelChoice = DEFAULT_MODEL,
    device: str = "auto",
) -> "pd.DataFrame":
    """Measure a model's accuracy on the test sets of a corpus.

    A score that lies in several sets is analysed once.

    Parameters
    ----------
    corpus
        The folder of an aligned corpus, which holds `analyses.tsv`.
    sets
        Splits or published test sets. By default, those of "augnet-v1", "rnbert" and "test" that
        the corpus has.
    model
        The model to measure: a name, a checkpoint or a loaded model.
    device
        Where the model runs: "auto", "cpu", "cuda" or "mps".

    Returns
    -------
    pandas.DataFrame
        A row for each set and measure, pooled over the labelled, sounding time of its analyses.

    Examples
    --------
    >>> table = benchmark("measuring/corpus", "test")
    >>> table.loc[table.measure == "numeral", ["set", "analyses", "score"]]
        set  analyses  score
    4  test         1    ...
    """
    import pandas as pd

    from music21_rnbert.evaluation.comparison import compare, pool

    source = Corpus(Path(corpus).expanduser())
    chosen = _choose(source, [sets] if isinstance(sets, str) else sets)
    entries = [entry for each in chosen.values() for entry in each]
    tables = {
        entry: compare(source.analysis(entry), estimate, notes, rules=plugins.rules())
        for entry, notes, estimate in analyze_entries(source, entries, model=model, device=device)
    }
    pooled = {
        name: pool(tables[entry] for entry in entries).assign(analyses=len(entries))
        for name, entries in chosen.items()
    }
    return pd.concat(pooled, names=["set"]).reset_index()


def analyze_entries(
    corpus: Corpus, entries: Iterable[Entry], **options: Any
) -> Iterator[tuple[Entry, Notes, Analysis]]:
    """Each distinct entry with its notes and the model's analysis, which is made once a score."""
    wanted: dict[str, list[Entry]] = defaultdict(list)
    for entry in dict.fromkeys(entries):
        wanted[entry.score].append(entry)
    scores, for_model = tee(map(corpus.notes, wanted))
    estimates = analyze_notes(for_model, **options)
    for alike, notes, estimate in zip(wanted.values(), scores, estimates, strict=True):
        for entry in alike:
            yield entry, notes, estimate


def _choose(corpus: Corpus, sets: Sequence[str]) -> dict[str, list[Entry]]:
    names = sets or [name for name in DEFAULT_SETS if name in corpus.subsets] or ["test"]
    chosen = {name: corpus.select(name) for name in names}
    for name, entries in chosen.items():
        if not entries:
            raise OptionError(f"the set {name!r} of {corpus.folder} has no primary analysis")
        if any(entry.split == "train" for entry in entries):
            message = f"the set {name!r} holds training scores, so its figures flatter the model"
            warnings.warn(message, RnbertWarning, stacklevel=3)
    return chosen
