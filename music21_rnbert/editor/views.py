"""The session as the page needs it. Times are ticks, and markup is escaped here."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notes import to_quarters, to_ticks
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import sounding_in
from music21_rnbert.editor import edits
from music21_rnbert.editor.session import Session
from music21_rnbert.editor.sound import voicing
from music21_rnbert.editor.typed import as_typed, keys_around
from music21_rnbert.page import typeset
from music21_rnbert.page.rows import PageRow, doubt_marks, make_rows, percent

Json = dict[str, Any]
_MOST_CHOICES = 9  # one for each digit
_AUTHORS = {Author.PERSON: "persons", Author.MODEL_IN_PERSONS_KEY: "persons-key", Author.MODEL: ""}


def rows_beside(session: Session) -> list[PageRow]:
    """The other analyses and, beside a person's own, the model's."""
    is_draft = session.analysis.annotator.is_our_model
    return make_rows([*session.others, *([] if is_draft else [session.follower.unaided])])


def state(session: Session) -> Json:
    """All that an edit can change."""
    analysis = session.analysis
    assert analysis.timeline
    own = PageRow(0, analysis, "", is_draft=True)
    notes = (
        (measures[0].start, analysis.metadata.get(edits.note_entry(name)))
        for name, measures in analysis.timeline.bars.items()
    )
    return {
        "revision": session.revision,
        "problem": session.problem,
        "notices": session.notices,
        "canUndo": session.can_undo,
        "canRedo": session.can_redo,
        "analyst": None if analysis.annotator.is_our_model else analysis.annotator.name,
        "row": row(own),
        "notes": [(to_ticks(time), text) for time, text in notes if text],
    }


def row(shown: PageRow) -> Json:
    analysis = shown.analysis
    changes = {label.start for label in analysis.key_changes}
    marks = {label.start: "‖" for label in analysis if "}" in label.phrase}
    marks |= {
        time: f"{name} {marks.get(time, '')}".strip() for time, name in shown.cadences.items()
    }
    return {
        "name": shown.name,
        "labels": [_label(label, label.start in changes) for label in analysis],
        "cadences": [(to_ticks(time), text) for time, text in sorted(marks.items())],
        "pedals": [
            (to_ticks(span.start), to_ticks(span.end), f"{typeset.note_in_words(note)} pedal")
            for span, note in shown.pedals
        ],
    }


def _label(label: Label, with_key: bool) -> Json:
    text = typeset.label_text(label, with_key=with_key or bool(label.pivot))
    return {
        "start": to_ticks(label.start),
        "end": to_ticks(label.end),
        "html": text.html,
        "ems": round(text.width, 2),
        "says": as_typed(label.harmony, label.pivot) if label.key else label.printed,
        "key": typeset.key_name(label.key) if label.key else "",
        "showsKey": with_key,
        "author": _AUTHORS[label.author],
        "doubt": "" if label.author is Author.PERSON else doubt_marks(label),
    }


def details(session: Session, time: Fraction) -> Json:
    """What the panel says about a moment, and the readings that it offers there."""
    analysis = session.analysis
    assert analysis.timeline
    label, position = analysis.at_time(time), analysis.timeline.locate(time)
    about = {
        "place": f"Bar {position.measure.name}, beat {round(float(position.beat), 2):g}",
        "bar": position.measure.name,
        "note": analysis.metadata.get(edits.note_entry(position.measure.name), ""),
    }
    if label is None:
        return about | {"choices": [], "figure": "", "pitches": []}
    key, _ = keys_around(analysis, label)
    passage = edits.key_passage(analysis, time)
    return (
        about
        | reading(label, key)
        | {
            "figure": as_typed(label.harmony, label.pivot) if label.pivot else label.figure,
            "confidence": "" if label.author is Author.PERSON else percent(label.confidence),
            "keyName": typeset.key_in_words(key),
            "keyUntil": to_ticks(passage.end),
            "nearKeys": [typeset.key_name(each) for each in _near_keys(key)],
            "pedalNotes": [typeset.note_in_words(key.tonic + fifths) for fifths in (0, 1)],
            "choices": _choices(session, label, time, key),
        }
    )


def reading(label: Label, key: Key | None = None) -> Json:
    """One chord: how it looks, its spelled notes and its sound. `key` goes without saying."""
    return {
        "html": typeset.label_text(label, with_key=bool(label.pivot) or label.key != key).html,
        "tones": typeset.tones(label),
        "pitches": voicing(label),
    }


def _near_keys(key: Key) -> list[Key]:
    """The key itself, the five that are closely related to it, and its parallel."""
    modes = (key.minor, not key.minor)
    near = [Key(key.signature + step + 3 * minor, minor) for minor in modes for step in (0, 1, -1)]
    return [*near, Key(key.tonic, not key.minor)]


def _choices(session: Session, label: Label, time: Fraction, key: Key) -> list[Json]:
    reasons: dict[Harmony, dict[str, None]] = {}
    for harmony, reason in _other_readings(session, label, time):
        if harmony.key and harmony.chord and harmony != label.harmony:
            reasons.setdefault(harmony, {})[reason] = None
    return [
        reading(replace(label, harmony=harmony, pivot=None, text=""), key)
        | {"text": as_typed(harmony), "why": ", ".join(filter(None, why))}
        for harmony, why in list(reasons.items())[:_MOST_CHOICES]
    ]


def _other_readings(
    session: Session, label: Label, time: Fraction
) -> Iterator[tuple[Harmony, str]]:
    """The model's, and then those of the other analysts during the label."""
    unaided = session.follower.unaided.at_time(time)
    drafted = label if label.confidence is not None and label.start == time else unaided
    if drafted:
        yield drafted.harmony, percent(drafted.confidence)
        yield from ((each.harmony, percent(each.probability)) for each in drafted.alternatives)
    yield from ((each.harmony, "variant") for each in label.alternatives if not each.probability)
    for other in make_rows(session.others):
        for index in sounding_in(other.analysis, Span(time, label.end)):
            yield other.analysis[index].harmony, other.name


def time_of(analysis: Analysis, ticks: int) -> Fraction:
    """The exact time that the page means: a label may start between two ticks."""
    index = bisect_left(analysis.labels, ticks, key=lambda label: to_ticks(label.start))
    is_start = index < len(analysis) and to_ticks(analysis[index].start) == ticks
    return analysis[index].start if is_start else to_quarters(ticks)
