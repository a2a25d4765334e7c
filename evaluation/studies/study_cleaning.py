"""How much of the training set's labelled time the cleaning repairs and masks.

    python evaluation/studies/study_cleaning.py CORPUS

Shares are of all labelled time, in every source's copy. A label that is changed twice counts under
both kinds, and once in the totals.
"""

import argparse
from collections import Counter

import pandas as pd

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.training.cleaning import clean_with_changes

OUTCOMES = ["repaired", "masked"]


def survey(corpus: Corpus) -> tuple[pd.DataFrame, pd.Series]:
    """A row for each change, and the labelled quarter notes of each collection."""
    rows, labelled = [], Counter()
    for entry in corpus.entries:
        if entry.split != "train":
            continue
        analysis = corpus.analysis(entry)
        labelled[entry.corpus] += sum(float(label.span.length) for label in analysis)
        origins = {}
        for kind, before, after in clean_with_changes(analysis, corpus.notes(entry.score))[1]:
            origin = origins[after] = origins.get(before, before)
            outcome, time = OUTCOMES[after is None], float(origin.span.length)
            rows.append((entry.corpus, entry.analysis, origin.start, kind, outcome, time))
    columns = ["collection", "analysis", "start", "kind", "outcome", "time"]
    return pd.DataFrame(rows, columns=columns), pd.Series(labelled)


def time_by(changes: pd.DataFrame, column: str) -> pd.DataFrame:
    time = changes.groupby([column, "outcome"]).time.sum().unstack(fill_value=0)
    return time.reindex(columns=OUTCOMES, fill_value=0)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--worst", type=int, default=12, help="how many collections to list")
    arguments = parser.parse_args()
    changes, labelled = survey(Corpus(arguments.corpus))
    final = changes.drop_duplicates(["analysis", "start"], keep="last").assign(kind="all")

    both = pd.concat([changes, final])
    kinds = time_by(both, "kind") / labelled.sum()
    counts = both.groupby("kind").analysis.agg(labels="size", analyses="nunique")
    collections = time_by(final, "collection").div(labelled, axis=0).fillna(0)
    worst = collections.loc[collections.sum(axis=1).nlargest(arguments.worst).index]
    for table in (kinds.join(counts).sort_values("labels"), worst):
        print(table.to_string(float_format="{:.2%}".format), end="\n\n")


if __name__ == "__main__":
    main()
