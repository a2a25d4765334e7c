"""What a route does to an analysis: the bars that it keeps, moves and leaves out, in words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import groupby, pairwise
from typing import NamedTuple

from music21_rnbert.core.errors import listed
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.numerics.alignment.bars import Placement, WholeBar
from music21_rnbert.numerics.alignment.moving import Lost
from music21_rnbert.numerics.alignment.search import NEUTRAL_SHARE
from music21_rnbert.numerics.alignment.verdict import bar_range

FEW_BARS = 3
DETOUR_MARGIN = 0.06


class Move(NamedTuple):
    """A change in words, and the offset in the score where it begins.

    It is `harmless` if it comes of a repeat that only one of the two writes out.
    """

    text: str
    start: Fraction
    harmless: bool = False


@dataclass
class _Omission:
    """Neighbouring bars that are left out, and the stretch of the score that lies open there."""

    start: Fraction
    end: Fraction
    placements: list[Placement] = field(default_factory=list)

    @property
    def labelled(self) -> list[Measure]:
        return [each.bar.measure for each in self.placements if each.chords]

    @property
    def is_repeat(self) -> bool:
        """Whether most of these bars fit music that has its labels already."""
        again = [each for each in self.placements if each.slot and each.slot.end <= self.start]
        earned = sum(each.weight * (each.share - NEUTRAL_SHARE) for each in again)
        return 2 * len(again) > len(self.placements) and earned > 0


def _shift(placement: Placement, slot: WholeBar) -> int:
    return slot.measure.number - placement.bar.measure.number


def _mean_share(placements: Sequence[Placement]) -> float:
    weight = sum(each.weight for each in placements)
    return sum(each.weight * each.share for each in placements) / weight if weight else 1.0


def _distinct(moves: Sequence[Move]) -> list[Move]:
    firsts: dict[str, Move] = {}
    for move in moves:
        firsts.setdefault(move.text, move)
    return list(firsts.values())


class Changes:
    """Of several bars with one place, as in a written-out repeat, the first is kept.

    `other` is what messages call the owner of `timeline`.
    """

    def __init__(self, placements: Sequence[Placement], timeline: Timeline, other: str) -> None:
        self._timeline, self._other = timeline, other
        self._starts = [measure.start for measure in timeline.measures]
        self._pairs: list[tuple[Placement, WholeBar]] = []
        self._omissions: list[_Omission] = []
        reached = Fraction(0)
        omission = _Omission(reached, timeline.end)
        for placement in placements:
            if not placement.slot or placement.slot.start < reached:
                omission.placements.append(placement)
                continue
            self._pairs.append((placement, placement.slot))
            omission.end, reached = placement.slot.start, placement.slot.end
            self._omissions.append(omission)
            omission = _Omission(reached, timeline.end)
        self._omissions = [each for each in (*self._omissions, omission) if each.labelled]
        self.kept = [placement for placement, _ in self._pairs]

    @property
    def is_doubtful(self) -> bool:
        """Whether the route looks like a way to explain wrong chords, and not like miscounting."""
        return self._is_tangled() or self._has_poor_detour()

    def misfit(self) -> Move | None:
        """Name a stretch that is left out for no good reason, if there is one."""
        for omission in self._omissions:
            count, passed = len(omission.labelled), self._between(omission.start, omission.end)
            excused = omission.is_repeat or self._is_outside(omission)
            if count > FEW_BARS and (not excused or len(passed) > FEW_BARS):
                text = f"its {bar_range(omission.labelled)} have no place in {self._other}"
                return Move(text, omission.start)
        return None

    def describe(
        self, lost: Sequence[Lost], copies: Sequence[Placement], *, outside: bool
    ) -> list[Move]:
        """Each change in words, with the `lost` labels, which lay outside their bars.

        `copies` fill repeats that the score writes out.
        `outside` asks to be told of bars that lie beyond the ends, even if nothing moved.
        """
        repeats = [each for each in self._omissions if self._is_written_out(each)]
        resumptions = {each.end for each in repeats} | {c.slot.end for c in copies if c.slot}
        moves = [*self._renumbered(resumptions), *self._recounted(), *self._passed_over(copies)]
        for omission in self._omissions:
            bars = bar_range(omission.labelled)
            if omission.is_repeat:
                text = f"left out {bars}, a repeat that {self._other} does not write out"
                moves.append(Move(text, omission.start, omission in repeats))
            elif outside or moves or not self._is_outside(omission):
                text = f"left out {bars}, which {self._other} does not have"
                moves.append(Move(text, omission.start))
        if lost:
            places = listed([str(label.position) for label, _ in lost], most=8)
            text = f"left out what it has at {places}, where {self._other} has no such beat"
            moves.append(Move(text, lost[0].bar_start))
        return _distinct(moves)

    def _is_tangled(self) -> bool:
        """Whether it goes over some music twice although it passes other music by."""
        repeats = [each for each in self._omissions if any(p.slot for p in each.placements)]
        gaps = [(before.end, after.start) for (_, before), (_, after) in pairwise(self._pairs)]
        gaps += [(each.start, each.end) for each in repeats]
        gaps += [(Fraction(0), slot.start) for bar, slot in self._pairs[:1] if _shift(bar, slot)]
        passed = (measure for gap in gaps for measure in self._between(*gap))
        return bool(repeats) and any(measure.ending is None for measure in passed)

    def _has_poor_detour(self) -> bool:
        """Whether it leaves its course for bars that, even so, fit worse than the rest."""
        runs = [(shift, [each for each, _ in run]) for shift, run in self._runs()]
        shifts = [shift for shift, _ in runs]
        expected = _mean_share(self.kept) - DETOUR_MARGIN
        return any(
            _mean_share(run) < expected
            for index, (_, run) in enumerate(runs)
            if set(shifts[:index]) & set(shifts[index + 1 : index + 1 + FEW_BARS])
        )

    def _runs(self) -> list[tuple[int, list[tuple[Placement, WholeBar]]]]:
        """Neighbouring bars whose numbers all change by the same amount, with that amount."""
        return [(by, list(run)) for by, run in groupby(self._pairs, lambda pair: _shift(*pair))]

    def _is_written_out(self, omission: _Omission) -> bool:
        """A bar or two that come twice are a miscount, unless a repeat sign stands there."""
        before = self._timeline.measures[max(bisect_left(self._starts, omission.start) - 1, 0)]
        return omission.is_repeat and (len(omission.placements) > FEW_BARS or before.ends_repeat)

    def _is_outside(self, omission: _Omission) -> bool:
        return omission.end == 0 or omission.start == self._timeline.end

    def _between(self, start: Fraction, end: Fraction) -> Sequence[Measure]:
        first = bisect_right(self._starts, start) - 1
        return (
            self._timeline.measures[first : bisect_left(self._starts, end)] if start < end else ()
        )

    def _renumbered(self, resumptions: set[Fraction]) -> Iterator[Move]:
        """`resumptions` are the offsets at which the music goes on after a written-out repeat."""
        for shift, run in self._runs():
            if shift and any(placement.chords for placement, _ in run):
                ours = bar_range([placement.bar.measure for placement, _ in run])
                theirs = bar_range([slot.measure for _, slot in run])
                start = run[0][1].start
                yield Move(f"moved {ours} to {theirs}", start, start in resumptions)

    def _recounted(self) -> Iterator[Move]:
        for placement, slot in self._pairs:
            if placement.scale != 1:
                yield Move(f"read its {placement.bar.metre} as {slot.metre}", slot.start)
            as_written = slot.downbeat == slot.measure.start - slot.measure.lead
            if placement.chords and not as_written and not _shift(placement, slot):
                yield Move(f"counted bar {slot.name} from another downbeat", slot.start)

    def _passed_over(self, copies: Sequence[Placement]) -> Iterator[Move]:
        filled = [copy.slot for copy in copies if copy.slot]
        breaks = [i for i in range(len(filled)) if i == 0 or filled[i - 1].end != filled[i].start]
        for first, stop in pairwise([*breaks, len(filled)]):
            bars = bar_range([slot.measure for slot in filled[first:stop]])
            text = f"copied its labels to {bars}, a repeat that {self._other} writes out"
            yield Move(text, filled[first].start, harmless=True)
        slots = sorted([*(slot for _, slot in self._pairs), *filled], key=lambda slot: slot.start)
        for before, after in pairwise(slots):
            if passed := self._between(before.end, after.start):
                whole = (passed[0].start, passed[-1].end) == (before.end, after.start)
                bars = bar_range(passed) if whole else f"part of {bar_range(passed)}"
                yield Move(f"left {bars} of {self._other} without labels", before.end)
