"""Written measures as rows: those of `measures.tsv`, and those that our own tables carry."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from string import ascii_lowercase
from urllib.parse import quote, unquote

from music21_rnbert.converters.dcml.table import TableRow, read_rows
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Measure

MEASURES_COLUMN = "rnbert_measures"
"""Lists the first and last measure, and each one that does not simply carry on from the one
before, as in `mc=1,mn=0,timesig=3/4,act_dur=1/4,mc_offset=1/2 mc=2,mn=1,timesig=3/4,act_dur=3/4`.
"""


def find_measures_table(path: Path) -> Path | None:
    """The `measures.tsv` that belongs to a table of labels: beside it, or in `../measures`."""
    piece = (
        path.stem[: -len(".harmonies")] if path.stem.lower().endswith(".harmonies") else path.stem
    )
    folder = path.absolute().parent
    candidates = [
        path.with_name(f"{piece}.measures.tsv"),
        folder.parent / "measures" / f"{piece}.measures.tsv",
    ]
    if folder.name == "harmonies":
        candidates.append(folder.parent / "measures" / f"{path.stem}.tsv")
    if piece == "harmonies":
        candidates.append(path.with_name("measures.tsv"))
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def read_measures_table(path: Path) -> list[Measure]:
    listed = {count_of(row): _measure(row) for row in read_rows(path, needed="act_dur")}
    return with_suffixes(_filled(listed))


def read_measures_column(rows: Sequence[TableRow]) -> list[Measure]:
    entries = [
        replace(row, cells=dict(field.partition("=")[::2] for field in entry.split(",")))
        for row in rows
        for entry in row[MEASURES_COLUMN].split()
    ]
    return _filled({count_of(entry): _measure(entry) for entry in entries})


def measure_entries(measures: Sequence[Measure]) -> Iterator[tuple[int, str]]:
    """The entries for `MEASURES_COLUMN`, each with the index of its measure."""
    for index, measure in enumerate(measures):
        if index in (0, len(measures) - 1) or measure != _following(measures[index - 1]):
            repeats = "start" * measure.starts_repeat + "end" * measure.ends_repeat
            cells = {
                "mc": index + 1,
                "mn": measure.number,
                "suffix": quote(measure.suffix) or None,
                "timesig": measure.metre,
                "slow": 1 if measure.metre.slow else None,
                "act_dur": measure.length / 4,
                "mc_offset": measure.lead / 4 or None,
                "volta": measure.ending,
                "keysig": measure.key_signature,
                "repeats": repeats or None,
            }
            yield index, ",".join(f"{k}={cell}" for k, cell in cells.items() if cell is not None)


def count_of(row: TableRow, column: str = "mc") -> int:
    count = row.integer(column)
    if not 1 <= count <= MAX_BARS:
        raise row.refuse(column, f"a count of measures from 1 to {MAX_BARS:,}")
    return count


def end_to_end(measures: Sequence[Measure]) -> list[Measure]:
    """The measures with their starts set, from offset 0."""
    placed, start = [], Fraction(0)
    for measure in measures:
        placed.append(replace(measure, start=start))
        start += measure.length
    return placed


def first_endings(measures: Sequence[Measure]) -> list[bool]:
    """For each measure, whether it is in an ending that a later ending follows."""
    flags = [False] * len(measures)
    for index in reversed(range(len(measures) - 1)):
        ending, following = measures[index].ending, measures[index + 1].ending
        if ending and following:
            flags[index] = following > ending or (following == ending and flags[index + 1])
    return flags


def with_suffixes(measures: Sequence[Measure]) -> list[Measure]:
    """Letter the endings as RomanText does. The parts of a split bar share a name."""
    named: list[Measure] = []
    for measure in measures:
        if measure.ending and 0 < measure.ending <= len(ascii_lowercase):
            measure = replace(measure, suffix=ascii_lowercase[measure.ending - 1])
        elif named and measure.lead and measure.number == named[-1].number:
            measure = replace(measure, suffix=named[-1].suffix)
        named.append(measure)
    return named


def _measure(row: TableRow) -> Measure:
    length = row.quarters("act_dur")
    if not length:
        raise row.refuse("act_dur", "the measure's length, such as 3/4")
    return Measure(
        Fraction(0),
        length,
        row.integer("mn"),
        row.metre(),
        lead=row.quarters("mc_offset") if row["mc_offset"] else Fraction(0),
        suffix=unquote(row["suffix"]),
        ending=row.optional_integer("volta"),
        key_signature=row.optional_integer("keysig"),
        starts_repeat="start" in row["repeats"],
        ends_repeat="end" in row["repeats"],
    )


def _following(measure: Measure) -> Measure:
    """The full bar that comes next if nothing changes."""
    metre, signature = measure.metre, measure.key_signature
    return Measure(
        measure.end, metre.bar_length, measure.number + 1, metre, key_signature=signature
    )


def _filled(listed: Mapping[int, Measure]) -> list[Measure]:
    """Every measure from the first count to the last; none at all if the first is not listed."""
    measures: list[Measure] = []
    for count in range(1, max(listed) + 1) if 1 in listed else ():
        measures.append(listed.get(count) or _following(measures[-1]))
    return end_to_end(measures)
