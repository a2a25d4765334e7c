"""How a model's accuracy holds up in other textures: synthetic ones, and the set's real ones.

    python evaluation/studies/study_textures.py CORPUS --set valid --model compact --every 4

A synthetic row has the pieces that its texture suits, and is scored over the original's time.
`Change` is its numeral accuracy less that of the same pieces as written. `--every` thins out the
pieces of those rows only. The synthetic textures are those of training, so they flatter a model
that was trained on them; the real ones do not.
"""

import argparse
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from music21_rnbert.adapters.corpus import Corpus, Entry
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Notes, to_quarters
from music21_rnbert.core.timeline import Span
from music21_rnbert.evaluation import NUMERAL_RULES, compare
from music21_rnbert.evaluation.comparison import pool
from music21_rnbert.pipeline.analyze import analyze_notes
from music21_rnbert.training.textures import TEXTURES, Rewritten, retexture
from music21_rnbert.training.textures.harmonies import label_times
from music21_rnbert.training.textures.piece import Rewritable

ORIGINAL = "as written"
# Patterns for the name of an analysis's collection.
REAL = {
    "real: one instrument alone": "bach_solo",
    "real: orchestral music, in reduction": "orchestral|^mahler|^wagner",
}


def carried_back(estimate: Analysis, variant: Rewritten, original: Notes) -> Analysis:
    """An analysis of a variant, in the original's time."""
    if variant.anchors is None:
        return estimate
    starts = variant.source_ticks(label_times(estimate, variant.notes)[0])
    bounds = [*map(to_quarters, starts), to_quarters(original.release.max())]
    labels = [
        Label(Span(start, end), label.harmony)
        for label, start, end in zip(estimate, bounds, bounds[1:], strict=False)
        if start < end
    ]
    return Analysis(labels, original.timeline)


def variants(notes: Notes, reference: Analysis, seed: int) -> Iterator[tuple[str, Rewritten]]:
    """Each depends only on the seed, the piece and the kind."""
    piece = Rewritable(notes, reference, np.random.default_rng(seed))
    for kind, texture in TEXTURES.items():
        if texture.suits(piece):
            random = np.random.default_rng([seed, zlib.crc32(f"{notes.title} {kind}".encode())])
            yield kind, retexture(notes, reference, random, kind)


def scored(
    corpus: Corpus, entry: Entry, model: str, seed: int, *, synthetic: bool
) -> dict[str, pd.DataFrame]:
    notes, reference = corpus.notes(entry.score), corpus.analysis(entry)
    forms = {ORIGINAL: Rewritten(notes)} | dict(
        variants(notes, reference, seed) if synthetic else ()
    )
    estimates = analyze_notes((each.notes for each in forms.values()), model=model)
    return {
        name: compare(reference, carried_back(estimate, form, notes), notes, rules=NUMERAL_RULES)
        for (name, form), estimate in zip(forms.items(), estimates, strict=True)
    }


def table(rows: dict[str, list[tuple[pd.DataFrame, pd.DataFrame]]]) -> str:
    """Each row has its pieces' scores in that texture, and as written."""
    lines = ["| Texture | Analyses | Key | Numeral | Change |", "|---|---|---|---|---|"]
    for name in (name for name in (ORIGINAL, *TEXTURES, *REAL) if name in rows):
        here, written = (pool(tables).score for tables in zip(*rows[name], strict=True))
        change = f"{here['numeral'] - written['numeral']:+.3f}" if name in TEXTURES else ""
        figures = f"{here['key']:.3f} | {here['numeral']:.3f} | {change}"
        lines.append(f"| {name} | {len(rows[name])} | {figures} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("corpus")
    parser.add_argument("--set", default="valid")
    parser.add_argument("--model", default="compact")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth analysis")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if arguments.every < 1:
        parser.error(f"--every is {arguments.every}; expected 1 or more")
    corpus = Corpus(arguments.corpus)

    rows = defaultdict(list)
    for number, entry in enumerate(corpus.select(arguments.set)):
        synthetic = number % arguments.every == 0
        real = [name for name, pattern in REAL.items() if re.search(pattern, entry.corpus)]
        if synthetic or real:
            scores = scored(corpus, entry, arguments.model, arguments.seed, synthetic=synthetic)
            named = (scores if synthetic else {}) | dict.fromkeys(real, scores[ORIGINAL])
            for name, score in named.items():
                rows[name].append((score, scores[ORIGINAL]))
    print(table(rows))


if __name__ == "__main__":
    main()
