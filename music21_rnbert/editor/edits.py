"""What a person can do to an analysis. Each edit gives a new one, for the model to follow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction

from music21_rnbert.converters.romantext.header import placed_name, read_annotator
from music21_rnbert.core.analysis import CAUTION, Analysis, Annotator
from music21_rnbert.core.authorship import is_persons
from music21_rnbert.core.errors import AnalysisError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label, Mark
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Span
from music21_rnbert.core.variants import sounding_in
from music21_rnbert.proofreading.keys import read_in


def label_at(analysis: Analysis, time: Fraction) -> Label:
    if (label := analysis.at_time(time)) is None:
        raise AnalysisError("There is no chord here; type one first.")
    return label


def neighbours(analysis: Analysis, label: Label) -> tuple[Label | None, Label | None]:
    """The labels that touch this one."""
    index = sounding_in(analysis, label.span).start
    before = analysis[index - 1] if index and analysis[index - 1].end == label.start else None
    return before, analysis.at_time(label.end)


def set_chord(
    analysis: Analysis, time: Fraction, harmony: Harmony, pivot: Harmony | None = None
) -> Analysis:
    """Name the chord that starts at `time`. Inside a label, that adds one."""
    was = analysis.at_time(time)
    if was and was.start == time:
        own = _as_persons(was)
        is_same = own.harmony == harmony
        pivot = pivot or (own.pivot if is_same and was.author is Author.PERSON else None)
        return _put(analysis, [replace(_reading(own, harmony), pivot=pivot)])
    assert analysis.timeline
    later = (label.start for label in analysis if label.start > time)
    span = Span(time, was.end if was else next(later, analysis.timeline.end))
    new = Label(span, harmony, write_figure(harmony), pivot, was.pedal if was else None)
    return _put(analysis, [replace(was, span=Span(was.start, time)), new] if was else [new])


def accept(analysis: Analysis, span: Span) -> Analysis:
    """Make the labels in `span` a person's as they stand, with the cadences that they show."""
    accepted: list[Label] = []
    for index in sounding_in(analysis, span):
        label, before = analysis[index], analysis[index - 1] if index else None
        if label.author is Author.PERSON:
            continue
        before = accepted[-1] if accepted and accepted[-1].end == label.start else before
        if before and before.author is Author.PERSON and _only_prolongs(label, before):
            accepted[-1:] = [each for each in accepted[-1:] if each is not before]
            accepted.append(replace(before, span=Span(before.start, label.end)))
        else:
            accepted.append(label.taken_over())
    marks = [
        Mark(mark.time, mark.cadence)
        for mark in analysis.marks
        if mark.cadence and any(each.start <= mark.time < each.end for each in accepted)
    ]
    return _put(analysis, accepted, marks)


def release(analysis: Analysis, span: Span) -> Analysis:
    """Give the labels in `span` back to the model."""
    labels = [replace(each, author=Author.MODEL) for each in _within(analysis, span)]
    released = _put(analysis, labels)
    return replace(released, marks=tuple(m for m in released.marks if is_persons(m, released)))


def delete(analysis: Analysis, span: Span) -> Analysis:
    """The chord before lasts through `span` or, if there is none, the one after starts earlier."""
    gone = _within(analysis, span)
    before, after = neighbours(analysis, gone[0])[0], neighbours(analysis, gone[-1])[1]
    if (heir := before or after) is None:
        raise AnalysisError("No other chord could take its place; type NC for no chord.")
    grown = Span(min(heir.start, gone[0].start), max(heir.end, gone[-1].end))
    return _put(analysis, [replace(_as_persons(heir), span=grown)])


def move_start(analysis: Analysis, time: Fraction, to: Fraction) -> Analysis:
    """Move the start of the label at `time`. The labels on both sides become a person's."""
    label = label_at(analysis, time)
    before, _ = neighbours(analysis, label)
    passed = analysis[: sounding_in(analysis, label.span).start]
    is_too_early = to <= before.start if before else any(each.end > to for each in passed)
    if is_too_early or to >= label.end:
        raise AnalysisError("A chord would be left with no time; delete it instead.")
    shortened = [replace(_as_persons(before), span=Span(before.start, to))] if before else []
    return _put(analysis, [*shortened, replace(_as_persons(label), span=Span(to, label.end))])


def key_passage(analysis: Analysis, time: Fraction) -> Span:
    """From the label at `time` to the end of its phrase, of its key, or of the model's draft."""
    first = last = label_at(analysis, time)
    for label in analysis[sounding_in(analysis, first.span).stop :]:
        ends_phrase = last is not first and (last.cadence or "}" in last.phrase)
        ends_draft = label.author is Author.PERSON and last.author is not Author.PERSON
        if ends_phrase or ends_draft or label.key != first.key:
            break
        last = label
    return Span(first.start, last.end)


def set_key(analysis: Analysis, span: Span, key: Key) -> Analysis:
    """The same chords, counted from another key. The model may still change its own."""
    return _in_key(analysis, span, lambda harmony: harmony.heard_in(key))


def read_figures_in(analysis: Analysis, span: Span, key: Key) -> Analysis:
    """The same figures under another key, as when a change of key was forgotten."""
    return _in_key(analysis, span, lambda harmony: read_in(harmony, key))


