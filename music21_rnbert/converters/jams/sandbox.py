"""The exact form of an analysis, as JSON for an annotation's sandbox.

Times are fractions in text, so nothing is rounded. Fields at their default are left out.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.chord import Chord, Quality
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Author, Label, Mark, Variant
from music21_rnbert.core.limits import MAX_QUARTERS
from music21_rnbert.core.pitch import Interval, note_name, parse_note
from music21_rnbert.core.tempo import TempoMap
from music21_rnbert.core.timeline import Measure, Metre, Span, Timeline

NAME = "music21_rnbert"
VERSION = 2

Json = Mapping[str, Any]

_FLAGS = {"cadential", "unknown", "slow", "starts_repeat", "ends_repeat"}
_TEXTS = {"text", "cadence", "phrase", "suffix", "author", "name"}
_WHOLE_NUMBERS = {"inversion", "number", "ending", "key_signature"}
_INTERVALS = {"added", "omitted", "other_bass"}
_SINGLE_VALUES = _FLAGS | _TEXTS | _WHOLE_NUMBERS | {"confidence"}


def dump(analysis: Analysis) -> Json:
    """The timeline, labels, variants and marks. Labels refer to a list of harmonies by index."""
    harmonies: dict[Harmony, int] = {}
    labels = [_dump_label(label, harmonies) for label in analysis]
    variants = [
        {"name": name, "labels": [_dump_label(label, harmonies) for label in others]}
        for name, others in analysis.variants
    ]
    return _given(
        timeline=analysis.timeline and _dump_timeline(analysis.timeline),
        harmonies=[_dump_harmony(harmony) for harmony in harmonies],
        labels=labels,
        variants=variants,
        marks=[[str(mark.time), mark.cadence, mark.phrase] for mark in analysis.marks],
    )


def load(stored: Json) -> Analysis:
    """Raises one of Python's own errors if the form is damaged."""
    _check_types(stored)
    harmonies = [_load_harmony(harmony) for harmony in stored.get("harmonies", ())]
    return Analysis(
        [_load_label(label, harmonies) for label in stored.get("labels", ())],
        _load_timeline(stored["timeline"]) if "timeline" in stored else None,
        marks=tuple(Mark(_exact(time), *signs) for time, *signs in stored.get("marks", ())),
        variants=tuple(
            Variant(each["name"], tuple(_load_label(label, harmonies) for label in each["labels"]))
            for each in stored.get("variants", ())
        ),
    )


def with_authors_of_version_1(analysis: Analysis) -> Analysis:
    """Version 1 told a person's label among our model's only by a confidence of 1, or none."""
    labels = [
        replace(label, author=Author.MODEL)
        if label.confidence is not None and label.confidence < 1
        else replace(label, confidence=None)
        for label in analysis
    ]
    return replace(analysis, labels=labels)


def _check_types(stored: Any, name: str = "") -> None:
    """Go through every value, which takes the name of the field that it is in."""
    if isinstance(stored, Mapping):
        for field, value in stored.items():
            if field in _SINGLE_VALUES and isinstance(value, list | Mapping):
                raise TypeError(field)
            _check_types(value, field)
    elif isinstance(stored, list):
        for value in stored:
            _check_types(value, name)
    elif not _is_valid(stored, name):
        raise TypeError(name)


def _is_valid(value: Any, name: str) -> bool:
    if name in _TEXTS or name == "marks":
        return isinstance(value, str)
    if name in _WHOLE_NUMBERS:
        return isinstance(value, int) and abs(value) < 1e18
    if name in _INTERVALS:
        return isinstance(value, int) and abs(value) <= 999
    if name in ("confidence", "seconds", "alternatives") and value is not None:
        return abs(value) < math.inf
    return name not in _FLAGS or isinstance(value, bool)


def _given(**fields: Any) -> Json:
    return {
        name: value
        for name, value in fields.items()
        if value is not False and value not in (None, "", [])
    }


def _exact(text: str) -> Fraction:
    numerator, _, denominator = text.partition("/")
    time = Fraction(int(numerator), int(denominator or 1))
    MAX_QUARTERS.check(abs(time), FormatError)
    return time


