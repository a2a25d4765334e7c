"""Time base-size RNBert as we run it, against the same networks in fp32, one window at a time.

    python evaluation/benchmarks/benchmark_gpu_musicbert.py CORPUS

Weights do not affect speed, so they are random. Both sides go from notes, already read, to the
probabilities of keys and numerals. Exits with 1 if ours is less than three times as fast.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from unittest import mock

import torch

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.core.notes import Notes
from music21_rnbert.model.inference import choose_device
from music21_rnbert.model.musicbert.model import RNBert, Windowing
from music21_rnbert.model.musicbert.network import Network, Size
from music21_rnbert.numerics.octuple import salami_slice
from music21_rnbert.training.musicbert.finetuning import Settings
from music21_rnbert.training.musicbert.targets import LabelledPiece, choose_labels

LEAST_SPEED_UP = 3


def seconds(model: RNBert, pieces: Sequence[Notes]) -> float:
    """Results come back to the CPU, so no work is left waiting on the device."""
    began = time.perf_counter()
    for prediction in model.predict(pieces):
        prediction.numerals(prediction.keys.argmax(1))
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--pieces", type=int, help="how many of the valid split (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    arguments = parser.parse_args()
    corpus, device = arguments.corpus, choose_device(arguments.device)

    entries = corpus.select("valid")[: arguments.pieces]
    pieces = [corpus.notes(entry.score) for entry in entries]
    labelled = [
        LabelledPiece(salami_slice(notes, join_tremolos=True), corpus.analysis(entry))
        for notes, entry in zip(pieces, entries, strict=True)
    ]
    labels, allowed = choose_labels(labelled, least_pieces=1)
    networks = {
        role: Network(Size(), Settings(models=(role,)).classes(labels), masked_head=False)
        for role in ("key", "conditioned", "onset")
    }
    for network in networks.values():
        network.to(device).eval()
    model = RNBert("base", networks, labels, Windowing(), device, allowed)

    ours = min(seconds(model, pieces) for _ in range(arguments.runs))
    with mock.patch("torch.autocast", return_value=nullcontext()):
        singly = replace(model, batch_rows=1)
        plain = min(seconds(singly, pieces) for _ in range(arguments.runs))
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"{name}: {len(pieces)} pieces, {sum(map(len, pieces))} notes")
    print(f"fp32, one window at a time: {plain:.2f} s; ours: {ours:.2f} s")
    print(f"{plain / ours:.1f} times as fast")
    sys.exit(int(plain < LEAST_SPEED_UP * ours))


if __name__ == "__main__":
    main()
