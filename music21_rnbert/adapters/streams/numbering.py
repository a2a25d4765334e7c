"""Give every bar one name, as near to the score's own numbers as RomanText allows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.core.timeline import Measure

_LAST_LETTER = "h"  # that RomanText allows after a bar number


def name_bars(written: Sequence[Measure]) -> list[Measure]:
    """Join split bars, letter endings that share numbers, and keep numbers rising.

    In `written`, `number`, `suffix` and `lead` are as music21 has them, where a measure left out
    of the count has number 0, the number before it, or a suffix starting with X.
    """
    if len({measure.number for measure in written}) == 1 < len(written):
        written = _counted(written)
    namer = _Namer(_with_lettered_endings(_joined_to_its_sequel(written)))
    for index in range(1, len(written)):
        namer.add(index)
    return namer.named


def _counted(written: Sequence[Measure]) -> list[Measure]:
    first = written[0].number or (0 if _lead_of_first(written) else 1)
    counted = [replace(written[0], number=first)]
    for measure in written[1:]:
        step = 0 if _fills_up(counted[-1], measure) else 1
        counted.append(replace(measure, number=counted[-1].number + step))
    return counted


def _joined_to_its_sequel(written: Sequence[Measure]) -> Sequence[Measure]:
    """In an excerpt, music21 calls the music before the first bar number 0 or 1."""
    if (
        len(written) > 1
        and written[0].number <= 1
        and written[1].number > 2
        and not written[1].suffix
    ):
        return [replace(written[0], number=written[1].number - 1), *written[1:]]
    return written


def _with_lettered_endings(written: Sequence[Measure]) -> list[Measure]:
    """Kern has no volta brackets, but calls the bars of two endings `8a` and `8b`."""
    plain = {measure.number for measure in written if not measure.suffix}
    numbers = {measure.number for measure in written if measure.suffix == "b"} - plain
    letters = {letter: place for place, letter in enumerate("abcd", 1)}
    return [
        replace(measure, ending=letters.get(measure.suffix))
        if measure.number in numbers and not measure.ending
        else measure
        for measure in written
    ]


def _lead_of_first(written: Sequence[Measure]) -> Fraction:
    """A short first measure is a pickup even where the file does not say so."""
    first = written[0]
    return first.lead or (max(first.missing, Fraction(0)) if len(written) > 1 else Fraction(0))


def _starts_later_ending(before: Measure, measure: Measure) -> bool:
    return None not in (before.ending, measure.ending) and before.ending != measure.ending


def _fills_up(before: Measure, measure: Measure) -> bool:
    return (
        measure.length <= before.missing
        and measure.metre == before.metre
        and not _starts_later_ending(before, measure)
    )


class _Namer:
    def __init__(self, written: Sequence[Measure]) -> None:
        self.written = written
        self.named = [replace(written[0], suffix="", lead=_lead_of_first(written))]
        self.highest = written[0].number
        self.shift = 0
        self.first_ending = 0
        self.counted_after = self._next_counted_numbers()

    def add(self, index: int) -> None:
        measure, before = self.written[index], self.named[-1]
        if measure.ending and not before.ending:
            self.first_ending = index
        counted = self._is_counted(index)
        if not counted and _fills_up(before, measure):
            number, suffix, lead = before.number, before.suffix, before.lead + before.length
        else:
            number, suffix = self._name(index, counted)
            lead = self._lead(measure, counted)
        if (number, suffix, lead) != (measure.number, measure.suffix, measure.lead):
            measure = replace(measure, number=number, suffix=suffix, lead=lead)
        self.named.append(measure)
        self.highest = max(self.highest, number)

    def _is_counted(self, index: int) -> bool:
        measure = self.written[index]
        repeats_number = measure.number in (0, self.written[index - 1].number)
        return not (repeats_number or measure.suffix.startswith("X"))

    def _next_counted_numbers(self) -> list[int | None]:
        following: list[int | None] = [None]
        for index in range(len(self.written) - 1, 0, -1):
            is_counted = self._is_counted(index)
            following.append(self.written[index].number if is_counted else following[-1])
        return following[::-1]

    def _lead(self, measure: Measure, counted: bool) -> Fraction:
        before = self.named[-1]
        if _starts_later_ending(before, measure):
            return self.named[self.first_ending].lead
        if not measure.lead and measure.length == measure.metre.bar_length:
            return measure.lead
        gap = max(measure.metre.bar_length - measure.length, Fraction(0))
        is_upbeat = measure.length == before.missing or (not counted and not measure.ending)
        if is_upbeat:
            return gap
        # music21 also pads short measures that merely come some way after another short one.
        return measure.lead if before.missing > 0 else Fraction(0)

    def _name(self, index: int, counted: bool) -> tuple[int, str]:
        measure, before = self.written[index], self.named[-1]
        own = measure.number + self.shift
        in_lettered_ending = measure.ending and before.suffix and before.ending == measure.ending
        if _starts_later_ending(before, measure) and (not counted or own <= self.highest):
            return self._open_lettered_ending()
        if in_lettered_ending and (not counted or own <= self.highest):
            return before.number + 1, before.suffix
        if counted:
            self.shift = max(self.highest + 1 - measure.number, 0)
            return measure.number + self.shift, ""
        following = self.counted_after[index]
        is_upbeat = measure.length < measure.metre.bar_length
        has_room = not is_upbeat if following is None else following + self.shift > self.highest + 1
        if has_room or before.suffix == _LAST_LETTER:
            return self.highest + 1, ""
        return before.number, _next_letter(before.suffix)

    def _open_lettered_ending(self) -> tuple[int, str]:
        """Start again from the first ending's number; that ending becomes `a`."""
        number = self.named[self.first_ending].number
        begins_mid_bar = self.first_ending and self.named[self.first_ending - 1].number == number
        for index in range(self.first_ending, len(self.named)):
            earlier = self.named[index]
            if not earlier.suffix and not (begins_mid_bar and earlier.number == number):
                self.named[index] = replace(earlier, suffix="a")
        return number, _next_letter(self.named[-1].suffix or "a")


def _next_letter(suffix: str) -> str:
    return chr(ord(suffix) + 1) if suffix else "a"
