"""Compare the model's counts with the analysts' on held-out pieces, chord family by chord family.

    python evaluation/studies/study_counts.py CORPUS [--set test]

Prints the table of docs/guide/queries.md. The model's labels count only where the analyst's do.
"""

import argparse
import warnings
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr

from music21_rnbert import Analysis, RnbertWarning
from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.label import Label
from music21_rnbert.core.relations import Family
from music21_rnbert.evaluation.averaging import ratio_bounds
from music21_rnbert.pipeline.measuring.benchmark import analyze_entries
from music21_rnbert.queries.events import Counting, Occurrence
from music21_rnbert.queries.rows import PieceAnalysis

HEADINGS = (
    "Family",
    "Analysts' labels",
    "Model's labels",
    "Ratio of counts",
    "Ratio of time",
    "Found",
    "Confirmed",
    "Rank of pieces",
)


def families(analysis: Analysis) -> list[Occurrence]:
    """As `summary` counts them, but a pivot only once, since the corpus keeps one reading."""
    plain = replace(analysis, labels=[replace(label, pivot=None) for label in analysis])
    return list(Counting(PieceAnalysis("", "", plain)).families())


def middle(label: Label) -> float:
    return float(label.start + label.end) / 2


def tally(own: Analysis, other: Analysis, side: str) -> Counter[tuple[str | None, str]]:
    """Labels, their time, and how many have the other's family at their middle."""
    others = {each.label.start: each.item for each in families(other)}
    sums: Counter[tuple[str | None, str]] = Counter()
    for family, label, _, time in families(own):
        if (there := other.at_time(middle(label))) or side == "analyst":
            sums[family, f"{side} count"] += 1
            sums[family, f"{side} time"] += time
            sums[family, f"{side} shared"] += bool(there and others.get(there.start) == family)
    return sums


def ratio(parts: np.ndarray, wholes: np.ndarray) -> str:
    # The tiny weight keeps the pieces in which only the model finds the family.
    [low], [high] = ratio_bounds(parts[:, None], wholes + 1e-9)
    return f"{parts.sum() / wholes.sum():.2f} ({low:.2f}-{high:.2f})"


def row(family: str, pieces: list[Counter[tuple[str | None, str]]]) -> list[str]:
    def column(name: str) -> np.ndarray:
        return np.array([each[family, name] for each in pieces], float)

    def share(side: str) -> np.ndarray:
        wholes = [sum(each[name.value, f"{side} count"] for name in Family) for each in pieces]
        return column(f"{side} count") / np.maximum(wholes, 1)

    theirs, ours = column("analyst count"), column("model count")
    return [
        family,
        f"{theirs.sum():,.0f}",
        f"{ours.sum():,.0f}",
        ratio(ours, theirs),
        ratio(column("model time"), column("analyst time")),
        f"{column('analyst shared').sum() / theirs.sum():.0%}",
        f"{column('model shared').sum() / ours.sum():.0%}",
        f"{spearmanr(share('analyst'), share('model')).statistic:.2f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--set", default="test")
    options = parser.parse_args()
    warnings.simplefilter("ignore", RnbertWarning)
    corpus, pieces = Corpus(options.corpus), []
    for entry, _, estimate in analyze_entries(corpus, corpus.select(options.set)):
        reference = corpus.analysis(entry)
        pieces.append(tally(reference, estimate, "analyst") + tally(estimate, reference, "model"))
    print(f"{len(pieces)} pieces of {options.set}\n")
    rows = [row(family.value, pieces) for family in Family]
    for cells in (HEADINGS, ["---"] * len(HEADINGS), *rows):
        print("|", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
