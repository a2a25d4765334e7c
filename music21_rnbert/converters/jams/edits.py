"""Let another program's edits to the observations win over the exact form in the sandbox."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.converters.jams.tracks import (
    CHORD,
    KEY,
    ROMAN,
    Tracks,
    observation_at,
    to_labels,
    to_tracks,
)
from music21_rnbert.converters.timed import Segment
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import RnbertWarning
from music21_rnbert.core.label import Author, Label, Variant
from music21_rnbert.core.timeline import Span

_SAME_TIME = 0.002  # seconds; enough for a program that saves milliseconds


def with_edits(exact: Analysis, found: Tracks, source: str) -> Analysis:
    """The stored analysis if the tracks are as we wrote them, and otherwise what they now say."""
    written = to_tracks(exact)
    edited = {name for name, track in found.items() if not _same(track, written.get(name, ()))}
    if not edited:
        return exact

    # Numerals and chord symbols say the same thing twice, so the untouched copy is out of date.
    stale = ROMAN if ROMAN not in edited else CHORD if CHORD not in edited else None
    if ROMAN in edited:
        written, found = _without_outdated_numerals(written, found)
    before, after = (_without(stale, tracks, written) for tracks in (written, found))
    labels = to_labels(after)
    placed = _placed(labels, exact)
    outcome = (
        "their times have changed, so the analysis is read in seconds, without bars or marks"
        if placed is None
        else "the edited labels are read as they now stand"
    )
    message = f"{source}: the {' and '.join(sorted(edited))} observations were edited; {outcome}"
    warnings.warn(message, RnbertWarning, stacklevel=2)
    exact, slack = (_in_seconds(exact), _SAME_TIME) if placed is None else (exact, 0)
    unedited = Analysis(to_labels(before), None)
    restored = [_restored(label, exact, unedited, slack) for label in placed or labels]
    return replace(exact, labels=restored)


def _same(found: Sequence[Segment], written: Sequence[Segment]) -> bool:
    return len(found) == len(written) and all(
        max(abs(a.start - b.start), abs(a.end - b.end)) < _SAME_TIME and _says(a) == _says(b)
        for a, b in zip(found, written, strict=True)
    )


def _says(segment: Segment) -> object:
    value = segment.value
    return (value["tonic"], value["chord"]) if isinstance(value, dict) else value


def _without_outdated_numerals(written: Tracks, found: Tracks) -> tuple[Tracks, Tracks]:
    """Beside edited numerals, an untouched one gives way if its chord symbol or key was edited."""

    def is_retyped(numeral: Segment, name: str) -> bool:
        now, was = (observation_at(numeral, tracks.get(name, ())) for tracks in (found, written))
        return bool(now and was and now.value != was.value)

    outdated = {
        _moment(numeral.start)
        for numeral in written.get(ROMAN, ())
        if (now := observation_at(numeral, found[ROMAN]))
        and _same([now], [numeral])
        and CHORD in found
        and (is_retyped(numeral, CHORD) or is_retyped(numeral, KEY))
    }

    def rest(tracks: Tracks) -> Tracks:
        numerals = [each for each in tracks.get(ROMAN, ()) if _moment(each.start) not in outdated]
        return {**tracks, ROMAN: numerals}

    return rest(written), rest(found)


def _without(stale: str | None, tracks: Tracks, written: Tracks) -> Tracks:
    kept = {name: track for name, track in tracks.items() if name != stale}
    if stale == CHORD:
        doubled = {_moment(segment.start) for segment in written.get(ROMAN, ())}
        kept[CHORD] = [s for s in written[CHORD] if _moment(s.start) not in doubled]
    elif stale == ROMAN and CHORD not in tracks:
        return tracks
    return kept


def _in_seconds(exact: Analysis) -> Analysis:
    def timed(labels: Sequence[Label]) -> tuple[Label, ...]:
        spans = (Span(*(Fraction(exact.seconds(t)) for t in (x.start, x.end))) for x in labels)
        return tuple(replace(label, span=span) for label, span in zip(labels, spans, strict=True))

    variants = tuple(Variant(name, timed(labels)) for name, labels in exact.variants)
    return Analysis(timed(exact.labels), None, variants=variants)


def _placed(labels: list[Label], exact: Analysis) -> list[Label] | None:
    """The labels in the stored analysis's time, or None if one has a boundary that is new."""
    times = {
        _moment(exact.seconds(time)) + slack: time
        for slack in (-1, 1, 0)
        for label in exact
        for time in (label.start, label.end)
    }
    placed = []
    for label in labels:
        start, end = times.get(_moment(label.start)), times.get(_moment(label.end))
        if start is None or end is None or end <= start:
            return None
        placed.append(replace(label, span=Span(start, end)))
    return placed


def _restored(label: Label, exact: Analysis, unedited: Analysis, slack: float) -> Label:
    """The stored label if this one still says the same. One that changed or grew is a person's;
    if only its key changed, just the key is.
    """
    original = exact.at_time(label.start + slack)
    if original is None:
        return replace(label, confidence=None)
    as_written = unedited.at_time(exact.seconds((original.start + original.end) / 2))
    if label.start > original.start + slack:
        original = replace(original, cadence="", phrase="", pivot=None)
    author, has_grown = Author.PERSON, label.end > original.end + slack
    if as_written is None or as_written.harmony != label.harmony:
        is_same_chord = as_written and (as_written.text, as_written.chord) == (
            label.text,
            label.chord,
        )
        if is_same_chord and not has_grown and original.author is not Author.PERSON:
            author = Author.MODEL_IN_PERSONS_KEY
        original = replace(original, harmony=label.harmony, text=label.text, pivot=None)
    elif not has_grown:
        return replace(original, span=label.span)
    return replace(original, span=label.span).taken_over(author)


def _moment(seconds: float | Fraction) -> int:
    return round(seconds / _SAME_TIME)
