"""Fit the trees that find cadences, pedals and changes, or measure them (see docs/guide/detail.md).

    python evaluation/studies/fit_voice_leading.py CORPUS DILEMMADATA CHORALES --fit
    python evaluation/studies/fit_voice_leading.py CORPUS DILEMMADATA CHORALES --set test

DILEMMADATA is a copy of johentsch/dilemmadata, for the pedals, and CHORALES one of
craigsapp/bach-370-chorales, for the fermatas. Fitting uses `train` alone, needs LightGBM, and
replaces the shipped voice_leading.safetensors. Fit again whenever a clue or the network changes.
"""

import argparse
import gc
import pickle
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import save_file
from voice_leading_truth import with_changes, with_fermata_cadences, with_pedals

from music21_rnbert.adapters.corpus import Corpus, Entry
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.files import atomic_path
from music21_rnbert.core.label import Author, Mark
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.core.pitch import pitch_class, pitch_class_bits
from music21_rnbert.evaluation.rules import RULES
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.pipeline.models import DEFAULT_MODEL, load_model
from music21_rnbert.voice_leading import add_detail
from music21_rnbert.voice_leading.cadence_clues import cadence_clues, hints_of
from music21_rnbert.voice_leading.cadences import THRESHOLDS
from music21_rnbert.voice_leading.change_clues import change_clues
from music21_rnbert.voice_leading.pedal_clues import pedal_clues
from music21_rnbert.voice_leading.surface import Surface
from music21_rnbert.voice_leading.trees import WEIGHTS, Trees, as_table

CLASSES = {name: number for number, name in enumerate(THRESHOLDS, 1)}
# The rounds of boosting, and the depth of the trees.
SIZES = {
    "cadences": (80, 5),
    "cadences without hints": (80, 5),
    "pedals": (80, 6),
    "changes": (150, 6),
}
_NUMERAL = next(rule.feature for rule in RULES if rule.name == "numeral")


class Case(NamedTuple):
    """An analyst's analysis and the model's. `source` is `dcml`, `chorales` or empty."""

    source: str
    has_pedals: bool
    truth: Analysis
    decoded: Analysis
    prediction: Prediction


def cases(options: argparse.Namespace, subset: str, *, every: bool) -> Iterator[Case]:
    corpus = Corpus(options.corpus)
    for entry in corpus.select(subset):
        source, pedals, truth = "", None, corpus.analysis(entry)
        if entry.score.startswith("dlc/"):
            truth = with_changes(truth)
            source, pedals = "dcml", with_pedals(truth, entry, options.dilemmadata)
        elif entry.corpus == "wir-chorales":
            marked = with_fermata_cadences(truth, entry, options.chorales)
            source, truth = ("chorales", marked) if marked else ("", truth)
        if source or every:
            yield Case(source, bool(pedals), pedals or truth, *decoded(corpus, entry, options))


def decoded(corpus: Corpus, entry: Entry, options: Any) -> tuple[Analysis, Prediction]:
    path = options.cache and options.cache / f"{entry.score.replace('/', '+')}.pickle"
    if path and path.exists():
        analysis, prediction = pickle.loads(path.read_bytes())
    else:
        [prediction] = load_model(options.model, "cpu").predict([corpus.notes(entry.score)])
        analysis = decode(prediction, Annotator(automatic=True))
        prediction = replace(prediction, numerals=None, shortlist=None, vocabulary=())
        if path:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(pickle.dumps((analysis, prediction)))
    labels = [replace(label, author=Author.MODEL, cadence="") for label in analysis]
    marks = tuple(mark._replace(cadence="") for mark in analysis.marks if mark.phrase)
    return replace(analysis, labels=labels, marks=marks), prediction


def cadences_of(analysis: Analysis) -> dict[Any, str]:
    marks = (*map(Mark.of, analysis), *analysis.marks)
    return {mark.time: mark.cadence for mark in marks if mark.cadence}


def pedals_of(surface: Surface) -> Ints:
    """The pitch class under each slice, or -1."""
    pedals = [-1 if each.pedal is None else pitch_class(each.pedal) for each in surface.labels]
    return np.array(pedals)[surface.label]


