"""Build an aligned corpus from published scores and analyses, or extend one."""

import warnings
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from music21_rnbert.adapters.corpus import Corpus, Entry
from music21_rnbert.adapters.corpus_writer import CORPUS, check_folder_writable, write_corpus
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, FormatError, RnbertError, RnbertWarning
from music21_rnbert.core.notes import Notes
from music21_rnbert.corpus_building.sources import SourcePiece
from music21_rnbert.numerics.alignment import align, fit
from music21_rnbert.numerics.fingerprint import Hashes, fingerprint, resemblance
from music21_rnbert.numerics.shared_music import KnownMusic
from music21_rnbert.pipeline.convert import read_all

# Lower than would prove two scores to be one work: a false match costs less than a missed one.
_MAYBE_SAME_WORK = 0.25
_TEST_PERCENT, _VALID_PERCENT = 9, 6


@dataclass(frozen=True, slots=True)
class SourceResult:
    """The analyses that were added, and the reason for each one that was not."""

    added: list[Entry]
    left_out: list[str]

    def __str__(self) -> str:
        splits = Counter(entry.split for entry in self.added)
        counts = ", ".join(f"{splits[split]} {split}" for split in ("train", "valid", "test"))
        return f"analyses added: {len(self.added)} ({counts}); left out: {len(self.left_out)}"


class _Work(NamedTuple):
    name: str
    split: str


def build_corpus(
    pieces: Iterable[SourcePiece],
    folder: str | Path,
    *,
    extend: str | Path | None = None,
    train_only: bool = False,
    overwrite: bool = False,
) -> SourceResult:
    """Write `pieces` to `folder`, after the whole of the corpus `extend` if one is named.

    An analysis that is automatic, cannot be read or does not align is left out with a warning.
    With `train_only` so is one of held-out music, and every new work goes to `train`.
    """
    check_folder_writable(Path(folder), CORPUS, overwrite=overwrite)
    base = None if extend is None else Corpus(extend)
    builder = _Builder(base, train_only)
    for piece in pieces:
        builder.add(piece)
    if not builder.analyses:
        found = (
            f"all {len(builder.left_out)} were left out" if builder.left_out else "none was found"
        )
        raise FormatError(f"there is no analysis to write to {folder}: {found}")
    write_corpus(Path(folder), builder.scores, builder.analyses, base=base, overwrite=overwrite)
    return SourceResult([entry for entry, _ in builder.analyses], builder.left_out)


class HeldOutMusic:
    """The scores of a corpus that lie outside `train`."""

    def __init__(self, corpus: Corpus) -> None:
        self._names = corpus.held_out
        self._music = KnownMusic(map(corpus.notes, self._names))

    def refuse(self, notes: Notes) -> None:
        """Raise `AnalysisError` if one of them has a passage of `notes`."""
        if places := self._music.shared_with(notes):
            raise AnalysisError(f"it shares music with {self._names[places[0]]}, which is held out")


def leave_out(path: Path, error: RnbertError) -> str:
    """Warn that a file is passed over, and give the reason."""
    reason = str(error) if str(error).startswith(str(path)) else f"{path}: {error}"
    warnings.warn(f"left out {reason}", RnbertWarning, stacklevel=4)
    return reason


class _Builder:
    def __init__(self, base: Corpus | None, train_only: bool) -> None:
        self.scores: dict[str, Notes] = {}
        self.analyses: list[tuple[Entry, Analysis]] = []
        self.left_out: list[str] = []
        entries = base.entries if base else []
        self._base = base
        self._train_only = train_only
        self._held_out = HeldOutMusic(base) if base and train_only else None
        self._earlier = {entry.analysis for entry in entries}
        self._readings = {(entry.work, entry.annotator) for entry in entries}
        self._works = {entry.score: _Work(entry.work, entry.split) for entry in entries}
        self._fingerprints: list[Hashes] = [
            fingerprint(base.notes(score)) for score in self._works if base
        ]

    def add(self, piece: SourcePiece) -> None:
        if not piece.analyses:
            return
        try:
            notes = self._notes(piece)
            work = self._works.get(piece.name) or self._work(piece.name, notes)
            if self._held_out:
                if work.split != "train":
                    raise AnalysisError(f"it shares music with {work.name}, which is held out")
                self._held_out.refuse(notes)
        except RnbertError as error:
            self.left_out += [leave_out(path, error) for path in piece.analyses]
            return
        taken: Counter[str] = Counter()
        for path in piece.analyses:
            try:
                analysis = _aligned(path, notes)
                annotator = piece.name_annotator(analysis)
                taken[annotator] += 1
                self._enter(piece, notes, work, analysis, annotator, taken[annotator])
            except RnbertError as error:
                self.left_out.append(leave_out(path, error))

    def _notes(self, piece: SourcePiece) -> Notes:
        if piece.name in self.scores:
            raise AnalysisError(f"another piece is also called {piece.name}")
        if self._base and piece.name in self._works:
            return self._base.notes(piece.name)
        if piece.read_score is None:
            raise AnalysisError("there is no score beside it")
        notes = piece.read_score()
        if not notes.metred:
            raise AnalysisError("its score is a performance, without bars")
        return notes

    def _work(self, score: str, notes: Notes) -> _Work:
        """The work that a new score belongs to: a known one if the notes match, or its own."""
        known = list(self._works.values())
        likeness = resemblance(notes, np.array(self._fingerprints)) if known else np.zeros(0)
        matches = [known[i] for i in np.argsort(-likeness) if likeness[i] >= _MAYBE_SAME_WORK]
        if len({work.split for work in matches}) > 1:
            names = ", ".join(dict.fromkeys(f"{work.name} ({work.split})" for work in matches))
            raise AnalysisError(f"its score shares music with works in different splits: {names}")
        if matches:
            return matches[0]
        return _Work(score, "train" if self._train_only else _split_of(score))

    def _enter(
        self,
        piece: SourcePiece,
        notes: Notes,
        work: _Work,
        analysis: Analysis,
        annotator: str,
        copy: int,
    ) -> None:
        name = f"{piece.name}@{annotator}" + (f"-{copy}" if copy > 1 else "")
        if name in self._earlier:
            raise AnalysisError(f"the corpus already has {name}")
        if piece.name not in self._works:
            self.scores[piece.name], self._works[piece.name] = notes, work
            self._fingerprints.append(fingerprint(notes))
        primary = (work.name, annotator) not in self._readings
        self._readings.add((work.name, annotator))
        share = round(fit(analysis, notes), 3)
        entry = Entry(
            name, piece.name, work.name, piece.corpus, annotator, primary, work.split, "", share
        )
        self.analyses.append((entry, analysis))


def _aligned(path: Path, notes: Notes) -> Analysis:
    analysis, *others = read_all(path)
    if others:
        raise AnalysisError("it holds several analyses; expected one to a file")
    if analysis.annotator.automatic:
        raise AnalysisError("it is automatic")
    aligned = align(analysis, notes)
    if not any(label.key and label.chord for label in aligned) or np.isnan(fit(aligned, notes)):
        raise AnalysisError("it gives no Roman numeral to any note")
    return aligned


def _split_of(work: str) -> str:
    """By the name alone, so that a work keeps its split when others come and go."""
    percentile = zlib.crc32(work.encode()) % 100
    if percentile < _TEST_PERCENT:
        return "test"
    return "valid" if percentile < _TEST_PERCENT + _VALID_PERCENT else "train"
