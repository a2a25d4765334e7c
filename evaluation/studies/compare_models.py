"""Whether models differ in numeral accuracy by more than chance: a paired bootstrap over works.

    python evaluation/studies/compare_models.py CORPUS compact mine another

Each model is set against the first, on `valid`, which is the split to choose on.
"""

import argparse

import pandas as pd

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.evaluation import NUMERAL_RULES, compare
from music21_rnbert.evaluation.averaging import interval
from music21_rnbert.pipeline.measuring.benchmark import analyze_entries


def by_work(corpus: Corpus, model: str) -> pd.DataFrame:
    analysed = analyze_entries(corpus, corpus.select("valid"), model=model)
    tables = [
        compare(corpus.analysis(entry), estimate, notes, rules=NUMERAL_RULES).assign(
            piece=entry.work
        )
        for entry, notes, estimate in analysed
    ]
    return pd.concat(tables).groupby(["measure", "piece"])[["matched", "counted"]].sum()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    corpus, first = Corpus(arguments.corpus), None
    print("| Model | Key | Numeral | Gain | 95% interval |\n|---|---|---|---|---|")
    for model in arguments.models:
        works = by_work(corpus, model)
        first = works if first is None else first
        gains = works.assign(score=(works.matched - first.matched) / works.counted)
        low, high = interval(gains.reset_index(), pooled=True).loc["numeral"]
        own, base = (each.groupby("measure").sum() for each in (works, first))
        accuracy, gain = own.matched / own.counted, (own.matched - base.matched) / own.counted
        print(
            f"| {model} | {accuracy['key']:.3f} | {accuracy['numeral']:.3f} "
            f"| {gain['numeral']:+.3f} | {low:+.3f} to {high:+.3f} |"
        )


if __name__ == "__main__":
    main()
