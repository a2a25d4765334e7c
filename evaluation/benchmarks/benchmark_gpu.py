"""Time `compact` on a whole corpus, from notes that are already read to finished analyses.

    python evaluation/benchmarks/benchmark_gpu.py CORPUS

Decoding takes one CPU core whatever the device, so the model's own share of the time is given too.
Exits with 1 if the whole takes 15 seconds or more.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.analysis import Annotator
from music21_rnbert.core.notes import Notes
from music21_rnbert.model.base import Model
from music21_rnbert.model.inference import choose_device
from music21_rnbert.numerics.decoding import decode
from music21_rnbert.pipeline.models import load_model

MOST_SECONDS = 15


def seconds(model: Model, pieces: Sequence[Notes]) -> tuple[float, float]:
    """In all, and in the model. Results come back to the CPU, so none is left on the device."""
    in_model = []

    def timed(function: Callable[..., Any], *arguments: Any) -> Any:
        began = time.perf_counter()
        result = function(*arguments)
        in_model.append(time.perf_counter() - began)
        return result

    began, predictions = time.perf_counter(), model.predict(pieces)
    for _ in pieces:
        prediction = timed(next, predictions)
        numerals = partial(timed, prediction.numerals)
        shortlist = prediction.shortlist and partial(timed, prediction.shortlist)
        decode(replace(prediction, numerals=numerals, shortlist=shortlist), Annotator())
    return time.perf_counter() - began, sum(in_model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--every", type=int, default=1, help="take only every so many scores")
    arguments = parser.parse_args()
    corpus, device = arguments.corpus, choose_device(arguments.device)

    scores = list(dict.fromkeys(entry.score for entry in corpus.entries))[:: arguments.every]
    pieces = [corpus.notes(score) for score in scores]
    model = load_model("compact", arguments.device)
    seconds(model, pieces[:1])  # the first call loads the device's kernels
    total, in_model = seconds(model, pieces)

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"{name}: {len(pieces)} scores, {sum(map(len, pieces))} notes")
    print(f"{total:.1f} s: {in_model:.1f} s in the model, {total - in_model:.1f} s decoding")
    sys.exit(int(total >= MOST_SECONDS))


if __name__ == "__main__":
    main()
