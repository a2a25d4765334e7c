"""Find the likeliest place in the score for each bar of an analysis.

The score's barlines are nodes, and its slots are the edges between them. Each bar of the analysis
takes one edge, or none. It earns its share of fitting notes, and pays for every departure from
the written order and numbers. All prices are in bars' worth of fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from music21_rnbert.core.label import Label
from music21_rnbert.core.notes import Bools, Floats, Ints
from music21_rnbert.core.timeline import Metre, Timeline
from music21_rnbert.numerics.alignment.bars import Placement, Scaling, WholeBar, slots, whole_bars
from music21_rnbert.numerics.alignment.evidence import CutLabels
from music21_rnbert.numerics.note_time import SILENCE, SoundingTime

NEUTRAL_SHARE = 0.6  # a bar that fits so well counts neither for a place nor against it
OTHER_NUMBER = 0.02  # for each bar that lands on another number
BEYOND_THE_ENDS = 0.05  # for each bar that the score does not reach
OTHER_METRE = 0.1
EXPLAINED = 0.3  # a step or a way of counting that the notation suggests
LOST_CHORD = 0.35  # for each one on a beat that its bar does not have
ENDING_TOGETHER = 0.5  # earned, not paid
SHIFTED_START = 0.6
FAR_START = 2.5
STEP_REACH = 3
# Each bar is sought within so many barlines of the last, which keeps the time linear.
REACH = 400
_NOWHERE = -1


class Prices(NamedTuple):
    """A step passes over a few bars or leaves one out. A jump goes anywhere."""

    step: float
    jump_at_repeat: float
    jump: float
    other_number: float = OTHER_NUMBER


# From bold to wary: a doubtful route is sought again at the next prices.
PRICES = (Prices(1.3, 1.3, 2.5), Prices(2.6, 2.6, 5.0), Prices(2.6, np.inf, np.inf))
BY_NUMBER = Prices(1.3, np.inf, np.inf, other_number=0.2)


@dataclass(frozen=True)
class Route:
    """A placement for each bar, the prices paid on the way, and the fit earned less those."""

    placements: list[Placement]
    price: float
    worth: float


class _Item(NamedTuple):
    """A bar of the analysis, with its labels and the number of the bar before it."""

    bar: WholeBar
    content: CutLabels
    previous: int


def find_route(
    labels: Sequence[Label], source: Timeline, target: Timeline, sound: SoundingTime, prices: Prices
) -> Route:
    bars = whole_bars(source)
    barlines = np.array([*(bar.start for bar in bars), source.end], dtype=float)
    segments = CutLabels.cut(labels, barlines)
    items = [
        _Item(bar, segments.within(*edges), before.measure.number)
        for bar, edges, before in zip(bars, pairwise(barlines), bars[:1] + bars, strict=False)
    ]
    best = _Graph(target, sound, prices, Scaling.QUARTERS).route(items)
    metres = {(each.bar.metre, each.slot.metre) for each in best.placements if each.slot}
    tried = {(Fraction(1),) * len(metres)}
    for scaling in (Scaling.BARS, Scaling.BEATS):
        factors = tuple(scaling.factor(*pair) for pair in metres)
        if factors not in tried:
            tried.add(factors)
            route = _Graph(target, sound, prices, scaling).route(items)
            best = route if route.worth > best.worth + OTHER_METRE else best
    return best


class _Graph:
    def __init__(
        self, timeline: Timeline, sound: SoundingTime, prices: Prices, scaling: Scaling
    ) -> None:
        self.sound, self.prices, self.scaling = sound, prices, scaling
        self.slots = slots(timeline)
        self.start, self.end, self.downbeat, self.bar_length = np.array(
            [(s.start, s.end, s.downbeat, s.metre.bar_length) for s in self.slots], dtype=float
        ).T
        self.nodes = np.union1d(self.start, self.end)
        self.tail, self.head = np.searchsorted(self.nodes, (self.start, self.end))
        self.number = np.array([slot.measure.number for slot in self.slots])
        self.suffix = np.array([slot.measure.suffix for slot in self.slots])
        self.numbers = set(self.number.tolist())
        self.number_range = range(min(self.numbers), max(self.numbers))
        self.number_before = np.zeros(len(self.nodes), dtype=np.int64)
        self.number_before[self.head] = self.number
        self.surcharge = EXPLAINED * np.array([slot.unusual for slot in self.slots])
        self.step_price = np.full(len(self.nodes), prices.step)
        self.jump_price = np.full(len(self.nodes), prices.jump)
        self.jump_price[-1] = prices.jump_at_repeat
        for before, after in pairwise(timeline.measures):
            node = np.searchsorted(self.nodes, float(after.start))
            ending_starts = after.ending not in (None, before.ending)
            if ending_starts:
                self.step_price[node] = 2 * EXPLAINED
            if ending_starts or before.ends_repeat:
                self.jump_price[node] = prices.jump_at_repeat
        self._scales: dict[Metre, Floats] = {}

    def route(self, items: list[_Item]) -> Route:
        """Viterbi's algorithm, over a window of nodes that follows the best one."""
        low, worth = 0, self._opening(items[0].bar)
        history = []
        for item in items:
            low, worth = self._window(low, worth)
            worth, taken, origins = self._advance(item, low, worth, last=item is items[-1])
            history.append((item, low, taken, origins))
        node = low + int(worth.argmax())
        placements = []
        for item, low, taken, origins in reversed(history):
            placements.append(self._placement(item, taken[node - low]))
            node = low + origins[node - low]
        earned = sum(each.weight * (each.share - NEUTRAL_SHARE) for each in placements)
        return Route(placements[::-1], max(earned - worth.max(), 0), worth.max())

    def _opening(self, bar: WholeBar) -> Floats:
        worth = np.full(len(self.nodes), -FAR_START)
        named = self.tail[self.number == bar.measure.number]
        first = named[0] if len(named) else 0
        worth[max(first - 2, 0) : first + 3] = -SHIFTED_START
        worth[named] = -OTHER_NUMBER
        worth[first] = 0
        return worth

    def _window(self, low: int, worth: Floats) -> tuple[int, Floats]:
        width = min(2 * REACH, len(self.nodes))
        new_low = min(max(low + int(worth.argmax()) - REACH, 0), len(self.nodes) - width)
        first, last = max(low, new_low), min(low + len(worth), new_low + width)
        window = np.full(width, -np.inf)
        window[first - new_low : last - new_low] = worth[first - low : last - low]
        return new_low, window

    def _advance(
        self, item: _Item, low: int, worth: Floats, *, last: bool
    ) -> tuple[Floats, Ints, Ints]:
        """Each node's worth after one more bar, with the slot taken and the node come from."""
        high, measure = low + len(worth), item.bar.measure
        chosen = np.arange(*np.searchsorted(self.tail, (low, high)))
        chosen = chosen[self.head[chosen] < high]
        named = self.number[chosen] == measure.number
        arrival, origin = self._arrivals(item, low, worth, self.tail[chosen] - low, named)
        share, weight, lost = self._hear(item, chosen)
        total = arrival + weight * (share - NEUTRAL_SHARE) - LOST_CHORD * lost
        total -= self.surcharge[chosen] + self.prices.other_number * ~named
        total -= OTHER_NUMBER / 2 * (self.suffix[chosen] != measure.suffix)
        if last:
            total += ENDING_TOGETHER * (self.head[chosen] == len(self.nodes) - 1) * (weight > 0)

        after = worth - self._omission_prices(item, low, high)
        heads = self.head[chosen] - low
        np.maximum.at(after, heads, total)
        wins = total >= after[heads]
        taken = np.full(len(worth), _NOWHERE)
        origins = np.arange(len(worth))
        taken[heads[wins]], origins[heads[wins]] = chosen[wins], origin[wins]
        return after, taken, origins

    def _arrivals(
        self, item: _Item, low: int, worth: Floats, tails: Ints, named: Bools
    ) -> tuple[Floats, Ints]:
        """The best way to the start of each slot: straight on, by a step forwards, or a jump."""
        jumps = worth - self.jump_price[low : low + len(worth)]
        origins = np.maximum(tails - np.arange(STEP_REACH + 2)[:, None], 0)
        by_number = named & (self.number_before[low + origins] == item.previous)
        options = worth[origins] - np.where(by_number, EXPLAINED, self.step_price[low + origins])
        options[0] = worth[tails]
        options[-1], origins[-1] = jumps.max(), jumps.argmax()
        best = options.argmax(axis=0), np.arange(len(tails))
        return options[best], origins[best]

    def _omission_prices(self, item: _Item, low: int, high: int) -> Floats:
        """The price, at each node, of giving a bar no place."""
        measure = item.bar.measure
        known = measure.number in self.numbers
        explained = measure.suffix or (not known and measure.number in self.number_range)
        prices = np.full(high - low, 2 * EXPLAINED if explained else self.prices.step)
        outside = SHIFTED_START if known and item.content.tones.any() else BEYOND_THE_ENDS
        if low == 0:
            prices[0] = outside
        if high == len(self.nodes):
            prices[-1] = outside
        return prices

    def _hear(self, item: _Item, chosen: Ints) -> tuple[Floats, Floats, Floats]:
        """For each slot: the share that fits, the weight of that, and the chords left no time."""
        bar, content = item.bar, item.content
        positions = self._scale(bar.metre)[chosen, None] * (content.edges - float(bar.downbeat))
        edges = self.downbeat[chosen, None] + positions
        edges[:, -1] = np.inf
        edges = edges.clip(self.start[chosen, None], self.end[chosen, None])
        heard, lengths = self.sound.between(edges), np.diff(edges)
        amount = heard @ np.ones(12) * content.tones.any(axis=1)
        hits = heard.reshape(len(chosen), -1) @ content.tones.reshape(-1)
        weight = (lengths * (amount > SILENCE)).sum(axis=1) / self.bar_length[chosen]
        share = hits / np.maximum(amount.sum(axis=1), SILENCE)
        return share, np.minimum(weight, 1), (lengths < SILENCE) @ content.opens

    def _scale(self, metre: Metre) -> Floats:
        if metre not in self._scales:
            metres = [slot.metre for slot in self.slots]
            factors = {other: float(self.scaling.factor(metre, other)) for other in set(metres)}
            self._scales[metre] = np.array([factors[other] for other in metres])
        return self._scales[metre]

    def _placement(self, item: _Item, index: int) -> Placement:
        chords = int(item.content.opens.sum())
        if index == _NOWHERE:
            return Placement(item.bar, None, chords=chords)
        slot = self.slots[index]
        share, weight, _ = self._hear(item, np.array([index]))
        scale = self.scaling.factor(item.bar.metre, slot.metre)
        return Placement(item.bar, slot, scale, share[0], weight[0], chords)
