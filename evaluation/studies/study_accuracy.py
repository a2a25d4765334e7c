"""A model's accuracy by set and by repertoire, with intervals, and the kinds of its errors.

    python evaluation/studies/study_accuracy.py CORPUS test augnet-v1 rnbert
    python evaluation/studies/study_accuracy.py CORPUS valid --errors errors.csv

The repertoires and the errors are those of the first set. Intervals come from drawing works again.
`either` is the numeral, by time, when a pivot is read in whichever of its keys the analyst is in.
"""

import argparse
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from music21_rnbert import Analysis
from music21_rnbert.adapters.corpus import Corpus, Entry
from music21_rnbert.core.files import write_text
from music21_rnbert.evaluation import Piece, compare
from music21_rnbert.evaluation.averaging import interval
from music21_rnbert.evaluation.disagreement_tables import list_disagreements
from music21_rnbert.evaluation.rules import RULE_NAMED
from music21_rnbert.numerics.suitability import out_of_depth
from music21_rnbert.pipeline.measuring.benchmark import analyze_entries

MEASURES = ["key", "degree", "quality", "inversion", "numeral", "numeral_per_slice", "either"]
# The first pattern to match the name of an analysis's collection decides.
REPERTOIRES = {
    "Textbook examples": "textbooks",
    "Bach chorales": "chorales|wir-bach",
    "Before 1650": "monteverdi|frescobaldi|geistliche|peri_|sweelinck",
    "Baroque, instrumental": "^bach_|wtc|keyboard-other|corelli|couperin|handel|scarlatti|pergo",
    "String quartets": "(?i)abc|haydn|quartets",
    "Classical keyboard": "bps|tavern|sonatas|cpe_bach|variations",
    "Art songs": "openscore|lieder|winterreise",
    "Romantic and later, instrumental": "",
}


def repertoire(entry: Entry) -> str:
    return next(name for name, pattern in REPERTOIRES.items() if re.search(pattern, entry.corpus))


def chord_changes(analysis: Analysis) -> int:
    numerals = [RULE_NAMED["numeral"].feature(label.harmony) for label in analysis]
    return sum(before != after for before, after in pairwise(numerals))


def in_analysts_keys(estimate: Analysis, reference: Analysis) -> Analysis:
    """Each pivot goes back to the old key if the analyst is still there at its middle."""
    labels = []
    for label in estimate:
        theirs = label.pivot and reference.at_time((label.start + label.end) / 2)
        stays = theirs and theirs.key == label.pivot.key
        labels.append(replace(label, harmony=label.pivot, pivot=None) if stays else label)
    return replace(estimate, labels=labels)


def table(scores: pd.DataFrame, groups: dict[str, list[Entry]]) -> str:
    lines = [["", "Analyses", *MEASURES, "numeral, 95% interval"], ["---"] * (len(MEASURES) + 3)]
    for name, entries in groups.items():
        rows = scores[scores.analysis.isin([entry.analysis for entry in entries])]
        works = rows.groupby(["measure", "piece"])[["matched", "counted"]].sum().reset_index()
        total = works.groupby("measure")[["matched", "counted"]].sum()
        bounds = interval(works.assign(score=works.matched / works.counted), pooled=True)
        means = (total.matched / total.counted)[MEASURES].map("{:.3f}".format)
        lines.append(
            [name, str(len(entries)), *means, "{:.3f} to {:.3f}".format(*bounds.loc["numeral"])]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("sets", nargs="+")
    parser.add_argument("--model", default="compact")
    parser.add_argument("--errors", type=Path, help="write every disagreement to this CSV file")
    arguments = parser.parse_args()
    corpus = Corpus(arguments.corpus)
    sets = {name: corpus.select(name) for name in arguments.sets}
    first = sets[arguments.sets[0]]

    tables, pieces, changes, cautions = [], [], [], {}
    entries = [entry for each in sets.values() for entry in each]
    for entry, notes, estimate in analyze_entries(corpus, entries, model=arguments.model):
        reference = corpus.analysis(entry)
        scores = compare(reference, estimate, notes)
        lenient = in_analysts_keys(estimate, reference)
        either = compare(reference, lenient, notes, rules=[RULE_NAMED["numeral"]])
        scores.loc["either"] = either.loc["numeral"]
        scores = scores.reset_index()
        tables.append(scores.assign(analysis=entry.analysis, piece=entry.work))
        if entry in first:
            pieces.append((Piece(entry.analysis, (reference, estimate)), [(0, 1)]))
            changes.append((chord_changes(estimate), chord_changes(reference)))
            cautions[entry.score] = out_of_depth(estimate, notes)

    scores = pd.concat(tables)
    print(table(scores, sets))
    groups = {name: [entry for entry in first if repertoire(entry) == name] for name in REPERTOIRES}
    print(table(scores, {name: entries for name, entries in groups.items() if entries}))
    found, true = map(sum, zip(*changes, strict=True))
    print(f"chord changes per true change: {found / true:.2f}\n")
    warned = [score for score, caution in cautions.items() if caution]
    print(f"out of its depth in {len(warned)} of {len(cautions)} scores", *warned, "", sep="\n")
    errors = list_disagreements(pieces)
    print(
        (errors.groupby("kind").length.sum() / errors.length.sum())
        .sort_values(ascending=False)
        .round(2)
        .to_string()
    )
    if arguments.errors:
        write_text(arguments.errors, errors.to_csv(index=False), overwrite=False)


if __name__ == "__main__":
    main()
