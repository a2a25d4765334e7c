"""A piece as an arranger reads it: beats, harmonies, passages and outer voices."""

from functools import cached_property

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Bools, Floats, Ints, Notes, to_ticks
from music21_rnbert.numerics.groups import spread
from music21_rnbert.numerics.slicing import merge_ties
from music21_rnbert.training.textures.columns import cell_at, greatest, least, overlaps
from music21_rnbert.training.textures.harmonies import harmonies_of, label_times

_PASSAGE_BARS = (2, 4, 4, 8)
# A beat and three levels of division, in simple and in compound time.
_DIVISIONS = np.array([[1, 2, 4, 8], [1, 3, 6, 12]])
# New cuts in time that a texture may make, for each old one.
_MORE_CUTS = 0.45


class Rewritable:
    """Ties are merged. Each passage is a few bars that get one treatment; `passages` are edges."""

    def __init__(self, notes: Notes, analysis: Analysis, random: np.random.Generator) -> None:
        self.notes = merge_ties(notes.where(notes.duration > 0))
        self.random = random
        rows = [
            (to_ticks(bar.start), to_ticks(bar.lead), to_ticks(bar.metre.beat_length))
            for bar in notes.timeline.measures
        ]
        starts, lead, self._beat = np.array(rows).T
        end = max(to_ticks(notes.timeline.end), self.notes.release.max())
        self.barlines = np.append(starts, end)
        bar, count = spread(-((-np.diff(self.barlines) - lead) // self._beat))
        self.beats = np.unique(starts[bar] + np.maximum(count * self._beat[bar] - lead[bar], 0))

        times = label_times(analysis, notes)
        self.harmonies = harmonies_of(self.notes, analysis, times, self.barlines, self.beats)
        self.passages = self._passages(*times)
        self.cuts = np.unique(np.concatenate([self.notes.onset, self.notes.release]))

    def _passages(self, starts: Ints, ends: Ints) -> Ints:
        """No passage begins in the middle of a label."""
        label = np.searchsorted(starts, self.barlines) - 1
        clear = self.barlines[self.barlines >= np.append(ends, 0)[label]]
        chosen = np.cumsum(self.random.choice(_PASSAGE_BARS, len(clear)))
        return np.unique(np.append(clear[chosen[chosen < len(clear)]], self.barlines[[0, -1]]))

    def passage_at(self, ticks: Ints) -> Ints:
        return cell_at(self.passages, ticks)

    def chance(self, ticks: Ints) -> Floats:
        """A fresh number from 0 to 1 for each passage, given for each of these times."""
        return self.random.random(len(self.passages) - 1)[self.passage_at(ticks)]

    def choice(self, count: int, ticks: Ints) -> Ints:
        """One of `count` treatments for each passage, given for each of these times."""
        return (count * self.chance(ticks)).astype(np.int64)

    def pulse(self, ticks: Ints, level: Ints | int) -> Ints:
        """The length of the beat (level 0) or of one of its divisions (1 to 3) at each time."""
        beat = self._beat[cell_at(self.barlines, ticks)]
        dotted = beat % (3 * to_ticks(1 / 16)) == 0
        return beat // _DIVISIONS[dotted.astype(int), level]

    def affordable(self, attacks: Ints) -> Bools:
        """Which passages may have their new attacks: as many as keep the piece quick to read."""
        new = np.setdiff1d(attacks, self.cuts)
        cost = np.bincount(self.passage_at(new), minlength=len(self.passages) - 1)
        order = self.random.permutation(len(cost))
        spent = np.empty_like(cost)
        spent[order] = np.cumsum(cost[order])
        # The first to cost anything is always allowed, or a short piece would never change.
        return (spent <= _MORE_CUTS * len(self.cuts)) | (spent == cost) | (cost == 0)

    @cached_property
    def sounding(self) -> tuple[Ints, Ints]:
        """Each note with each of the slices between `cuts` that it sounds in."""
        return overlaps(self.notes, self.cuts)

    @cached_property
    def lowest(self) -> Ints:
        """The lowest pitch of each slice."""
        note, cut = self.sounding
        return least(cut, self.notes.pitch[note], len(self.cuts) - 1)

    @cached_property
    def highest(self) -> Ints:
        note, cut = self.sounding
        return greatest(cut, self.notes.pitch[note], len(self.cuts) - 1)

    @cached_property
    def floor(self) -> Ints:
        """For each note, the highest that the bass rises while it sounds."""
        note, cut = self.sounding
        return greatest(note, self.lowest[cut], len(self.notes))

    @cached_property
    def is_bass(self) -> Bools:
        """Whether a note is the lowest when it is struck."""
        return self.notes.pitch == self.lowest[cell_at(self.cuts, self.notes.onset)]

    @cached_property
    def is_melody(self) -> Bools:
        """Whether a note is the highest when it is struck, with something under it."""
        top = self.highest[cell_at(self.cuts, self.notes.onset)]
        return (self.notes.pitch == top) & ~self.is_bass

    @property
    def voices(self) -> float:
        """How many notes sound at once, on average."""
        return len(self.sounding[0]) / (len(self.cuts) - 1)