def added_tones(surface: Surface, *, replacing: bool = False) -> Ints:
    """Twelve bits a slice; `replacing` puts any tone that stands in for a member twelve higher."""
    bits = []
    for chord in (each.chord for each in surface.labels):
        bits.append(0)
        for tone in chord.added if chord else ():
            steps = ((tone.number - each) % 7 for each in chord.omitted)
            stands_in = replacing and tone.number < 8 and any(each in (1, 6) for each in steps)
            bits[-1] |= pitch_class_bits([chord.root + tone.fifths]) << 12 * stands_in
    return np.array(bits)[surface.label]


def same_numeral(one: Surface, other: Surface) -> Bools:
    numbers: dict[Any, int] = {}
    ours, theirs = (
        np.array([numbers.setdefault(_NUMERAL(e.harmony), len(numbers)) for e in each.labels])
        for each in (one, other)
    )
    return ours[one.label] == theirs[other.label]


# Fitting


def examples(case: Case, random: np.random.Generator) -> Iterator[tuple[str, Floats, Any, Any]]:
    """For each set of trees: clues, targets and weights."""
    slices = case.prediction.slices
    if random.random() < 0.1:  # as if played without beats
        slices = replace(slices, notes=replace(slices.notes, metred=False))
    ours, theirs = Surface(case.decoded, slices), Surface(case.truth, slices)
    if true := cadences_of(case.truth):
        for name, hints in (
            ("cadences", hints_of(case.prediction)),
            ("cadences without hints", None),
        ):
            at, clues = cadence_clues(ours, hints)
            targets = [CLASSES.get(true.get(ours.time_of(each), ""), 0) for each in at]
            yield name, as_table(clues), targets, np.ones(len(at))
    if case.has_pedals:
        label, tone, clues = pedal_clues(ours)
        under = ours.share(pedals_of(theirs)[:, None] == np.arange(12))[label, tone]
        targets = (under / ours.share(np.ones(len(slices)))[label]).clip(0, 1)
        yield "pedals", as_table(clues), targets, np.minimum(ours.span[label], 4)
    if case.source == "dcml":
        at, tone, clues = change_clues(ours)
        targets = added_tones(theirs)[at] >> tone & 1
        # Most cases are tones that do not even sound, and a sample of those will do.
        share = np.where(targets | ours.sounding[at, tone], 1, 0.15)
        kept = same_numeral(ours, theirs)[at] & (random.random(len(at)) < share)
        kept &= theirs.chords.cadential[theirs.label[at]] == 0
        weights = np.minimum(ours.length[at] / share, 4)
        yield "changes", as_table(clues)[kept], targets[kept], weights[kept]


def fit(options: argparse.Namespace) -> None:
    random, found, arrays = np.random.default_rng(0), defaultdict(list), {}
    for case in cases(options, "train", every=False):
        for name, *columns in examples(case, random):
            found[name].append(columns)
    for name, rows in found.items():
        trees = boost(name, *map(np.concatenate, zip(*rows, strict=True)))
        arrays |= {f"{name}.{field}": array for field, array in trees._asdict().items()}
    with atomic_path(WEIGHTS, overwrite=True) as draft:
        save_file(arrays, draft)


