"""In how many generated exercises a model has every key right.

    python evaluation/studies/study_exercises.py CORPUS valid compact mine

They are made from a set's analyses as in training (see docs/guide/training.md), so they flatter a
model that was trained on such exercises.
"""

import argparse

import numpy as np

from music21_rnbert import Annotator, load_model
from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.training.exercises import make_exercises


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("set")
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    corpus, random = Corpus(arguments.corpus), np.random.default_rng(0)
    analyses = map(corpus.analysis, corpus.select(arguments.set))
    exercises = [each for analysis in analyses for each in make_exercises(analysis, random)]
    modulates = np.array([len(each.analysis.key_changes) > 1 for each in exercises])
    print(f"| Model | In one key ({sum(~modulates)}) | In two ({sum(modulates)}) |\n|---|---|---|")
    for model in arguments.models:
        predictions = load_model(model).predict(each.notes for each in exercises)
        right = np.array(
            [
                [x.key for x in decode(prediction, Annotator())] == [x.key for x in each.analysis]
                for each, prediction in zip(exercises, predictions, strict=True)
            ]
        )
        print(f"| {model} | {right[~modulates].mean():.3f} | {right[modulates].mean():.3f} |")


if __name__ == "__main__":
    main()
