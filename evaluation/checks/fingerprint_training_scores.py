"""Rebuild the table by which training scores are recognised, and check it on the other splits.

python evaluation/checks/fingerprint_training_scores.py CORPUS SONGS
"""

import argparse

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.model.training_scores import TABLE, was_trained_on, write_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", type=Corpus)
    corpora = parser.parse_args().corpora
    splits = {(corpus, each.score): each.split for corpus in corpora for each in corpus.entries}
    training = [score for score, split in splits.items() if split == "train"]
    write_table((corpus.notes(name) for corpus, name in training), TABLE, overwrite=True)
    print(f"wrote {TABLE.name}: {len(training)} scores, {TABLE.stat().st_size:,} bytes")
    held_out = [score for score, split in splits.items() if split != "train"]
    mistaken = [name for corpus, name in held_out if was_trained_on(corpus.notes(name))]
    print(f"{len(mistaken)} of {len(held_out)} other scores are taken for training scores")
    print(*mistaken, sep="\n")


if __name__ == "__main__":
    main()
