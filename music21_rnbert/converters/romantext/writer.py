"""Write an analysis as RomanText that music21 reads at the same bars and beats."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise
from math import ceil

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.romantext.beats import (
    LARGEST_IN_A_METRE,
    slowed,
    write_beat,
    write_signature,
)
from music21_rnbert.converters.romantext.header import write_record, write_tags
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.figures import write_figure
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_BARS, in_file
from music21_rnbert.core.pitch import note_name
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline

_ENDING_LETTER = re.compile("[a-h]")


@dataclass(slots=True)
class _Bar:
    """What one line holds: a bar, whole even if a repeat sign splits it, and its labels."""

    measures: list[Measure]
    labels: list[Label] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)

    @property
    def start(self) -> Fraction:
        return self.measures[0].start

    @property
    def downbeat(self) -> Fraction:
        return self.start - self.measures[0].lead

    @property
    def end(self) -> Fraction:
        return self.measures[-1].end

    @property
    def number(self) -> int:
        return max(self.measures[0].number, 0)

    @property
    def letter(self) -> str:
        suffix = self.measures[0].suffix
        return suffix if _ENDING_LETTER.fullmatch(suffix) else ""

    @property
    def name(self) -> str:
        return f"{self.number}{self.letter}"

    @property
    def metre(self) -> Metre:
        """Lengthened by whole beats if a label lies past the bar line, which music21 refuses."""
        metre = self.measures[0].metre
        if not self.labels or self.labels[-1].start - self.downbeat < metre.bar_length:
            return metre
        beats = ceil((self.end - self.downbeat) / metre.beat_length)
        if metre.beat_length == Fraction(4, metre.denominator):
            return slowed(beats, metre.denominator)
        return Metre(3 * beats, metre.denominator)

    def beat(self, time: Fraction) -> str:
        return write_beat(1 + (time - self.downbeat) / self.measures[0].metre.beat_length)


def write(analyses: Sequence[Analysis], losses: Losses) -> str:
    """The text of a RomanText file for one analysis."""
    (analysis,) = analyses
    if analysis.timeline is None:
        raise FormatError(
            "RomanText counts in bars and beats, but this analysis is timed in seconds; "
            "write it as .jams or .csv"
        )
    if not analysis.labels:
        raise FormatError("this analysis has no labels, and RomanText needs at least one")
    if keyless := next((label for label in analysis if label.chord and not label.key), None):
        raise FormatError(
            f"RomanText needs a key for every chord, but {keyless} has none; "
            "write chord symbols as .jams or .csv"
        )
    bars = _lay_out(analysis, analysis.timeline, losses)
    for bar in bars:
        _check_readable(bar)
    _check_bar_count(bars)
    _count_losses(analysis, bars, losses)
    header, comments = write_tags(analysis, {bar.name for bar in bars})
    for bar in bars:
        bar.comments[:0] = comments.pop(bar.name, [])
    _add_pedals(bars)
    lines = [*header, *([""] if header else []), *_body(bars), *write_record(analysis)]
    return "\n".join(lines) + "\n"


def _lay_out(analysis: Analysis, timeline: Timeline, losses: Losses) -> list[_Bar]:
    """The bars from the first label to the last, with no chord in the gaps."""
    bars: list[_Bar] = []
    for measure in timeline.measures:
        last = bars[-1].measures[-1] if bars else None
        if last and last.name == measure.name and measure.lead == last.lead + last.length:
            bars[-1].measures.append(measure)
        else:
            bars.append(_Bar([measure]))
    start, end = analysis[0].start, analysis[-1].end
    if start < 0 or analysis[-1].start >= timeline.end:
        raise FormatError("this analysis has labels outside its bars, which RomanText cannot place")
    bars = [bar for bar in bars if bar.end > start and bar.start < end]

    starts = [bar.start for bar in bars]
    followers = [*(label.start for label in analysis[1:]), bars[-1].end]
    for label, follower in zip(analysis, followers, strict=True):
        bars[bisect_right(starts, label.start) - 1].labels.append(label)
        if label.end < follower:
            gap = Label(Span(label.end, follower), Harmony(label.key, None))
            bars[bisect_right(starts, gap.start) - 1].labels.append(gap)
            losses["unannotated spans written as NC"] += 1
    return bars


def _check_readable(bar: _Bar) -> None:
    MAX_BAR_NUMBER.check(bar.number, in_file(f"bar {bar.name}"))
    if max((metre := bar.metre).numerator, metre.denominator) > LARGEST_IN_A_METRE:
        raise FormatError(
            f"bar {bar.name} would need the time signature {metre}, which is too much for "
            "RomanText; write the analysis as .jams or .tsv"
        )


def _check_bar_count(bars: list[_Bar]) -> None:
    """Readers supply every bar that the numbers skip, and those count towards the limit."""
    count = 1
    for before, bar in pairwise(bars):
        count += max(bar.number - before.number, 1)
        MAX_BARS.check(count, in_file(f"bar {bar.name} in RomanText, where skipped bars count too"))


def _body(bars: list[_Bar]) -> Iterator[str]:
    held = bars[0].labels[0]
    key: Key | None = None
    for index, bar in enumerate(bars):
        before = bars[index - 1] if index else None
        new_metre = before is None or write_signature(bar.metre) != write_signature(before.metre)
        if new_metre:
            yield f"Time Signature: {write_signature(bar.metre)}"
        yield from bar.comments

        words, key = _words(bar, key)
        if before and (not bar.labels or bar.labels[0].start > bar.start):
            needs_line = new_metre or words or bar.comments or not _is_implied(bars, index)
            # Given a line without a chord, music21 stretches the chord before to a whole bar.
            stretches = new_metre or any(label.start > before.downbeat for label in before.labels)
            # In the last bar that displaces nothing, while a repeated chord would be one too many.
            stretches &= new_metre or index + 1 < len(bars)
            if (needs_line and stretches and not bar.labels) or bar.name == before.name:
                opening = words[:1] if words[:1] == ["||:"] else []
                words[: len(opening)] = [*opening, "(", write_figure(held.harmony), ")"]
            if not (needs_line or words):
                continue
        yield " ".join([f"m{bar.name}", *words])
        yield from _variants(bar)
        held = bar.labels[-1] if bar.labels else held


def _is_implied(bars: list[_Bar], index: int) -> bool:
    """Whether readers supply this bar by themselves: it lies amid plainly counted ones."""
    around = bars[max(index - 2, 0) : index + 2]
    return (
        index + 1 < len(bars)
        and all(after.number == before.number + 1 for before, after in pairwise(around))
        and not (bars[index - 1].letter or bars[index].letter)
    )


def _words(bar: _Bar, key: Key | None) -> tuple[list[str], Key | None]:
    """A bar's beats, keys, figures and repeat signs, and the key in force after them."""
    words = ["||:"] if bar.measures[0].starts_repeat else []
    signs = {
        after.start: [":||"] * before.ends_repeat + ["||:"] * after.starts_repeat
        for before, after in pairwise(bar.measures)
    }
    for label in bar.labels:
        for time in [time for time in signs if time < label.start]:
            if passed := signs.pop(time):
                words += [bar.beat(time), *passed]
        if label.start > bar.downbeat:
            words.append(bar.beat(label.start))
        words += signs.pop(label.start, [])
        for harmony in filter(None, (_pivot(label), label.harmony)):
            words += _reading(harmony, key)
            key = harmony.key or key
        if "}" in label.phrase:
            words.append("||")
    # A beat after the last chord would shorten the bar in music21, so these go to the bar line.
    closing = {sign for passed in signs.values() for sign in passed}
    if bar.measures[-1].ends_repeat:
        closing.add(":||")
    return words + sorted(closing), key


