"""Measure how many slips `rnbert check` finds, and how many untouched labels it flags.

    python evaluation/studies/study_proofreading.py CORPUS [--set valid] [--model NAME] [--seed 0]
    python evaluation/studies/study_proofreading.py CORPUS --fit [--model compact]

slips.py makes the slips. A dropped key change is one slip, found if at least half of the labels
under it are flagged; those labels do not count as untouched. A key finding flags every label of
its passage, and a label that the check moves or leaves out is flagged too. A slip is mended if the
suggestion is the reference's chord or key.

With --fit, the weights by which chords are judged are fitted to the model on `valid`, and printed.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from slip_weights import print_fit
from slips import KINDS, Slip, corrupt

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.proofreading import Finding, proofread
from music21_rnbert.proofreading.chords import chord_number
from music21_rnbert.proofreading.labels import THRESHOLD


def flagged_rows(
    analysis: Analysis, prediction: Prediction, threshold: float
) -> dict[int, list[Finding]]:
    """The findings about each flagged label. Raises `AlignmentError` as the check does."""
    numbered = [replace(label, line=row) for row, label in enumerate(analysis)]
    result = proofread(replace(analysis, labels=numbered), prediction, threshold)
    in_place = {each.line for each in result.analysis if each.start == analysis[each.line].start}
    flagged = defaultdict(list, {row: [] for row in range(len(analysis)) if row not in in_place})
    for finding in result:
        for label in finding.labels:
            flagged[label.line].append(finding)
    return flagged


def tally(reference: Analysis, slips: Sequence[Slip], flagged: dict[int, list[Finding]]) -> Counter:
    """Counts by kind and by `all`, `flagged` or `mended`; `untouched` is a kind too."""
    counts: Counter = Counter()
    for kind, rows in slips:
        hits = [row for row in rows if row in flagged]
        mended = [r for r in hits if any(mends(each, kind, reference[r]) for each in flagged[r])]
        for name in (kind, "all slips"):
            counts[name, "all"] += 1
            counts[name, "flagged"] += 2 * len(hits) >= len(rows)
            counts[name, "mended"] += 2 * len(mended) >= len(rows)
    untouched = set(range(len(reference))).difference(*(slip.rows for slip in slips))
    counts["untouched", "all"] += len(untouched)
    for row in untouched.intersection(flagged):
        counts["untouched", "flagged"] += 1
        counts["by kind", flagged[row][0].kind if flagged[row] else "bars"] += 1
        counts["by analysis", f"{reference.source} ({len(untouched)} untouched)"] += 1
    return counts


def mends(finding: Finding, kind: str, original: Label) -> bool:
    if (kind == "key") != (finding.kind == "key"):
        return False
    if kind == "key":
        return Key.parse(finding.suggestion.removesuffix(":")).index == original.key.index
    suggested = parse_figure(finding.suggestion, original.key).chord
    return chord_number(suggested) == chord_number(original.chord)


def study(
    references: Sequence[Analysis],
    predictions: Iterable[Prediction],
    seed: int,
    thresholds: Sequence[float],
) -> None:
    totals: dict[float, Counter] = {threshold: Counter() for threshold in thresholds}
    pieces = zip(references, corrupt(references, seed), predictions, strict=True)
    for reference, (corrupted, slips), prediction in pieces:
        for threshold, total in totals.items():
            try:
                total += tally(reference, slips, flagged_rows(corrupted, prediction, threshold))
            except AlignmentError:
                # The worst of both: no slip is found, and every untouched label is flagged.
                counts = tally(reference, slips, {})
                counts["untouched", "flagged"] = counts["untouched", "all"]
                total += counts + Counter({"refused": 1})
    print(f"{len(references)} analyses, {sum(map(len, references)):,} labels, seed {seed}")
    for threshold, total in totals.items():
        print(f"\nThreshold {threshold}; {total['refused']} refused as another piece\n")
        print("| Kind | Count | Flagged | Mended |\n|---|---|---|---|")
        for kind in (*KINDS, "all slips", "untouched"):
            number, flagged, mended = (total[kind, each] for each in ("all", "flagged", "mended"))
            last = "" if kind == "untouched" else f"{mended / number:.1%}"
            print(f"| {kind} | {number:,} | {flagged / number:.1%} | {last} |")
        for way in ("by kind", "by analysis"):
            parts = [f"{key[1]} {n}" for key, n in total.most_common() if key[0] == way]
            print(f"\nUntouched labels flagged, {way}: {', '.join(parts[:5])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("--set", default="valid")
    parser.add_argument("--model", default="compact")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--thresholds", type=float, nargs="+", default=[THRESHOLD])
    parser.add_argument("--fit", action="store_true", help="print new weights for the check")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take one analysis in N")
    options = parser.parse_args()
    if options.fit and (options.set != "valid" or options.thresholds != [THRESHOLD]):
        parser.error("--fit goes with neither --set nor --thresholds: it fits on valid only")
    if options.every < 1:
        parser.error("--every must be 1 or more")
    corpus, entries = options.corpus, options.corpus.select(options.set)[:: options.every]
    predictions = load_model(options.model).predict(corpus.notes(each.score) for each in entries)
    references = [corpus.analysis(entry) for entry in entries]
    if options.fit:
        print_fit(references, predictions, options.seed)
    else:
        study(references, predictions, options.seed, options.thresholds)


if __name__ == "__main__":
    main()
