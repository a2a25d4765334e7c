"""Time `compact` on a whole corpus, from notes that are already read to RomanText.

    python evaluation/benchmarks/benchmark_gpu.py CORPUS
    python evaluation/benchmarks/benchmark_gpu.py CORPUS --device cpu --every 20

It takes a folder's route: the workers describe and decode, and this process runs the network.
On a CPU the network's answers are worked out beforehand, which leaves the work outside it, and
that is timed with one worker too. The workers are started before the clock. Exits with 1 if a GPU
takes over 10 seconds, or if each worker on a CPU gives less than 0.9 of a lone one's throughput.
"""

import argparse
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import torch

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.batch.dispatch import dispatch
from music21_rnbert.batch.job import Job
from music21_rnbert.batch.pools import local_pool
from music21_rnbert.batch.tasks import Work
from music21_rnbert.core.cpus import cpu_count
from music21_rnbert.core.notes import Notes
from music21_rnbert.model.compact.features import Inputs, describe
from music21_rnbert.model.compact.heads import Outputs
from music21_rnbert.model.compact.model import CompactModel
from music21_rnbert.pipeline.analyze import Request
from music21_rnbert.pipeline.models import load_model
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.outputs import OutputFormat

MOST_SECONDS, LEAST_EFFICIENCY = 10, 0.9


class Answered(CompactModel):
    """A network that takes no time, for these pieces."""

    def __init__(self, model: CompactModel, pieces: Sequence[Notes]) -> None:
        super().__init__(model.network)
        self.prediction = model.prediction
        inputs = [describe(each).inputs for each in pieces]
        self.answers = dict(zip(map(self._key, inputs), model.run(inputs), strict=True))

    def run(self, pieces: Iterable[Inputs], *, style: str | None = None) -> Iterator[Outputs]:
        return (self.answers[self._key(each)] for each in pieces)

    @staticmethod
    def _key(piece: Inputs) -> bytes:
        return piece.voices.tobytes() + piece.context.tobytes()


def seconds(model: CompactModel, pieces: Sequence[Notes], jobs: int) -> float:
    options = Options(device=str(model.device))
    job = replace(Job.of(options, OutputFormat("romantext"), 600, True), shares_cpu=True)
    with local_pool(job, jobs) as pool:
        for chosen in (pieces[-4 * jobs :], pieces):
            works = ((None, Work("score", b"", [Request(each)])) for each in chosen)
            began, own = time.perf_counter(), time.process_time()
            done = [work.pieces[0] for _, work in dispatch(works, job, model, pool)]
            elapsed, own = time.perf_counter() - began, time.process_time() - own
    failed = sum(not isinstance(each, bytes) for each in done)
    print(f"{jobs} workers: {elapsed:.2f} s, {own:.2f} CPU-s in this process, {failed} failed")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--jobs", type=int, default=cpu_count())
    parser.add_argument("--every", type=int, default=1, help="take only every so many scores")
    arguments = parser.parse_args()
    corpus, jobs = arguments.corpus, arguments.jobs

    scores = list(dict.fromkeys(entry.score for entry in corpus.entries))[:: arguments.every]
    pieces = sorted(map(corpus.notes, scores), key=len, reverse=True)
    model = load_model("compact", arguments.device)
    device = model.device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device
    print(f"{name}: {len(pieces)} scores, {sum(map(len, pieces))} notes")
    if device.type != "cpu":
        sys.exit(int(seconds(model, pieces, jobs) > MOST_SECONDS))
    model = Answered(model, pieces)
    gain = seconds(model, pieces, 1) / seconds(model, pieces, jobs)
    print(f"{gain:.2f} times the throughput outside the network")
    sys.exit(int(gain < LEAST_EFFICIENCY * jobs))


if __name__ == "__main__":
    main()
