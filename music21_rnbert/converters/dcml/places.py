"""Where each row of a table lies, and the measures that this implies when nothing lists them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby, pairwise

from music21_rnbert.converters.dcml.measures import count_of, end_to_end, with_suffixes
from music21_rnbert.converters.dcml.table import TableRow
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Measure

_ZERO = Fraction(0)


@dataclass(frozen=True, slots=True)
class Place:
    """A row, the count of its measure from 1, and the quarter notes since that measure's start."""

    row: TableRow
    count: int
    onset: Fraction

    @property
    def lead(self) -> Fraction:
        return self.row.quarters("mn_onset") - self.onset if self.row["mn_onset"] else _ZERO

    def fits(self, measures: Sequence[Measure]) -> bool:
        """Whether the row says the same of its measure as a list of measures does."""
        if self.count > len(measures):
            return False
        row, measure = self.row, measures[self.count - 1]
        on_bar_line = self.onset == measure.length and self.count < len(measures)
        return (
            (self.onset < measure.length or on_bar_line)
            and row.optional_integer("mn") in (None, measure.number)
            and (not row["timesig"] or str(row.metre()) == str(measure.metre))
            and (not row["mn_onset"] or self.lead == measure.lead)
        )


def place_rows(rows: Sequence[TableRow], measures: Sequence[Measure] = ()) -> list[Place]:
    """The rows in order of time. `measures`, if known, place rows that give only part of it."""
    if "mc" in rows[0].cells:
        counts: Iterable[int] = map(count_of, rows)
    else:
        counts = _listed_counts(rows, measures) if measures else _running_counts(rows)
    places = []
    for row, count in zip(rows, counts, strict=True):
        if "mc_onset" in row.cells or "mn_onset" not in row.cells:
            onset = row.quarters("mc_onset")
        else:
            lead = measures[count - 1].lead if count <= len(measures) else _ZERO
            onset = max(row.quarters("mn_onset") - lead, _ZERO)
        places.append(Place(row, count, onset))
    return sorted(places, key=lambda place: (place.count, place.onset))


def infer_measures(places: Sequence[Place]) -> list[Measure]:
    """Measures for a table that stands alone. Where it does not say otherwise, they are full."""
    groups = [list(group) for _, group in groupby(places, lambda place: place.count)]
    labelled = list(_labelled_measures(groups))
    first, count = labelled[0], groups[0][0].count
    measures = [_full(first, max(first.number - back, 0)) for back in range(count - 1, 0, -1)]
    if measures and (start := _start(groups[0][0])) is not None:
        measures = _stretched(measures, start, index=0)
        spare = first.metre.bar_length - measures[0].length
        measures[0] = replace(measures[0], lead=max(spare, _ZERO))
    for (here, measure), (there, following) in pairwise(zip(groups, labelled, strict=True)):
        run = _run(_holding(measure, here[-1]), here[-1], following, there[0].count - here[0].count)
        start, end = _start(here[0]), _start(there[0])
        if start is not None and end is not None:
            stretched = _stretched(run, end - start, index=-1)
            run = stretched if stretched[0].length > here[-1].onset else run
        measures += run
    measures += _closing(_holding(labelled[-1], groups[-1][-1]), places)
    return with_suffixes(end_to_end(measures))


def _listed_counts(rows: Sequence[TableRow], measures: Sequence[Measure]) -> Iterator[int]:
    bars: dict[tuple[int, int | None], list[tuple[Fraction, int]]] = {}
    for count, measure in enumerate(measures, 1):
        bars.setdefault((measure.number, measure.ending), []).append((measure.lead, count))
    for row in rows:
        parts = bars.get((row.integer("mn"), row.optional_integer("volta")), [])
        onset = row.quarters("mn_onset") if row["mn_onset"] else _ZERO
        yield max((count for lead, count in parts if lead <= onset), default=len(measures) + 1)


def _running_counts(rows: Sequence[TableRow]) -> Iterator[int]:
    """Counts for rows that have only bar numbers, taken in the order of the file."""
    count, before = 0, None
    for row in rows:
        number, ending = row.integer("mn"), row.optional_integer("volta")
        if before is None:
            count = 1
        elif number < before[0] and not ending:
            raise row.refuse("mn", f"bar {before[0]} or later, as the table has no mc column")
        elif (number, ending) != before:
            count += max(number - before[0], 1)
        if count > MAX_BARS:
            raise row.refuse("mn", f"at most {MAX_BARS:,} bars")
        before = number, ending
        yield count


