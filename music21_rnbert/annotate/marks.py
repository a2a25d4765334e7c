"""The texts that stand beside the numerals, keys and cadences, as the user may have edited them."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.adapters.streams.values import from_music21_key
from music21_rnbert.annotate.standing import LabelRow
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.notation.figures import write_figure

_PHRASE_END = "||"


def cadence_texts(analysis: Analysis) -> dict[Fraction, str]:
    """What is printed, by time. There is no place after the last bar."""
    return {
        time: text
        for time, cadence, phrase in (*map(Mark.of, analysis), *analysis.marks)
        if time < analysis[-1].end
        and (text := " ".join(filter(None, (cadence, _PHRASE_END * ("}" in phrase)))))
    }


def with_edited_cadences(
    analysis: Analysis, was: Mapping[Fraction, str], now: Mapping[Fraction, str]
) -> Analysis:
    """Typing, moving or deleting a printed cadence makes the label under it the user's."""
    edited = {
        time: Mark(time, text.replace(_PHRASE_END, "").strip(), "}" * (_PHRASE_END in text))
        for time in was.keys() | now.keys()
        if (text := now.get(time, "")) != was.get(time)
    }
    if not edited:
        return analysis
    touched = {label.start for time in edited if (label := analysis.at_time(time))}
    marks = {mark.time: mark for mark in analysis.marks} | edited
    labels = []
    for label in analysis:
        if label.start in touched:
            _, cadence, phrase = marks.pop(label.start, Mark.of(label))
            label = replace(label.taken_over(), cadence=cadence, phrase=phrase)
        labels.append(label)
    between = sorted(mark for mark in marks.values() if mark.cadence or mark.phrase)
    return replace(analysis, labels=labels, marks=tuple(between))


def with_edited_keys(analysis: Analysis, written: Analysis, row: LabelRow) -> Analysis:
    """A key change that was retyped, added, moved or deleted sets the key of its passage.

    The chords stay, and are named in that key. A numeral that was itself edited keeps its own.
    """
    origins, labels = row.origins, {label.start: label for label in analysis}
    held = printed = inserted = None
    for time in sorted(origins.keys() | row.key_changes.keys() | labels.keys()):
        was = written.at_time(time) if time in origins else None
        starts_key = time in origins and origins[time].starts_key
        if time in row.key_changes:
            printed = from_music21_key(row.key_changes[time].element.key)
            held = None if was and starts_key and was.key == printed else printed
        elif starts_key:
            held = printed
        elif was and was.key != inserted:
            held = None  # bars were cut or repeated, and this is another passage
        inserted = was.key if was else inserted
        label = labels.get(time)
        if held and label and was and label.harmony == was.harmony and label.key != held:
            labels[time] = _heard_in(label, held)
    return replace(analysis, labels=list(labels.values()))


def _heard_in(label: Label, key: Key) -> Label:
    harmony = label.harmony.heard_in(key)
    author = Author.PERSON if label.author is Author.PERSON else Author.MODEL_IN_PERSONS_KEY
    pivot = label.pivot if label.pivot and label.pivot.key != key else None
    text = write_figure(harmony) if harmony.chord else label.text
    return replace(label.taken_over(author), harmony=harmony, text=text, pivot=pivot)
