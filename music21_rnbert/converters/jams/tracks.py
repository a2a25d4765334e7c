"""An analysis as every JAMS tool sees it: a track of observations in each namespace."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from music21_rnbert.converters.jams import values
from music21_rnbert.converters.timed import ROUNDING, Segment, are_apart, chord_symbol
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.notation.harte import parse_harte
from music21_rnbert.core.pitch import parse_note, pitch_class

ROMAN, CHORD, KEY = "chord_roman", "chord", "key_mode"
Tracks = Mapping[str, Sequence[Segment]]
"""By namespace. A `chord_roman` value is a dictionary; the others are text."""


def to_tracks(analysis: Analysis) -> Tracks:
    """The tracks that have anything to say; `chord` is always there."""
    romans: list[Segment] = []
    chords: list[Segment] = []
    keys: list[Segment] = []
    for label in analysis:
        start, end = (max(analysis.seconds(time), 0.0) for time in (label.start, label.end))
        if not are_apart(start, end):
            continue
        segment = Segment(start, end, chord_symbol(label), confidence=label.confidence)
        chords.append(segment)
        if label.key is None:
            continue
        if figure := values.write_roman(label.harmony):
            tonic, mode = values.tonic_name(label.key), values.mode_name(label.key)
            romans.append(segment._replace(value={"tonic": tonic, "chord": figure, "mode": mode}))
        key = values.write_key_mode(label.key)
        if keys and (keys[-1].value, keys[-1].end) == (key, start):
            start = keys.pop().start
        keys.append(Segment(start, end, key))
    tracks = {ROMAN: romans, CHORD: chords, KEY: keys}
    return {name: track for name, track in tracks.items() if track or name == CHORD}


def to_labels(tracks: Tracks) -> list[Label]:
    """Labels in seconds: the numerals, and the chord symbols wherever there is no numeral."""
    romans, chords, keys = (tracks.get(name, ()) for name in (ROMAN, CHORD, KEY))
    labels = []
    minor_tonics = _minor_tonics(romans)
    for segment in romans:
        harmony = _numeral(segment, _key_over(segment, keys), minor_tonics)
        harmony = _refined(harmony, observation_at(segment, chords))
        labels.append(_label(segment, harmony, segment.value["chord"]))
    for whole in chords:
        for segment in _outside(whole, romans):
            harmony = _chord(segment)
            if keys and (key := _key_over(segment, keys)):
                harmony = replace(harmony, key=key)
            labels.append(_label(segment, harmony, segment.value))
    return sorted(labels, key=lambda label: label.start) if romans else labels


def _label(segment: Segment, harmony: Harmony, text: str) -> Label:
    return Label(segment.span, harmony, text, confidence=segment.confidence)


def _chord(segment: Segment) -> Harmony:
    try:
        return parse_harte(segment.value)
    except FormatError as error:
        raise _blamed(error, CHORD, segment) from error


def _numeral(segment: Segment, key: Key | None, minor_tonics: set[str]) -> Harmony:
    value = segment.value
    minor = value["mode"] == "minor" if "mode" in value else value["tonic"] in minor_tonics
    try:
        tonic = parse_note(value["tonic"])
        if key and pitch_class(key.tonic) == pitch_class(tonic):
            minor = key.minor
        return values.parse_roman(value["chord"], Key(tonic, minor))
    except FormatError as error:
        raise _blamed(error, ROMAN, segment) from error


def _minor_tonics(romans: Sequence[Segment]) -> set[str]:
    """The tonics whose own chord is more often minor than major, for files that give no mode."""
    lead: Counter[str] = Counter()
    for segment in romans:
        numeral = segment.value["chord"].rstrip("0123456789d")
        lead[segment.value["tonic"]] += {"i": 1, "I": -1}.get(numeral, 0)
    return set(+lead)


def _refined(harmony: Harmony, symbol: Segment | None) -> Harmony:
    """Take the chord symbol's exact tones if the numeral is just their nearest figure."""
    if symbol is None:
        return harmony
    exact = replace(harmony, chord=_chord(symbol).chord)
    return exact if values.write_roman(exact) == values.write_roman(harmony) else harmony


def _key_over(segment: Segment, keys: Sequence[Segment]) -> Key | None:
    key = observation_at(segment, keys)
    if key is None:
        return None
    try:
        return values.parse_key_mode(key.value)
    except FormatError as error:
        raise _blamed(error, KEY, key) from error


def observation_at(segment: Segment, track: Sequence[Segment]) -> Segment | None:
    """The observation of another track at the middle of this one."""
    middle = (segment.start + segment.end) / 2
    index = bisect_right(track, middle, key=lambda other: other.start) - 1
    return track[index] if index >= 0 and middle < track[index].end else None


def _outside(segment: Segment, track: Sequence[Segment]) -> Iterator[Segment]:
    """The parts of a segment that another track leaves uncovered."""
    start = segment.start
    for index in range(bisect_right(track, start, key=lambda other: other.end), len(track)):
        other = track[index]
        if other.start >= segment.end:
            break
        if other.start - start > ROUNDING:
            yield segment._replace(start=start, end=other.start)
        start = other.end
    if start == segment.start:
        yield segment
    elif segment.end - start > ROUNDING:
        yield segment._replace(start=start)


def _blamed(error: FormatError, namespace: str, segment: Segment) -> FormatError:
    return FormatError(f"{namespace} observation {segment.place} at {segment.start:g} s: {error}")
