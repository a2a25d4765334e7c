"""Find the likeliest place in the score for each bar of an analysis.

The score's barlines are nodes, and its slots are the edges between them. Each bar of the analysis
takes one edge, or none. It earns its share of fitting notes, and pays for every departure from
the written order and numbers. All prices are in bars' worth of fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Floats, Ints
from music21_rnbert.core.timeline import Metre, Timeline
from music21_rnbert.numerics.alignment.bars import Bar, Placement, Scaling, slots, whole_bars
from music21_rnbert.numerics.alignment.evidence import SILENCE, Segments, Sound

NEUTRAL_SHARE = 0.6  # a bar that fits so well counts neither for a place nor against it
OTHER_NUMBER = 0.02  # for each bar that lands on another number
PLAUSIBLE = 0.15  # a step that the notation explains, or a label that falls outside its bar
SHIFTED_START = 0.6
STEP = 1.3  # one side has a bar, or a few, that the other lacks
JUMP = 2.5
BEYOND_THE_ENDS = 0.05  # for each bar with a number that the score does not reach
STEP_REACH = 3
# Each bar is sought within so many barlines of the last, which keeps the time linear.
REACH = 400
_NOWHERE = -1


@dataclass(frozen=True)
class Route:
    """A placement for each bar, the prices paid on the way, and the fit earned less those."""

    placements: list[Placement]
    price: float
    worth: float


def find_route(
    labels: Sequence[Label], source: Timeline, target: Timeline, sound: Sound, *, jumps: bool
) -> Route:
    """Without `jumps`, the route keeps to the written order, but for steps of a few bars."""
    bars = whole_bars(source)
    segments = Segments.cut(
        labels, np.array([*(float(bar.start) for bar in bars), float(source.end)])
    )
    contents = [segments.within(float(bar.start), float(bar.end)) for bar in bars]
    graph = _Graph(target, sound, jumps)
    best = graph.route(bars, contents, Scaling.QUARTERS)
    metres = {(each.bar.metre, each.slot.metre) for each in best.placements if each.slot}
    tried = [[1] * len(metres)]
    for scaling in (Scaling.BARS, Scaling.BEATS):
        factors = [scaling.factor(*pair) for pair in metres]
        if factors not in tried:
            tried.append(factors)
            route = graph.route(bars, contents, scaling)
            best = route if route.worth > best.worth + SILENCE else best
    return best


class _Graph:
    def __init__(self, timeline: Timeline, sound: Sound, jumps: bool) -> None:
        self.sound = sound
        self.slots = slots(timeline)
        self.start, self.end, self.downbeat, self.bar_length = np.array(
            [(s.start, s.end, s.downbeat, s.metre.bar_length) for s in self.slots], dtype=float
        ).T
        self.nodes = np.union1d(self.start, self.end)
        self.tail, self.head = np.searchsorted(self.nodes, (self.start, self.end))
        self.number = np.array([slot.measure.number for slot in self.slots])
        self.suffix = np.array([slot.measure.suffix for slot in self.slots])
        self.numbers = set(self.number.tolist())
        self.lowest, self.highest = min(self.numbers), max(self.numbers)
        self.surcharge = PLAUSIBLE * np.array([slot.unusual for slot in self.slots])
        self.step_price = np.full(len(self.nodes), STEP)
        self.jump_price = np.full(len(self.nodes), JUMP)
        self.jump_price[-1] = STEP
        for before, after in pairwise(timeline.measures):
            node = np.searchsorted(self.nodes, float(after.start))
            ending_starts = after.ending not in (None, before.ending)
            if ending_starts:
                self.step_price[node] = SHIFTED_START
            if ending_starts or before.ends_repeat:
                self.jump_price[node] = STEP
        if not jumps:
            self.jump_price[:] = np.inf
        self._scales: dict[tuple[Scaling, Metre], Floats] = {}

    def route(self, bars: list[Bar], contents: list[Segments], scaling: Scaling) -> Route:
        """Viterbi's algorithm, over a window of nodes that follows the best one."""
        low, worth = 0, self._opening(bars[0])
        history = []
        for bar, content in zip(bars, contents, strict=True):
            low, worth = self._window(low, worth)
            worth, taken, origins = self._advance(bar, content, scaling, low, worth)
            history.append((low, taken, origins))
        node = low + int(worth.argmax())
        placements = []
        for bar, content, (low, taken, origins) in reversed(
            [*zip(bars, contents, history, strict=True)]
        ):
            placements.append(self._placement(bar, content, scaling, taken[node - low]))
            node = low + origins[node - low]
        earned = sum(each.weight * (each.share - NEUTRAL_SHARE) for each in placements)
        return Route(placements[::-1], earned - worth.max(), worth.max())

    def _opening(self, bar: Bar) -> Floats:
        worth = np.full(len(self.nodes), -JUMP)
        named = self.tail[self.number == bar.measure.number]
        for node in named[:1]:
            worth[max(node - 2, 0) : node + 3] = -SHIFTED_START
        worth[0] = -SHIFTED_START if len(named) else 0
        worth[named] = -OTHER_NUMBER
        worth[named[:1]] = 0
        return worth

    def _window(self, low: int, worth: Floats) -> tuple[int, Floats]:
        width = min(2 * REACH, len(self.nodes))
        new_low = min(max(low + int(worth.argmax()) - REACH, 0), len(self.nodes) - width)
        first, last = max(low, new_low), min(low + len(worth), new_low + width)
        window = np.full(width, -np.inf)
        window[first - new_low : last - new_low] = worth[first - low : last - low]
        return new_low, window

    def _advance(
        self, bar: Bar, content: Segments, scaling: Scaling, low: int, worth: Floats
    ) -> tuple[Floats, Ints, Ints]:
        """Each node's worth after one more bar, with the slot taken and the node come from."""
        high = low + len(worth)
        chosen = np.arange(*np.searchsorted(self.tail, (low, high)))
        chosen = chosen[self.head[chosen] < high]
        named = self.number[chosen] == bar.measure.number
        arrival, origin = self._arrivals(low, worth, self.tail[chosen] - low, named)
        share, weight, lost = self._hear(bar, content, scaling, chosen)
        total = arrival + weight * (share - NEUTRAL_SHARE) - PLAUSIBLE * lost
        total -= self.surcharge[chosen] + OTHER_NUMBER * ~named
        total -= OTHER_NUMBER / 2 * (self.suffix[chosen] != bar.measure.suffix)

        after = worth - self._omission_prices(bar, content, low, high)
        heads = self.head[chosen] - low
        np.maximum.at(after, heads, total)
        wins = total >= after[heads]
        taken = np.full(len(worth), _NOWHERE, dtype=np.int32)
        origins = np.arange(len(worth), dtype=np.int32)
        taken[heads[wins]], origins[heads[wins]] = chosen[wins], origin[wins]
        return after, taken, origins

    def _arrivals(self, low: int, worth: Floats, tails: Ints, named: Ints) -> tuple[Floats, Ints]:
        """The best way to the start of each slot: straight on, by a step forwards, or a jump."""
        jumps = worth - self.jump_price[low : low + len(worth)]
        origins = np.maximum(tails - np.arange(STEP_REACH + 2)[:, None], 0)
        options = worth[origins] - np.where(named, PLAUSIBLE, self.step_price[low + origins])
        options[0] = worth[tails]
        options[-1], origins[-1] = jumps.max(), jumps.argmax()
        best = options.argmax(axis=0), np.arange(len(tails))
        return options[best], origins[best]

    def _omission_prices(self, bar: Bar, content: Segments, low: int, high: int) -> Floats:
        """The price, at each node, of giving a bar no place."""
        number = bar.measure.number
        known = number in self.numbers
        explained = bar.measure.suffix or (not known and self.lowest < number < self.highest)
        prices = np.full(high - low, 3 * PLAUSIBLE if explained else STEP)
        outside = SHIFTED_START if known and content.tones.any() else BEYOND_THE_ENDS
        if low == 0:
            prices[0] = outside
        if high == len(self.nodes):
            prices[-1] = outside
        return prices

    def _hear(
        self, bar: Bar, content: Segments, scaling: Scaling, chosen: Ints
    ) -> tuple[Floats, Floats, Floats]:
        """For each slot: the share that fits, the weight of that, and the chords left no time."""
        positions = content.edges - float(bar.downbeat)
        edges = (
            self.downbeat[chosen, None] + self._scale(scaling, bar.metre)[chosen, None] * positions
        )
        edges[:, -1] = np.inf
        edges = edges.clip(self.start[chosen, None], self.end[chosen, None])
        heard, lengths = self.sound.between(edges), np.diff(edges)
        amount = heard.sum(axis=2) * content.tones.any(axis=1)
        hits = heard.reshape(len(chosen), -1) @ content.tones.reshape(-1)
        weight = (lengths * (amount > SILENCE)).sum(axis=1) / self.bar_length[chosen]
        share = hits / np.maximum(amount.sum(axis=1), SILENCE)
        return share, np.minimum(weight, 1), (lengths < SILENCE) @ content.opens

    def _scale(self, scaling: Scaling, metre: Metre) -> Floats:
        if (scaling, metre) not in self._scales:
            metres = [slot.metre for slot in self.slots]
            factors = {other: float(scaling.factor(metre, other)) for other in set(metres)}
            self._scales[scaling, metre] = np.array([factors[other] for other in metres])
        return self._scales[scaling, metre]

    def _placement(self, bar: Bar, content: Segments, scaling: Scaling, index: int) -> Placement:
        chords = int(content.opens.sum())
        if index == _NOWHERE:
            return Placement(bar, None, chords=chords)
        slot = self.slots[index]
        share, weight, _ = self._hear(bar, content, scaling, np.array([index]))
        scale = scaling.factor(bar.metre, slot.metre)
        return Placement(bar, slot, scale, share[0], weight[0], chords)
