"""Score an RNBert model on a set of an aligned corpus, in the layout of the paper's table.

    python evaluation/studies/study_musicbert.py CORPUS MODEL [--set valid]

MODEL is `musicbert`, or a folder from `rnbert train`. Accuracy is pooled over labelled, sounding
time; the last column counts each slice once instead.
"""

import argparse
from collections.abc import Iterator, Sequence

import numpy as np

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.analysis import Analysis, Annotator
from music21_rnbert.core.notes import Ints, Notes
from music21_rnbert.evaluation import NUMERAL_RULES, accuracy
from music21_rnbert.model.musicbert.model import RNBert
from music21_rnbert.numerics.decoding import best_keys, decode
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.training.musicbert.targets import LabelledPiece

COLUMNS = {
    "Degree": "degree",
    "Quality": "quality",
    "Inversion": "inversion",
    "Key": "key",
    "RN": "numeral",
    "RN per slice": "numeral_per_slice",
}
MACHINE = Annotator(automatic=True)


def true_keys(prediction: Prediction, reference: Analysis) -> Ints:
    """The analyst's key at each slice, and the model's where the analyst gives none."""
    piece = LabelledPiece(prediction.slices, reference)
    keys = np.array([key.index for key, _ in piece.readings])
    return np.where(piece.reading >= 0, keys[piece.reading], best_keys(prediction))


def estimates(
    model: RNBert, pieces: Sequence[Notes], references: Sequence[Analysis]
) -> Iterator[tuple[str, Sequence[Analysis]]]:
    if "unconditioned" in model.networks:
        alone = model.using(*model.networks.keys() - {"key", "conditioned"})
        yield "Unconditioned", [decode(each, MACHINE) for each in alone.predict(pieces)]
    if "conditioned" in model.networks:
        pairs = [
            (decode(each, MACHINE), decode(each, MACHINE, true_keys(each, reference)))
            for each, reference in zip(model.predict(pieces), references, strict=True)
        ]
        yield from zip(("Conditioned", "Given the true key"), zip(*pairs, strict=True), strict=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("model")
    parser.add_argument("--set", default="valid")
    parser.add_argument("--device", default="auto")
    arguments = parser.parse_args()
    model = load_model(arguments.model, arguments.device)
    if not isinstance(model, RNBert):
        parser.error(f"{arguments.model} is not a MusicBERT model")

    entries = arguments.corpus.select(arguments.set)
    pieces = [arguments.corpus.notes(entry.score) for entry in entries]
    references = [arguments.corpus.analysis(entry) for entry in entries]
    print(f"{arguments.set}: {len(entries)} analyses\n")
    print(f"| Model | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for row, analyses in estimates(model, pieces, references):
        table = accuracy(zip(references, analyses, pieces, strict=True), rules=NUMERAL_RULES)
        cells = (f"{table.score[measure]:.3f}".lstrip("0") for measure in COLUMNS.values())
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
