"""Turn an analysis into DCML labels, each with the keys and pedals that it has to name."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.dcml import columns
from music21_rnbert.converters.dcml.degrees import write_degree
from music21_rnbert.converters.dcml.expansion import expand
from music21_rnbert.converters.dcml.figures import closest_figure
from music21_rnbert.converters.dcml.grammar import CADENCE, PHRASES, Figure, Parts, parse_label
from music21_rnbert.core.analysis import GLOBAL_KEY, Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.timeline import Span, Timeline

_GAP = Harmony(None, None)


@dataclass(frozen=True, slots=True)
class TableEntry:
    """One row to be written: its label, and the local key and pedal in force."""

    time: Fraction
    parts: Parts
    key: Key
    pedal: str = ""
    alternatives: str = ""
    label: Label | None = None


def global_key(analysis: Analysis) -> Key:
    if (key := analysis.main_key) is None:
        raise FormatError(
            "a DCML table holds Roman numerals, and no label of this analysis has a key; "
            "write it as JAMS or CSV"
        )
    return key


def entries_of(
    analysis: Analysis, timeline: Timeline, home: Key, losses: Losses
) -> list[TableEntry]:
    """The rows of the table, in order of time."""
    labels = list(_with_gaps(analysis, timeline, losses))
    if not labels:
        raise FormatError("this analysis has no labels to write as a DCML table")
    from_table = GLOBAL_KEY in analysis.metadata
    entries = []
    for index, (label, key, names_key) in enumerate(_with_keys(labels, timeline, home)):
        parts = Parts(
            _figure(label, key, losses, keep_text=from_table),
            global_key="" if index else str(home),
            local_key=write_degree(key, home) if names_key else "",
        )
        alternatives = "-".join(_alternatives(label, key, home, losses))
        entry = TableEntry(label.start, parts, key, "", alternatives, label)
        entries.append(_marked(_with_pedal(entry, labels, index), label, losses))
        if label.pivot and label.author is Author.PERSON:
            losses["pivot chords written in the new key only"] += 1
    return _with_marks(entries, analysis.marks, timeline, losses)


def _with_gaps(analysis: Analysis, timeline: Timeline, losses: Losses) -> Iterator[Label]:
    """The labels, and one more for each gap: a DCML label lasts until the next."""
    labels = [label for label in analysis if 0 <= label.start < timeline.end]
    if len(labels) < len(analysis):
        losses["labels outside the bars left out"] += len(analysis) - len(labels)
    ends = [*(label.start for label in labels[1:]), timeline.end]
    for label, end in zip(labels, ends, strict=False):
        yield label
        if label.end < end:
            yield Label(Span(label.end, end), _GAP)


def _with_keys(
    labels: Sequence[Label], timeline: Timeline, home: Key
) -> Iterator[tuple[Label, Key, bool]]:
    """Each label with its local key, and whether the label has to name that key."""
    stretches = groupby(timeline.measures, lambda measure: measure.ending)
    starts, endings = zip(*((next(run).start, ending) for ending, run in stretches), strict=True)
    key, turned_in_ending = home, False
    for after, group in groupby(labels, lambda label: bisect_right(starts, label.start)):
        # A reader forgets a key that a first ending turned to, so the key is then named again.
        names_key, turned_in_ending = turned_in_ending, False
        for label in group:
            names_key |= label.key not in (None, key)
            key = label.key or key
            yield label, key, names_key
            turned_in_ending |= names_key and bool(endings[after - 1])
            names_key = False


def kind_of(label: Label) -> str:
    """What an `@none` stands for."""
    if label.harmony is _GAP:
        return columns.GAP
    return columns.UNKNOWN if label.harmony.unknown else ""


def _figure(label: Label, key: Key, losses: Losses, *, keep_text: bool) -> Figure:
    """The author's own figure if it is DCML and still means the label's harmony, or a new one."""
    with suppress(FormatError):
        if keep_text and (figure := parse_label(label.text).figure):
            expansion = expand(figure, key)
            is_sound = not expansion.doubts and "v#" not in figure.changes
            if is_sound and expansion.harmony == label.harmony:
                return figure
    if label.chord and not label.key:
        losses["chords without a key written in the key before them"] += 1
    figure, loss = closest_figure(label.harmony, key)
    if loss:
        losses[loss] += 1
    return figure


def _alternatives(label: Label, key: Key, home: Key, losses: Losses) -> Iterator[str]:
    for harmony, probability in label.alternatives:
        other = harmony.key or key
        figure, loss = closest_figure(harmony, other)
        if loss:
            losses[f"among alternatives, {loss}"] += 1
        if probability is not None:
            losses["probabilities of alternatives left out"] += 1
        yield str(Parts(figure, local_key="" if other == key else write_degree(other, home)))


def _with_pedal(entry: TableEntry, labels: Sequence[Label], index: int) -> TableEntry:
    pedal = labels[index].pedal
    if pedal is None:
        return entry
    on_tonic = pedal == entry.key.tonic
    degree = write_degree(Key(pedal, minor=on_tonic and entry.key.minor), entry.key)
    opens = index == 0 or labels[index - 1].pedal != pedal
    closes = index + 1 == len(labels) or labels[index + 1].pedal != pedal
    parts = entry.parts._replace(pedal=degree if opens else "", pedal_end=closes)
    return replace(entry, parts=parts, pedal=degree)


def _marked(entry: TableEntry, source: Label | Mark, losses: Losses) -> TableEntry:
    parts = entry.parts
    if CADENCE.fullmatch(source.cadence) and not parts.cadence:
        parts = parts._replace(cadence=source.cadence)
    elif source.cadence:
        losses["cadence marks that DCML lacks left out"] += 1
    if source.phrase in PHRASES and not parts.phrase:
        parts = parts._replace(phrase=source.phrase)
    elif source.phrase:
        losses["phrase marks that DCML lacks left out"] += 1
    return entry if parts is entry.parts else replace(entry, parts=parts)


def _with_marks(
    entries: Sequence[TableEntry], marks: Sequence[Mark], timeline: Timeline, losses: Losses
) -> list[TableEntry]:
    merged: list[TableEntry] = []
    items: list[TableEntry | Mark] = [*entries, *marks]
    for item in sorted(items, key=lambda item: item.time):
        if isinstance(item, TableEntry):
            merged.append(item)
        elif not 0 <= item.time < timeline.end:
            losses["marks outside the bars left out"] += 1
        elif merged and merged[-1].time == item.time:
            merged[-1] = _marked(merged[-1], item, losses)
        else:
            held = merged[-1] if merged else replace(entries[0], pedal="")
            pedal = "" if held.parts.pedal_end else held.pedal
            entry = _marked(TableEntry(item.time, Parts(), held.key, pedal), item, losses)
            merged += [entry] if str(entry.parts) else []
    return merged
