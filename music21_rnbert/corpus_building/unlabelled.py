"""Gather scores without analyses, apart from the music of a corpus."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple

import numpy as np

from music21_rnbert.adapters.corpus import Corpus
from music21_rnbert.adapters.corpus_writer import (
    COLLECTION,
    check_folder_writable,
    write_collection,
)
from music21_rnbert.core.errors import FormatError, RnbertError, ScoreError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.notes import Notes
from music21_rnbert.corpus_building.aligned import HeldOutMusic, leave_out
from music21_rnbert.corpus_building.sources import holds_notes, read_notes
from music21_rnbert.model.training_scores import SAME_WORK
from music21_rnbert.numerics.fingerprint import fingerprint, resemblance
from music21_rnbert.pipeline.discovery import walk
from music21_rnbert.pipeline.scores import MIDI_SUFFIXES


class ScoreFile(NamedTuple):
    name: str
    path: Path


@dataclass(frozen=True, slots=True)
class Collected:
    """The names of the scores that were written, and the reason for each one that was not."""

    added: list[str]
    left_out: list[str]

    def __str__(self) -> str:
        return f"scores added: {len(self.added)}; left out: {len(self.left_out)}"


@file_errors(FormatError)
def find_score_files(sources: Sequence[Path]) -> list[ScoreFile]:
    """The files named and the scores in the folders named, each called by its path from the
    folder that holds them all. MIDI comes last, so that of two copies the spelled one stays.
    """
    paths = []
    for source in sources:
        if not source.exists():
            raise FormatError(f"{source}: no such file or folder")
        paths += _scores_under(source) if source.is_dir() else [source]
    root = commonpath([source.absolute().parent for source in sources])
    files = {path.absolute().relative_to(root).as_posix(): path for path in paths}
    found = map(ScoreFile._make, files.items())
    return sorted(found, key=lambda file: file.path.suffix.lower() in MIDI_SUFFIXES)


def collect_scores(
    files: Iterable[ScoreFile],
    folder: str | Path,
    *,
    apart_from: str | Path,
    overwrite: bool = False,
) -> Collected:
    """Write the scores in `files` to `folder`.

    A score is left out with a warning if it cannot be read, has no bars, shares a passage with a
    held-out score of the corpus `apart_from`, or is a copy of another of its scores or of ours.
    """
    check_folder_writable(Path(folder), COLLECTION, overwrite=overwrite)
    sieve = _Sieve(Corpus(apart_from))
    scores, left_out = {}, []
    for file in files:
        try:
            pieces = read_notes(file.path)
        except RnbertError as error:
            left_out.append(leave_out(file.path, error))
            continue
        for number, notes in enumerate(pieces, 1):
            tag = f"#{number}" if len(pieces) > 1 else ""
            try:
                sieve.admit(file.name + tag, notes)
                scores[file.name + tag] = notes
            except RnbertError as error:
                left_out.append(leave_out(Path(f"{file.path}{tag}"), error))
    if not scores:
        found = f"all {len(left_out)} were left out" if left_out else "none was found"
        raise FormatError(f"there is no score to write to {folder}: {found}")
    write_collection(Path(folder), scores, overwrite=overwrite)
    return Collected(list(scores), left_out)


class _Sieve:
    def __init__(self, corpus: Corpus) -> None:
        self._held_out = HeldOutMusic(corpus)
        self._names = list(dict.fromkeys(entry.score for entry in corpus.entries))
        self._fingerprints = [fingerprint(corpus.notes(name)) for name in self._names]

    def admit(self, name: str, notes: Notes) -> None:
        """Remember a score, or raise the reason why it does not belong."""
        if not notes.metred:
            raise ScoreError("it is a performance, without bars")
        self._held_out.refuse(notes)
        likeness = resemblance(notes, np.array(self._fingerprints)) if self._names else np.zeros(1)
        if likeness.max() >= SAME_WORK:
            raise ScoreError(f"it has the music of {self._names[likeness.argmax()]}")
        self._names.append(name)
        self._fingerprints.append(fingerprint(notes))


def _scores_under(folder: Path) -> list[Path]:
    files = (path for _, paths in walk(folder, skip=Path.is_symlink) for path in paths)
    return sorted(path for path in files if holds_notes(path) and path.is_file())
