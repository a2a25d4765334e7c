"""Time the writing of a labelled copy, record included, beside music21's parse of the same file.

    python evaluation/benchmarks/benchmark_labelling.py SCORE...

Each score is MusicXML. Exits with 1 if the slowest to parse misses the goal.
"""

import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmark_speed import parse
from timing import seconds

from music21_rnbert import Analysis, analyze
from music21_rnbert.core.files import write_bytes
from music21_rnbert.labelled_scores.copies import labelled_copy
from music21_rnbert.pipeline.scores import ScorePiece, open_piece

MOST_OF_A_PARSE = 0.2


def write_labelled(analysis: Analysis, output: Path, piece: ScorePiece) -> None:
    write_bytes(output, labelled_copy([(piece, [analysis])], output.suffix), overwrite=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scores", nargs="+", type=Path)
    print("| Score | Labels | Parse, s | Writing, s | Ratio |\n|---|---|---|---|---|")
    times = []
    with TemporaryDirectory() as scratch:
        for score in parser.parse_args().scores:
            analysis, output = analyze(score), Path(scratch) / score.name
            parsing = seconds(partial(parse, score))
            writing = seconds(partial(write_labelled, analysis, output), partial(open_piece, score))
            times.append((parsing, writing / parsing))
            figures = " | ".join(f"{each:.3g}" for each in (parsing, writing, writing / parsing))
            print(f"| {score} | {len(analysis)} | {figures} |")
    return int(max(times)[1] > MOST_OF_A_PARSE)


if __name__ == "__main__":
    sys.exit(main())
