"""Labels as flat rows."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any

from music21_rnbert.core.label import Label
from music21_rnbert.core.pitch import note_name


def label_rows(
    labels: Iterable[Label], annotator: str, seconds: Callable[[Fraction], float]
) -> list[dict[str, Any]]:
    """One row a label, with None for what the analysis does not say."""
    return [_time_cells(label, seconds) | _harmony_cells(label, annotator) for label in labels]


def _time_cells(label: Label, seconds: Callable[[Fraction], float]) -> dict[str, Any]:
    position = label.position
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
