"""A broken rhythm across a bar line, as in `F>|G`."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from music21_rnbert.adapters.score_files.abc.bars import AbcBar, AbcEvent


def keep_bar_lines(bars: Sequence[AbcBar]) -> None:
    """If the bar was full as written, the longer note is tied over its line."""
    for before, after in pairwise(bars):
        gain = before.gain
        if not gain or before.missing != -gain or before.layer_ends or after.layer_ends:
            continue
        last = next(each for each in reversed(before.events) if not each.is_grace)
        first = next(each for each in after.events if not each.is_grace)
        if first.length <= -gain:
            continue
        for each in after.events:
            each.offset = max(each.offset + gain, Fraction(0))
        after.settings = {
            (time and max(time + gain, Fraction(0)), kind): setting
            for (time, kind), setting in after.settings.items()
        }
        after.time += gain
        if gain > 0:
            before.stretch(last, 1 - gain / last.length)
            after.events.insert(0, _tied_part(last, gain, is_later=True))
        else:
            first.length += gain
            before.add(_tied_part(first, -gain, is_later=False), None)


def _tied_part(event: AbcEvent, length: Fraction, *, is_later: bool) -> AbcEvent:
    part = AbcEvent([replace(head) for head in event.heads], length=length)
    earlier, later = (event, part) if is_later else (part, event)
    for start, end in zip(earlier.heads, later.heads, strict=True):
        start.starts_tie = end.ends_tie = True
    return part
