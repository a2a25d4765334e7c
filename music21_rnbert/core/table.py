"""Labels as flat rows."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Label
from music21_rnbert.core.pitch import note_name
from music21_rnbert.core.relations import degree_of, family_of, relative_key
from music21_rnbert.core.timeline import Position


def label_rows(
    labels: Iterable[Label],
    annotator: str,
    seconds: Callable[[Fraction], float],
    main_key: Key | None,
) -> list[dict[str, Any]]:
    """One row a label, with None for what the analysis does not say."""
    return [
        _time_cells(label, position := label.position, seconds)
        | _harmony_cells(label, annotator)
        | _relation_cells(label.harmony, main_key)
        | _context_cells(label, position)
        for label in labels
    ]


def _time_cells(
    label: Label, position: Position | None, seconds: Callable[[Fraction], float]
) -> dict[str, Any]:
    return {
        "bar": position.measure.number if position else None,
        "ending": position.measure.ending if position else None,
        "beat": float(position.beat) if position else None,
        "offset": float(label.start) if position else None,
        "quarters": float(label.span.length) if position else None,
        "start_seconds": seconds(label.start),
        "end_seconds": seconds(label.end),
    }


def _harmony_cells(label: Label, annotator: str) -> dict[str, Any]:
    chord, applied_to = label.chord, label.harmony.applied_to
    return {
        "key": str(label.key) if label.key else None,
        "figure": label.figure,
        "tonicized": str(applied_to[-1]) if applied_to else None,
        "root": note_name(chord.root) if chord else None,
        "quality": chord.quality.name.lower().replace("_", " ") if chord else None,
        "inversion": chord.inversion if chord else None,
        "bass": note_name(chord.bass) if chord else None,
        "pitches": " ".join(label.pitch_names),
        "pedal": None if label.pedal is None else note_name(label.pedal),
        "cadence": label.cadence,
        "phrase": label.phrase,
        "confidence": label.confidence,
        "alternatives": "; ".join(map(str, label.alternatives)),
        "label": label.text,
        "annotator": annotator,
        "author": label.author.value,
    }


@lru_cache(maxsize=1 << 14)
def _relation_cells(harmony: Harmony, main_key: Key | None) -> dict[str, Any]:
    key, family = harmony.key, family_of(harmony)
    return {
        "main_key": main_key and str(main_key),
        "local_key": key and main_key and relative_key(key, main_key),
        "mode": key and ("minor" if key.minor else "major"),
        "degree": degree_of(harmony),
        "family": family and family.value,
    }


def _context_cells(label: Label, position: Position | None) -> dict[str, Any]:
    return {
        "pivot": str(Alternative(label.pivot)) if label.pivot else None,
        "metre": str(position.measure.metre) if position else None,
        "metric_position": _metric_position(position) if position else None,
    }


def _metric_position(position: Position) -> str:
    metre, time = position.measure.metre, position.since_downbeat
    if not time:
        return "downbeat"
    if time % metre.beat_length:
        return "offbeat"
    halves_bar = 2 * time == metre.bar_length and time > metre.beat_length
    return "strong beat" if halves_bar else "weak beat"
