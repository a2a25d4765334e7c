"""Find scores that share music with others, down to one movement, variation or tune.

A fingerprint samples a piece, so it misses a short passage in a long one. Here every run counts.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np

from music21_rnbert.core.notes import Floats, Notes
from music21_rnbert.numerics.fingerprint import Hashes, chord_runs, melody_runs
from music21_rnbert.numerics.groups import spread

# A false match costs a little training music, and a missed one spoils a test.
_SAME_CHORDS, _SAME_MELODY = 0.2, 0.25
_ONSETS_PER_RUN = 8  # with fewer, scales and arpeggios alone would match
_PASSAGE = 96  # runs
_FEWEST_RUNS = 24


class KnownMusic:
    """Scores to compare others with, in any key, edition or scoring."""

    def __init__(self, scores: Iterable[Notes]) -> None:
        scores = list(scores)
        self._chords = _Index(scores, partial(chord_runs, onsets=_ONSETS_PER_RUN))
        self._melodies = _Index(scores, melody_runs)

    def shared_with(self, notes: Notes) -> list[int]:
        """The places of the known scores that have a passage of `notes`, likeliest first."""
        evidence = np.maximum(
            self._chords.shares(notes) / _SAME_CHORDS, self._melodies.shares(notes) / _SAME_MELODY
        )
        return sorted(np.flatnonzero(evidence >= 1).tolist(), key=lambda place: -evidence[place])


def apart_from(scores: Mapping[str, Notes], held_out: Iterable[Notes]) -> dict[str, Notes]:
    """Those of `scores` that share no passage with any held-out score, in any key or rhythm.

    Parameters
    ----------
    scores
        The notes of each score, by name.
    held_out
        The notes of the music to keep clear of, such as a test set.

    Examples
    --------
    >>> from music21_rnbert.pipeline.scores import load_score
    >>> names = "bwv66.6", "bwv269"
    >>> scores = {name: load_score(music21.corpus.parse(name)) for name in names}
    >>> list(apart_from(scores, held_out=[scores["bwv269"]]))
    ['bwv66.6']
    """
    known = KnownMusic(held_out)
    return {name: notes for name, notes in scores.items() if not known.shared_with(notes)}


class _Index:
    def __init__(self, scores: Sequence[Notes], runs_of: Callable[[Notes], Hashes]) -> None:
        self._runs_of = runs_of
        runs = [np.unique(runs_of(notes)) for notes in scores]
        self._sizes = np.array([len(each) for each in runs], dtype=np.int64)
        hashes = np.concatenate([np.zeros(0, dtype=np.uint32), *runs])
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._owners = np.repeat(np.arange(len(runs)), self._sizes)[order]

    def shares(self, notes: Notes) -> Floats:
        """For each known score, the largest share that it holds of any passage of `notes`.

        A run counts only where it first comes, so that a repeated figure proves nothing.
        """
        runs = self._runs_of(notes)
        runs = runs[np.sort(np.unique(runs, return_index=True)[1])]
        first = np.searchsorted(self._hashes, runs)
        counts = np.searchsorted(self._hashes, runs, side="right") - first
        places, later = spread(counts)
        rows = first[places] + later
        # One number for owner and place, with owners too far apart for a passage to span two.
        stride = len(runs) + _PASSAGE
        hits = np.sort(self._owners[rows] * stride + places)
        in_passage = np.searchsorted(hits, hits + _PASSAGE) - np.arange(len(hits))
        most = np.zeros(len(self._sizes), dtype=np.int64)
        np.maximum.at(most, hits // stride, in_passage)
        return most / np.clip(np.minimum(self._sizes, len(runs)), _FEWEST_RUNS, _PASSAGE)