def _labelled_measures(groups: Iterable[Sequence[Place]]) -> Iterator[Measure]:
    """A measure for each group of rows that share one, running to the end of its bar."""
    metre = None
    for place, *others in groups:
        row = place.row
        metre = row.metre() if row["timesig"] or metre is None else metre
        number = row.integer("mn") if "mn" in row.cells else place.count
        if place.lead < 0:
            raise row.refuse("mn_onset", "no less than mc_onset")
        length = metre.bar_length - place.lead % metre.bar_length
        volta = row.optional_integer("volta")
        measure = Measure(_ZERO, length, number, metre, place.lead, ending=volta)
        for other in others:
            if other.row.optional_integer("mn") not in (None, number) or (
                other.row["mn_onset"] and other.lead != place.lead
            ):
                raise FormatError(
                    f"{other.row}: mn and mn_onset do not agree with mc and mc_onset, "
                    f"going by line {row.line} of the same measure"
                )
        yield measure


def _start(place: Place) -> Fraction | None:
    """The offset of a row's measure, if the table gives offsets that count every measure once."""
    row = place.row
    column = "quarterbeats_all_endings"
    if column not in row.cells and "volta" not in row.cells:
        column = "quarterbeats"
    if not row[column] or "mc_playthrough" in row.cells:
        return None
    return row.fraction(column) - place.onset


def _full(like: Measure, number: int) -> Measure:
    return Measure(_ZERO, like.metre.bar_length, number, like.metre)


def _run(measure: Measure, last: Place, following: Measure, count: int) -> list[Measure]:
    """A labelled measure and the unlabelled ones after it, `count` in all."""
    run = [measure, *(_full(measure, measure.number + step) for step in range(1, count))]
    if (following.ending or 0) > (measure.ending or 1):
        return [
            replace(each, ending=measure.ending or (1 if each.number >= following.number else None))
            for each in run
        ]
    if following.ending == measure.ending:
        run = [replace(each, ending=measure.ending) for each in run]
    if following.number < measure.number:
        return run
    run = run[: max(following.number - measure.number + bool(following.lead), 1)]
    taken = run[-1].lead + (last.onset if len(run) == 1 else 0)
    if run[-1].number == following.number and following.lead > taken:
        run[-1] = replace(run[-1], length=following.lead - run[-1].lead)
    return [*_split(run[0], last.onset, count - len(run) + 1), *run[1:]]


def _split(measure: Measure, onset: Fraction, parts: int) -> list[Measure]:
    """More measures than bar numbers mean a split bar; the table tells only that it is so."""
    step = (measure.length - onset) / parts
    cuts = [_ZERO, *(onset + step * part for part in range(1, parts + 1))]
    return [replace(measure, lead=measure.lead + a, length=b - a) for a, b in pairwise(cuts)]


def _stretched(run: list[Measure], total: Fraction, *, index: int) -> list[Measure]:
    """The run with the length that the table's offsets give it, if one measure can make it up."""
    length = run[index].length + total - sum(measure.length for measure in run)
    if length > 0:
        stretched = list(run)
        stretched[index] = replace(run[index], length=length)
        return stretched
    scale = total / sum(measure.length for measure in run)
    return [replace(each, length=each.length * scale) for each in run] if scale > 0 else run


def _holding(measure: Measure, last: Place) -> Measure:
    """The measure, made longer than its metre (as in a cadenza) if a row lies beyond its end."""
    if last.onset < measure.length:
        return measure
    beat = measure.metre.beat_length
    return replace(measure, length=(last.onset // beat + 1) * beat)


def _closing(measure: Measure, places: Sequence[Place]) -> list[Measure]:
    """The last labelled measure, and those after it that the last label's duration reaches."""
    last = places[-1]
    length = last.row.fraction("duration_qb") if last.row["duration_qb"] else _ZERO
    if not length:
        return [measure]
    left = last.onset + length - measure.length
    if left > MAX_BARS * measure.metre.bar_length:
        raise last.row.refuse("duration_qb", f"at most {MAX_BARS:,} bars")
    measures = [measure]
    while left > 0:
        measures.append(_full(measure, measures[-1].number + 1))
        left -= measure.metre.bar_length
    measures[-1] = replace(measures[-1], length=measures[-1].length + left)
    return measures
