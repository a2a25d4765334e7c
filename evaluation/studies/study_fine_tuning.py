"""How well fine-tuning picks up a habit: dominant sevenths labelled as triads, but for V42.

    python evaluation/studies/study_fine_tuning.py CORPUS [--pieces 5 17] [--set steps=200]

A program gives the habit to the short DCML analyses of `valid`. Two thirds are always held out.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from music21_rnbert import Analysis, Label
from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.adapters.corpus_writer import write_corpus
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.evaluation import NUMERAL_RULES, accuracy
from music21_rnbert.pipeline.measuring.benchmark import analyze_entries
from music21_rnbert.training import train

MOST_NOTES = 1800


def with_habit(analysis: Analysis) -> Analysis:
    def relabelled(label: Label) -> Label:
        chord = label.chord
        if not (chord and chord.quality is Quality.DOMINANT_SEVENTH and chord.inversion < 3):
            return label
        triad = Chord(chord.root, Quality.MAJOR, chord.inversion)
        return replace(label, harmony=replace(label.harmony, chord=triad))

    return replace(analysis, labels=list(map(relabelled, analysis)))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--model", default="compact")
    parser.add_argument("--pieces", type=int, nargs="+", default=[5, 17])
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    arguments = parser.parse_args()
    corpus, settings = Corpus(arguments.corpus), dict(x.split("=") for x in arguments.set)
    dcml = [entry for entry in corpus.select("valid") if entry.annotator == "dcml"]
    short = list({x.work: x for x in dcml if len(corpus.notes(x.score)) < MOST_NOTES}.values())
    lessons, held_out = short[::3], short[1::3] + short[2::3]

    cases = (
        (with_habit(corpus.analysis(entry)), with_habit(estimate), notes)
        for entry, notes, estimate in analyze_entries(corpus, held_out, model=arguments.model)
    )
    ceiling = accuracy(cases, rules=NUMERAL_RULES).loc["numeral", "score"]
    print(f"the habit applied to the model's labels, on {len(held_out)} pieces: {ceiling:.3f}")
    for count in arguments.pieces:
        spread = [lessons[index * len(lessons) // count] for index in range(count)]
        entries = [*(replace(entry, split="train") for entry in spread), *held_out]
        scores = {entry.score: corpus.notes(entry.score) for entry in entries}
        with TemporaryDirectory() as folder:
            data, model = Path(folder, "data"), Path(folder, "model")
            write_corpus(data, scores, [(x, with_habit(corpus.analysis(x))) for x in entries])
            report = train(data, model, start_from=arguments.model, settings=settings, quiet=True)
        print(f"fine-tuned on {count} pieces: {report.before:.3f} before, {report.after:.3f} after")


if __name__ == "__main__":
    main()
