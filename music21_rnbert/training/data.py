"""Scores with their analyses, from an aligned corpus or from a folder of files."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from music21_rnbert.adapters.corpus import Corpus, ScoreCollection, is_corpus
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import ModelError, RnbertError, RnbertWarning, ScoreError
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.alignment import align
from music21_rnbert.numerics.shared_music import apart_from
from music21_rnbert.pipeline.convert import read_all
from music21_rnbert.pipeline.discovery import PieceFiles, find_pieces
from music21_rnbert.pipeline.scores import load_score

HELD_OUT_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Example:
    """An analysis on the time axis of its notes. `weight` is below 1 for one of several copies."""

    notes: Notes
    analysis: Analysis
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Dataset:
    """The examples to learn from, and those held out to measure the result, and bare scores.

    `further` examples come from other corpora, and have a share of the training to themselves.
    """

    train: Sequence[Example]
    valid: Sequence[Example]
    unlabelled: Sequence[Notes] = ()
    further: Sequence[Example] = ()

    def fingerprint(self) -> str:
        """Tells whether a run that is resumed still has the same data."""
        digest, spell = hashlib.sha256(), cache(repr)
        for split in filter(None, (self.train, self.valid, self.further)):
            digest.update(repr(len(split)).encode())
            for each in split:
                labels = [(float(x.start), float(x.end), spell(x.harmony)) for x in each.analysis]
                digest.update(repr(labels).encode())
                for column in (each.notes.onset, each.notes.duration, each.notes.pitch):
                    digest.update(column.tobytes())
        for notes in self.unlabelled:
            digest.update(notes.pitch.tobytes())
        return digest.hexdigest()


def load_dataset(source: Path, valid: Path | None = None) -> Dataset:
    """A corpus has its own splits, and its `test` is never read. Of a folder, a fifth is held out.

    `valid` names other pieces to hold out instead.
    """
    if valid is not None:
        train = _examples_of(source, "train")
        held_out = _examples_of(valid, "valid")
        taken = {_music(each) for each in held_out}
        data = Dataset([each for each in train if _music(each) not in taken], held_out)
        if train and not data.train:
            raise ModelError(
                f"every piece in {source} is also in {valid}, which leaves none to learn from; "
                "give `valid=` other pieces, or leave it out"
            )
    elif is_corpus(source):
        data = Dataset(_corpus_split(source, "train"), _corpus_split(source, "valid"))
    else:
        data = _hold_out(_folder(source))
    if not (data.train and data.valid):
        raise ModelError(
            f"{source}: too few pieces; expected at least one to learn from and another to hold out"
        )
    return data


def with_further(data: Dataset, others: Sequence[Path], sources: Iterable[Path]) -> Dataset:
    """Add what `others` have to learn from, less any music that `data` or `sources` hold out."""
    held_out, further = _held_out(data, sources), []
    for other in others:
        examples = _examples_of(other, "train")
        kept = apart_from({str(i): each.notes for i, each in enumerate(examples)}, held_out)
        if not kept:
            raise ModelError(f"{other}: found no piece to learn from that is not held out")
        if left_out := len(examples) - len(kept):
            message = f"{other}: left out {left_out} that share music with a held-out piece"
            warnings.warn(message, RnbertWarning, stacklevel=2)
        further += [examples[int(index)] for index in kept]
    return replace(data, further=further)


def with_unlabelled(data: Dataset, collection: ScoreCollection, sources: Iterable[Path]) -> Dataset:
    """Add a collection's scores, less any with music that `data` or a corpus holds out."""
    held_out = _held_out(data, sources)
    scores = apart_from({name: collection.notes(name) for name in collection.names}, held_out)
    if not scores:
        raise ModelError(f"{collection.folder}: every score shares music with a held-out piece")
    return replace(data, unlabelled=list(scores.values()))


def _held_out(data: Dataset, sources: Iterable[Path]) -> list[Notes]:
    corpora = [Corpus(each) for each in sources if is_corpus(each)]
    scores = [corpus.notes(score) for corpus in corpora for score in corpus.held_out]
    return scores + [example.notes for example in data.valid]


def _examples_of(source: Path, split: str) -> list[Example]:
    """One split of a corpus, or the whole of a folder."""
    return _corpus_split(source, split) if is_corpus(source) else _folder(source)


def _corpus_split(folder: Path, split: str) -> list[Example]:
    """Training takes every source's copy of an analysis, and shares one weight among them."""
    corpus = Corpus(folder)
    entries = [
        entry
        for entry in corpus.entries
        if entry.split == split and (entry.primary or split == "train")
    ]
    copies = Counter((entry.work, entry.annotator) for entry in entries)
    notes = cache(corpus.notes)
    return [
        Example(notes(entry.score), corpus.analysis(entry), 1 / copies[entry.work, entry.annotator])
        for entry in entries
    ]


def _folder(folder: Path) -> list[Example]:
    examples = []
    for piece in find_pieces(folder):
        try:
            examples += _examples(piece)
        except RnbertError as error:
            warnings.warn(f"left out {piece.name}: {error}", RnbertWarning, stacklevel=2)
    if not examples:
        raise ModelError(
            f"{folder}: found no score with a person's Roman numeral analysis; expected pairs of "
            "files such as sonata.mxl and sonata.rntxt"
        )
    return examples


def _examples(piece: PieceFiles) -> list[Example]:
    """A machine's analyses are passed over: they would only teach the model its own mistakes."""
    analyses = [each for path in piece.analyses for each in read_all(path)]
    analyses = [each for each in analyses if not each.annotator.automatic]
    if not analyses:
        if piece.analyses or piece.automatic:
            raise ModelError(
                "its analysis says that a machine made it; if you have corrected it, give your "
                "own name as the analyst"
            )
        return []
    analyses = [each for each in analyses if any(label.key and label.chord for label in each)]
    if not analyses:
        raise ModelError("its analysis has no Roman numerals")
    if piece.score is None:
        raise ScoreError("there is no score of that name")
    notes = load_score(piece.score)
    if not notes.metred:
        raise ScoreError(f"{piece.score} has no bars to place an analysis in")
    notes = replace(notes, title=piece.name)
    return [Example(notes, align(each, notes), 1 / len(analyses)) for each in analyses]


def _music(example: Example) -> bytes:
    """The same for the same notes, whatever their file is called."""
    notes = example.notes
    return hashlib.sha256(notes.pitch[np.lexsort((notes.pitch, notes.onset))].tobytes()).digest()


def _hold_out(examples: list[Example]) -> Dataset:
    """Whole pieces, chosen by their notes alone, so that runs with other seeds can be compared."""
    pieces = sorted({_music(each) for each in examples})
    taken = set(pieces[: max(round(HELD_OUT_SHARE * len(pieces)), 1)])
    return Dataset(
        [each for each in examples if _music(each) not in taken],
        [each for each in examples if _music(each) in taken],
    )