def boost(name: str, table: Floats, targets: Floats, weights: Floats) -> Trees:
    import lightgbm

    (rounds, depth), classes = SIZES[name], 1 + len(CLASSES) if "cadences" in name else 1
    settings = {
        "objective": "multiclass" if classes > 1 else "cross_entropy",
        "num_class": classes,
        "max_depth": depth,
        "num_leaves": 2**depth,
        "learning_rate": 0.12,
        "max_delta_step": 2,
        "min_data_in_leaf": 40,
        "lambda_l2": 10,
        "feature_fraction": 0.4,
        "max_bin": 63,
        "num_threads": 1,
        "verbose": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(table, targets, weight=weights), rounds)
    column = np.zeros((classes, rounds, 2**depth), dtype=np.uint8)
    threshold, leaves = np.zeros(column.shape, np.float32), np.zeros(column.shape, np.float16)

    def fill(tree: tuple[int, int], node: dict[str, Any], number: int) -> None:
        """An early leaf is copied to all the leaves under its place."""
        if number >= 2**depth:
            leaves[*tree, number - 2**depth] = node["leaf_value"]
            return
        column[*tree, number] = node.get("split_feature", 0)
        threshold[*tree, number] = node.get("threshold", 0)
        fill(tree, node.get("left_child", node), 2 * number)
        fill(tree, node.get("right_child", node), 2 * number + 1)

    for number, tree in enumerate(booster.dump_model()["tree_info"]):
        fill((number % classes, number // classes), tree["tree_structure"], 1)
    return Trees(column.reshape(-1, 2**depth), threshold.reshape(-1, 2**depth), leaves)


# Measuring


def tallies(case: Case) -> Iterator[tuple[str, float, float, float]]:
    """For each measure: how much is found rightly, how much is found, and how much is true."""
    slices = case.prediction.slices
    normal = add_detail(case.decoded, slices.notes, case.prediction)
    ours, theirs = Surface(normal, slices), Surface(case.truth, slices)
    time = ours.length
    if true := cadences_of(case.truth):
        unhinted = add_detail(case.decoded, slices.notes)
        for how, found in ("", cadences_of(normal)), (", without hints", cadences_of(unhinted)):
            for name in CLASSES:
                one, other = ({t for t in each if each[t] == name} for each in (found, true))
                yield f"{case.source}{how}: {name}", len(one & other), len(one), len(other)
    if case.has_pedals:
        one, other = pedals_of(ours), pedals_of(theirs)
        yield "pedals", time @ ((one == other) & (one >= 0)), time @ (one >= 0), time @ (other >= 0)
    if case.source == "dcml":
        full = Surface(add_detail(case.decoded, slices.notes, case.prediction, "full"), slices)
        counted = same_numeral(full, theirs) & (theirs.chords.cadential[theirs.label] == 0)
        at_labels = np.bincount(theirs.first, minlength=len(time))
        for name, replacing, weight in (
            ("changes: tones, by time", False, time),
            ("changes: tones and whether they replace, by time", True, time),
            ("changes: tones and whether they replace, by label", True, at_labels),
        ):
            one, other = (added_tones(each, replacing=replacing) for each in (full, theirs))
            yield name, *(weight * counted @ np.bitwise_count(e) for e in (one & other, one, other))


def measure(options: argparse.Namespace) -> None:
    from music21_rnbert.evaluation.comparison import compare

    totals, right, pivots = defaultdict(lambda: np.zeros(3)), Counter(), Counter()
    for case in cases(options, options.set, every=True):
        for name, *amounts in tallies(case):
            totals[name] += amounts
        notes = case.prediction.slices.notes
        normal = add_detail(case.decoded, notes, case.prediction)
        pivots.update(label.pivot is not None for label in normal.key_changes[1:])
        pairs = list(zip(case.decoded, normal, strict=True))
        for name, labels in {
            "as decoded": case.decoded.labels,
            "with pivots": [old if old.key == new.key else new for old, new in pairs],
            "with pedals": [new if old.key == new.key else old for old, new in pairs],
            "with both": normal.labels,
        }.items():
            row = compare(case.truth, replace(normal, labels=labels), notes).loc["numeral"]
            right.update({(name, "matched"): row.matched, (name, "counted"): row.counted})
    for name, (hits, found, true) in sorted(totals.items()):
        print(
            f"{name}: F1 {2 * hits / max(found + true, 1):.3f} "
            f"(precision {hits / max(found, 1):.2f}, "
            f"recall {hits / max(true, 1):.2f} of {true:.0f})"
        )
    print(f"modulations with a pivot: {pivots[True]} of {pivots.total()}")
    for name in dict.fromkeys(name for name, _ in right):
        print(f"numerals {name}: {right[name, 'matched'] / right[name, 'counted']:.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("corpus", "dilemmadata", "chorales"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--set", default="valid")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, help="a folder to keep one model's analyses in")
    options = parser.parse_args()
    gc.set_threshold(100_000)
    if options.fit:
        fit(options)
    measure(options)


if __name__ == "__main__":
    main()
