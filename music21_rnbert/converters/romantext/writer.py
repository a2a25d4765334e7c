"""Write an analysis as RomanText that music21 reads at the same bars and beats."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.romantext.beats import (
    LARGEST_IN_A_METRE,
    write_signature,
)
from music21_rnbert.converters.romantext.header import write_record, write_tags
from music21_rnbert.converters.romantext.placed_lines import add_cadences, add_gap
from music21_rnbert.converters.romantext.variant_lines import VariantLines, add_variants
from music21_rnbert.converters.romantext.written_bar import WrittenBar, bar_words, written_pivot
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label, Mark
from music21_rnbert.core.limits import MAX_BAR_NUMBER, MAX_BARS, in_file
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.notation.roman_figures import parse_figure
from music21_rnbert.core.pitch import note_name
from music21_rnbert.core.timeline import Span, Timeline
from music21_rnbert.core.variants import without_offers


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
    bars = _lay_out(without_offers(analysis), analysis.timeline)
    add_variants(bars, analysis, losses)
    for bar in bars:
        _check_readable(bar)
    _check_bar_count(bars)
    _count_losses(analysis, bars, losses, add_cadences(bars, analysis))
    # A comment before the first bar would be read as part of the header.
    header, comments = write_tags(analysis, {bar.name for bar in bars[1:]})
    for bar in bars:
        bar.comments[:0] = comments.pop(bar.name, [])
    _add_pedals(bars)
    variants = VariantLines()
    lines = [*header, *([""] if header else []), *_body(bars, variants)]
    lines += write_record(analysis, variants.checksums)
    return "\n".join(lines) + "\n"


def _lay_out(analysis: Analysis, timeline: Timeline) -> list[WrittenBar]:
    """The bars from the first label to the last, with no chord in the gaps."""
    bars: list[WrittenBar] = []
    for measure in timeline.measures:
        last = bars[-1].measures[-1] if bars else None
        if last and last.name == measure.name and measure.lead == last.lead + last.length:
            bars[-1].measures.append(measure)
        else:
            bars.append(WrittenBar([measure]))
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
            bar = bars[bisect_right(starts, gap.start) - 1]
            bar.labels.append(gap)
            add_gap(bar, gap.start)
    return bars


def _check_readable(bar: WrittenBar) -> None:
    MAX_BAR_NUMBER.check(bar.number, in_file(f"bar {bar.name}"))
    if max((metre := bar.metre).numerator, metre.denominator) > LARGEST_IN_A_METRE:
        raise FormatError(
            f"bar {bar.name} would need the time signature {metre}, which is too much for "
            "RomanText; write the analysis as .jams or .tsv"
        )


def _check_bar_count(bars: list[WrittenBar]) -> None:
    """Readers supply every bar that the numbers skip, and those count towards the limit."""
    count = 1
    for before, bar in pairwise(bars):
        count += max(bar.number - before.number, 1)
        MAX_BARS.check(count, in_file(f"bar {bar.name} in RomanText, where skipped bars count too"))


def _body(bars: list[WrittenBar], variants: VariantLines) -> Iterator[str]:
    held = bars[0].labels[0]
    key: Key | None = None
    signatures = [write_signature(bar.metre) for bar in bars]
    for index, bar in enumerate(bars):
        before = bars[index - 1] if index else None
        new_metre = before is None or signatures[index] != signatures[index - 1]
        if new_metre:
            yield f"Time Signature: {signatures[index]}"
        yield from bar.comments

        variant_lines = variants.of(bar, key)
        words, key = bar_words(bar, key)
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
                yield from variant_lines
                continue
        yield " ".join([f"m{bar.name}", *words])
        yield from variant_lines
        held = bar.labels[-1] if bar.labels else held


def _is_implied(bars: list[WrittenBar], index: int) -> bool:
    """Whether readers supply this bar by themselves: it lies amid plainly counted ones."""
    around = bars[max(index - 2, 0) : index + 2]
    return (
        index + 1 < len(bars)
        and all(after.number == before.number + 1 for before, after in pairwise(around))
        and not (bars[index - 1].letter or bars[index].letter)
    )


def _add_pedals(bars: list[WrittenBar]) -> None:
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


def _count_losses(
    analysis: Analysis, bars: list[WrittenBar], losses: Losses, lost_cadences: int
) -> None:
    in_variants = [label for variant in analysis.variants for label in variant.labels]
    labels = [*analysis.labels, *in_variants]
    marks: list[Label | Mark] = [*labels, *analysis.marks]
    counts = {
        "cadence marks left out": lost_cadences + sum(bool(each.cadence) for each in in_variants),
        "phrase beginnings left out": sum("{" in mark.phrase for mark in marks),
        "phrase ends between chords left out": sum("}" in mark.phrase for mark in analysis.marks),
        "pivots without a change of key left out": sum(
            label.pivot is not written_pivot(label) for label in labels
        ),
        "alternatives without a key left out": sum(
            bool(other.harmony.chord and not other.harmony.key)
            for label in analysis
            for other in label.alternatives
        ),
        "second chords on one beat of a variant left out": sum(
            len(label.alternatives) for label in in_variants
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
    losses.update(filter(None, (_lost_in_figure(label.harmony) for label in labels)))


@lru_cache(maxsize=1 << 12)
def _lost_in_figure(harmony: Harmony) -> str:
    if harmony.key is None or harmony.chord is None:
        return "unknown chords written as NC" if harmony.unknown else ""
    written = parse_figure(write_figure(harmony), harmony.key)
    if written.chord and written.chord.bass != harmony.chord.bass:
        return "bass notes outside the chord written as added tones"
    return "cadential six-fours written as I64" if harmony.cadential > written.cadential else ""