def _dump_label(label: Label, harmonies: dict[Harmony, int]) -> Json:
    def index(harmony: Harmony) -> int:
        return harmonies.setdefault(harmony, len(harmonies))

    position = label.position
    return _given(
        start=str(label.start),
        end=str(label.end),
        # These three are for other programs; they follow from the rest.
        bar=position and position.measure.name,
        beat=position and str(position.beat),
        figure=label.key and label.figure,
        harmony=index(label.harmony),
        text=label.text,
        pivot=label.pivot and index(label.pivot),
        pedal=None if label.pedal is None else note_name(label.pedal),
        cadence=label.cadence,
        phrase=label.phrase,
        confidence=label.confidence,
        alternatives=[[index(other.harmony), other.probability] for other in label.alternatives],
        author=None if label.author is Author.PERSON else label.author.value,
    )


def _load_label(stored: Json, harmonies: list[Harmony]) -> Label:
    return Label(
        Span(_exact(stored["start"]), _exact(stored["end"])),
        harmonies[stored["harmony"]],
        text=stored.get("text", ""),
        pivot=harmonies[stored["pivot"]] if "pivot" in stored else None,
        pedal=parse_note(stored["pedal"]) if "pedal" in stored else None,
        cadence=stored.get("cadence", ""),
        phrase=stored.get("phrase", ""),
        confidence=stored.get("confidence"),
        alternatives=tuple(
            Alternative(harmonies[index], probability)
            for index, probability in stored.get("alternatives", ())
        ),
        author=Author(stored.get("author", Author.PERSON)),
    )


def _dump_harmony(harmony: Harmony) -> Json:
    return _given(
        key=harmony.key and str(harmony.key),
        chord=harmony.chord and _dump_chord(harmony.chord),
        applied_to=[str(key) for key in harmony.applied_to],
        cadential=harmony.cadential,
        unknown=harmony.unknown,
    )


def _load_harmony(stored: Json) -> Harmony:
    return Harmony(
        Key.parse(stored["key"]) if "key" in stored else None,
        _load_chord(stored["chord"]) if "chord" in stored else None,
        tuple(map(Key.parse, stored.get("applied_to", ()))),
        cadential=stored.get("cadential", False),
        unknown=stored.get("unknown", False),
    )


def _dump_chord(chord: Chord) -> Json:
    return _given(
        root=note_name(chord.root),
        quality=chord.quality.value,
        inversion=chord.inversion,
        added=[list(tone) for tone in sorted(chord.added)],
        omitted=sorted(chord.omitted),
        other_bass=chord.other_bass and list(chord.other_bass),
    )


def _load_chord(stored: Json) -> Chord:
    return Chord(
        parse_note(stored["root"]),
        Quality(stored["quality"]),
        stored["inversion"],
        added=frozenset(Interval(*tone) for tone in stored.get("added", ())),
        omitted=frozenset(stored.get("omitted", ())),
        other_bass=Interval(*stored["other_bass"]) if "other_bass" in stored else None,
    )


def _dump_timeline(timeline: Timeline) -> Json:
    tempo = timeline.tempo
    return {
        "measures": [_dump_measure(measure) for measure in timeline.measures],
        "offsets": [str(offset) for offset in tempo.offsets],
        "seconds": list(tempo.seconds),
    }


def _load_timeline(stored: Json) -> Timeline:
    tempo = TempoMap(tuple(map(_exact, stored["offsets"])), tuple(stored["seconds"]))
    return Timeline(tuple(map(_load_measure, stored["measures"])), tempo)


def _dump_measure(measure: Measure) -> Json:
    return _given(
        start=str(measure.start),
        length=str(measure.length),
        number=measure.number,
        metre=str(measure.metre),
        slow=measure.metre.slow,
        lead=str(measure.lead or ""),
        suffix=measure.suffix,
        ending=measure.ending,
        key_signature=measure.key_signature,
        starts_repeat=measure.starts_repeat,
        ends_repeat=measure.ends_repeat,
    )


def _load_measure(stored: Json) -> Measure:
    numerator, denominator = map(int, stored["metre"].split("/"))
    return Measure(
        _exact(stored["start"]),
        _exact(stored["length"]),
        int(stored["number"]),
        Metre(numerator, denominator, stored.get("slow", False)),
        lead=_exact(stored.get("lead", "0")),
        suffix=stored.get("suffix", ""),
        ending=stored.get("ending"),
        key_signature=stored.get("key_signature"),
        starts_repeat=stored.get("starts_repeat", False),
        ends_repeat=stored.get("ends_repeat", False),
    )