def toggle_pivot(analysis: Analysis, time: Fraction) -> Analysis:
    """Read the chord on either side of a change of key in both keys, or stop doing so."""
    label = label_at(analysis, time)
    own, (before, after) = _as_persons(label), neighbours(analysis, label)
    if label.pivot:
        return _put(analysis, [replace(own, pivot=None)])
    if label.chord and before and before.key and before.key != label.key:
        return _put(analysis, [replace(own, pivot=label.harmony.heard_in(before.key))])
    if label.chord and after and after.key and after.key != label.key:
        in_new_key = _reading(own, label.harmony.heard_in(after.key))
        return _put(analysis, [replace(in_new_key, pivot=label.harmony)])
    raise AnalysisError("The key does not change here. Type both readings, as in vi G: ii.")


def set_cadence(analysis: Analysis, time: Fraction, cadence: str) -> Analysis:
    """Mark a cadence at any moment, or with "" take it away."""
    label = label_at(analysis, time)
    own = _as_persons(label)
    if label.start == time:
        marked = _put(analysis, [replace(own, cadence=cadence)])
        return replace(marked, marks=tuple(each for each in marked.marks if each.time != time))
    marked = _put(analysis, [own], [Mark(time, cadence)])
    return replace(marked, marks=tuple(m for m in marked.marks if m.cadence or m.phrase))


def set_pedal(analysis: Analysis, span: Span, note: int | None) -> Analysis:
    """Hold a note, on the line of fifths, under the labels in `span`; None takes it away."""
    return _put(analysis, [replace(_as_persons(x), pedal=note) for x in _within(analysis, span)])


def toggle_phrase_end(analysis: Analysis, time: Fraction) -> Analysis:
    label = label_at(analysis, time)
    phrase = label.phrase.replace("}", "") if "}" in label.phrase else "}" + label.phrase
    return _put(analysis, [replace(label.taken_over(), phrase=phrase)])


def note_entry(bar: str) -> str:
    """The entry of `metadata` that holds the note on a bar."""
    return placed_name("Note", bar)


def set_note(analysis: Analysis, time: Fraction, text: str) -> Analysis:
    assert analysis.timeline
    name = note_entry(analysis.timeline.locate(time).measure.name)
    lines = filter(None, (" ".join(line.split()) for line in text.splitlines()))
    metadata = {**analysis.metadata, name: "\n".join(lines)}
    if not metadata[name]:
        del metadata[name]
    return replace(analysis, metadata=metadata)


def sign(analysis: Analysis, name: str) -> Analysis:
    """Put a person's name to an analysis in which every label is theirs."""
    if any(label.author is not Author.PERSON for label in analysis):
        raise AnalysisError("Some labels are still the model's; accept or correct them first.")
    name = " ".join(name.split())
    if not name or read_annotator(name, "").automatic:
        raise AnalysisError("Type your name, as the file should give it.")
    metadata = {entry: text for entry, text in analysis.metadata.items() if entry != CAUTION}
    return replace(analysis, annotator=Annotator(name), metadata=metadata)


def _within(analysis: Analysis, span: Span) -> list[Label]:
    return [analysis[i] for i in sounding_in(analysis, span)] or [label_at(analysis, span.start)]


def _as_persons(label: Label) -> Label:
    """A person who changes the model's label has not vouched for its cadence."""
    if label.author is Author.PERSON:
        return label
    return replace(label.taken_over(), cadence="", phrase="")


def _reading(label: Label, harmony: Harmony) -> Label:
    others = tuple(each for each in label.alternatives if each.harmony != harmony)
    return replace(label, harmony=harmony, text=write_figure(harmony), alternatives=others)


def _only_prolongs(label: Label, before: Label) -> bool:
    says_more = label.pivot or label.cadence or label.phrase or label.pedal != before.pedal
    return before.end == label.start and label.harmony == before.harmony and not says_more


def _in_key(analysis: Analysis, span: Span, change: Callable[[Harmony], Harmony]) -> Analysis:
    labels: list[Label] = []
    for label in _within(analysis, span):
        new = _reading(label, change(label.harmony))
        author = Author.PERSON if label.author is Author.PERSON else Author.MODEL_IN_PERSONS_KEY
        is_pivot = label.pivot and label.pivot.key != new.key and not labels
        labels.append(replace(new, author=author, pivot=label.pivot if is_pivot else None))
    return _put(analysis, labels)


def _put(analysis: Analysis, new: Sequence[Label], marks: Sequence[Mark] = ()) -> Analysis:
    """`new` replaces the labels that it overlaps. The model's marks go; it will make them again."""
    replaced = {index for label in new for index in sounding_in(analysis, label.span)}
    labels = {each.start: each for index, each in enumerate(analysis) if index not in replaced}
    labels |= {label.start: label for label in new}
    kept = {mark.time: mark for mark in analysis.marks if is_persons(mark, analysis)}
    kept |= {mark.time: mark for mark in marks}
    for time in [time for time in kept if time in labels]:
        label, mark = labels[time], kept.pop(time)
        cadence, phrase = label.cadence or mark.cadence, label.phrase or mark.phrase
        labels[time] = replace(label, cadence=cadence, phrase=phrase)
    ordered = [labels[start] for start in sorted(labels)]
    return replace(analysis, labels=ordered, marks=tuple(sorted(kept.values())))