def _reading(harmony: Harmony, key: Key | None) -> list[str]:
    new_key = [f"{harmony.key}:"] if harmony.key and harmony.key != key else []
    return [*new_key, write_figure(harmony)]


def _pivot(label: Label) -> Harmony | None:
    """RomanText tells a pivot only by the key between its two readings."""
    pivot = label.pivot
    if pivot and pivot.chord and label.chord and pivot.key not in (None, label.key):
        return pivot
    return None


def _alternatives(label: Label) -> list[Harmony]:
    harmonies = (other.harmony for other in label.alternatives)
    return [each for each in harmonies if each != label.harmony and (each.key or not each.chord)]


def _variants(bar: _Bar) -> Iterator[str]:
    """The whole bar again for each label's first alternative, for its second, and so on."""
    alternatives = [_alternatives(label) for label in bar.labels]
    for rank in range(max(map(len, alternatives), default=0)):
        words, key = [f"m{bar.name}var{rank + 1}"], None
        for label, others in zip(bar.labels, alternatives, strict=True):
            harmony = others[rank] if rank < len(others) else label.harmony
            if label.start > bar.downbeat:
                words.append(bar.beat(label.start))
            words += _reading(harmony, key)
            key = harmony.key or key
        yield " ".join(words)


def _add_pedals(bars: list[_Bar]) -> None:
    placed = [(bar, label) for bar in bars for label in bar.labels]
    index = 0
    for pedal, run in groupby(placed, lambda pair: pair[1].pedal):
        bar, label = placed[index]
        index += len(list(run))
        if pedal is None:
            continue
        end = f"m{bars[-1].name}"
        if index < len(placed):
            last_bar, follower = placed[index]
            end = f"m{last_bar.name} {last_bar.beat(follower.start)}"
        bar.comments.append(f"Pedal: {note_name(pedal)} m{bar.name} {bar.beat(label.start)} {end}")


def _count_losses(analysis: Analysis, bars: list[_Bar], losses: Losses) -> None:
    marks: list[Label | Mark] = [*analysis.labels, *analysis.marks]
    counts = {
        "cadence marks left out": sum(bool(mark.cadence) for mark in marks),
        "phrase beginnings left out": sum("{" in mark.phrase for mark in marks),
        "phrase ends between chords left out": sum("}" in mark.phrase for mark in analysis.marks),
        "pivots without a change of key left out": sum(
            label.pivot is not _pivot(label) for label in analysis
        ),
        "alternatives without a key left out": sum(
            bool(other.harmony.chord and not other.harmony.key)
            for label in analysis
            for other in label.alternatives
        ),
        "over-long bars given their own time signature": sum(
            bar.metre != bar.measures[0].metre for bar in bars
        ),
        "bars renamed": sum(bar.name != bar.measures[0].name for bar in bars),
        "jumps in the bar numbers, which readers fill with bars": sum(
            after.number > before.number + 1 for before, after in pairwise(bars)
        ),
    }
    losses.update({what: count for what, count in counts.items() if count})
    losses.update(filter(None, (_lost_in_figure(label.harmony) for label in analysis)))


@lru_cache(maxsize=1 << 12)
def _lost_in_figure(harmony: Harmony) -> str:
    if harmony.key is None or harmony.chord is None:
        return "unknown chords written as NC" if harmony.unknown else ""
    written = parse_figure(write_figure(harmony), harmony.key)
    if written.chord and written.chord.bass != harmony.chord.bass:
        return "bass notes outside the chord written as added tones"
    return "cadential six-fours written as I64" if harmony.cadential > written.cadential else ""
