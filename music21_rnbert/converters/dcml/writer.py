"""Write an analysis as an expanded DCML table."""

import csv
import io
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.converters.base import Losses
from music21_rnbert.converters.cells import as_text_cell
from music21_rnbert.converters.dcml import columns
from music21_rnbert.converters.dcml.authors import author_cell, with_persons_alternatives
from music21_rnbert.converters.dcml.degrees import write_chain
from music21_rnbert.converters.dcml.entries import TableEntry, entries_of, global_key, kind_of
from music21_rnbert.converters.dcml.expansion import SPECIALS, expand
from music21_rnbert.converters.dcml.measures import MEASURES_COLUMN, first_endings, measure_entries
from music21_rnbert.core.analysis import CAUTION, GLOBAL_KEY, MODEL_RECORD, Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.timeline import Measure, Timeline
from music21_rnbert.core.variants import persons_variants, with_offers

_Cells = dict[str, object]
_ORDER = f"""
    mc mn quarterbeats quarterbeats_all_endings duration_qb mc_onset mn_onset timesig staff voice
    volta label alt_label globalkey localkey pedal chord special numeral form figbass changes
    relativeroot cadence phraseend chord_type globalkey_is_minor localkey_is_minor chord_tones
    added_tones root bass_note confidence annotator automatic title composer
    {columns.VERSION_COLUMN} {columns.KIND_COLUMN} {columns.AUTHOR_COLUMN} {MEASURES_COLUMN}
""".split()
_ONLY_IF_USED = {
    *("volta", "alt_label", "special", "confidence", "annotator", "automatic", "title", "composer"),
    columns.KIND_COLUMN,
    columns.AUTHOR_COLUMN,
}


def write(analyses: Sequence[Analysis], losses: Losses) -> str:
    (analysis,) = analyses
    timeline = analysis.timeline
    if timeline is None:
        raise FormatError(
            "a DCML table places labels by bar, and this analysis has only seconds; "
            "write it as JAMS or CSV"
        )
    home = global_key(analysis)
    if count := len(persons_variants(analysis)):
        losses["variants put in alt_label, without their own times, pivots and names"] += count
    entries = entries_of(with_offers(analysis), timeline, home, losses)
    if fields := analysis.metadata.keys() - {CAUTION, GLOBAL_KEY, MODEL_RECORD}:
        losses["header fields and comments left out"] += len(fields)
    annotator = {
        "annotator": as_text_cell(analysis.annotator.name),
        "automatic": 1 if analysis.annotator.automatic else "",
    }
    persons = with_persons_alternatives(analysis)
    rows = [
        place | _label_cells(entry, home, entry.time in persons) | annotator
        for entry, place in zip(entries, _place_cells(entries, timeline), strict=True)
    ]
    rows[0] |= {
        "title": as_text_cell(analysis.title),
        "composer": as_text_cell(analysis.composer),
        columns.VERSION_COLUMN: columns.VERSION,
    }
    _list_measures(rows, entries, timeline)
    return _as_text(rows)


def _place_cells(entries: Sequence[TableEntry], timeline: Timeline) -> Iterator[_Cells]:
    starts = _starts_without_first_endings(timeline.measures)
    changes = [entry.time for entry in entries if entry.parts.figure]
    ends = dict(zip(changes, [*changes[1:], timeline.end], strict=True))
    for entry in entries:
        measure, index, since_downbeat = timeline.locate(entry.time)
        onset, start = entry.time - measure.start, starts[index]
        yield {
            "mc": index + 1,
            "mn": measure.number,
            "quarterbeats": "" if start is None else start + onset,
            "quarterbeats_all_endings": entry.time,
            "duration_qb": float(ends.get(entry.time, entry.time) - entry.time),
            "mc_onset": onset / 4,
            "mn_onset": since_downbeat / 4,
            "timesig": measure.metre,
            "staff": 1,
            "voice": 1,
            "volta": measure.ending or "",
        }


def _starts_without_first_endings(measures: Sequence[Measure]) -> list[Fraction | None]:
    """Offsets as played without repeats: None in a first ending."""
    starts: list[Fraction | None] = []
    offset = Fraction(0)
    for measure, skip in zip(measures, first_endings(measures), strict=True):
        starts.append(None if skip else offset)
        offset += 0 if skip else measure.length
    return starts


def _label_cells(entry: TableEntry, home: Key, has_persons_alternatives: bool) -> _Cells:
    parts = entry.parts
    cells: _Cells = {
        "label": parts,
        "alt_label": entry.alternatives,
        "globalkey": home,
        "localkey": write_chain((home, entry.key)),
        "pedal": entry.pedal,
        "cadence": parts.cadence,
        "phraseend": parts.phrase,
        "globalkey_is_minor": int(home.minor),
        "localkey_is_minor": int(entry.key.minor),
    }
    if parts.figure is None or entry.label is None:
        return cells
    expansion = expand(parts.figure, entry.key)
    figure, tones = expansion.figure, expansion.chord_tones
    label = replace(
        entry.label,
        harmony=expansion.harmony,
        text=str(parts.figure),
        cadence=parts.cadence,
        phrase=parts.phrase,
    )
    return cells | {
        "confidence": "" if label.confidence is None else round(label.confidence, 4),
        columns.KIND_COLUMN: kind_of(entry.label),
        columns.AUTHOR_COLUMN: author_cell(label, entry.alternatives, has_persons_alternatives),
        "chord": parts.figure,
        "special": parts.figure.numeral if parts.figure.numeral in SPECIALS else "",
        "numeral": figure.numeral,
        "form": figure.form,
        "figbass": figure.figbass,
        "changes": figure.changes,
        "relativeroot": figure.relative_root,
        "chord_type": expansion.chord_type,
        "chord_tones": ", ".join(map(str, tones)),
        "added_tones": ", ".join(map(str, expansion.added_tones)),
        "root": expansion.root,
        "bass_note": tones[0] if tones else "",
    }


def _list_measures(rows: list[_Cells], entries: Sequence[TableEntry], timeline: Timeline) -> None:
    """Put each listed measure in the row in force at its start and, in case that is deleted, in one
    half the table away.
    """
    times = [entry.time for entry in entries]
    listed: dict[int, list[str]] = {}
    for index, text in measure_entries(timeline.measures):
        row = max(bisect_right(times, timeline.measures[index].start) - 1, 0)
        for each in {row, (row + len(rows) // 2) % len(rows)}:
            listed.setdefault(each, []).append(text)
    for row, texts in listed.items():
        rows[row][MEASURES_COLUMN] = cell = " ".join(texts)
        if len(cell) > csv.field_size_limit():
            raise FormatError(
                f"one label lasts through {len(texts):,} irregular bars, which is more than a "
                "cell of a DCML table can list; write the analysis as .jams or .rntxt"
            )


def _as_text(rows: Sequence[_Cells]) -> str:
    unused = {name for name in _ONLY_IF_USED if all(row.get(name, "") == "" for row in rows)}
    names = [name for name in _ORDER if name not in unused]
    text = io.StringIO()
    writer = csv.DictWriter(text, names, extrasaction="ignore", delimiter="\t", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
