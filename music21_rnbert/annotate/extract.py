"""Read the labels that stand in a stream, as the user may have edited them."""

from dataclasses import replace
from typing import Any

from music21 import key, roman

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.notes import credits_of
from music21_rnbert.adapters.streams.values import from_music21_key, tpc_of
from music21_rnbert.annotate.anchors import as_inserted
from music21_rnbert.annotate.elements import Inserted, NoHarmony
from music21_rnbert.annotate.figures import read_figure
from music21_rnbert.annotate.marks import cadence_texts, with_edited_cadences, with_edited_keys
from music21_rnbert.annotate.standing import LabelRow, Standing, origin_of, rows_in
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.authorship import revised
from music21_rnbert.core.chord import Chord
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Span


def extract_analyses(layout: Layout) -> list[Analysis]:
    """One analysis for each annotator. A label that cannot be read is kept as its text."""
    return [analysis_of(row, layout) for row in rows_in(layout).values()]


def analysis_of(row: LabelRow, layout: Layout) -> Analysis:
    timeline, origins = layout.timeline, row.origins
    title, composer = credits_of(layout.music)
    written = as_inserted(origins, timeline) if origins else Analysis((), timeline)
    times = sorted(row.labels.keys() | row.added.keys())
    found = [
        _either([row.labels.get(start), row.added.get(start)], Span(start, end), written)
        for start, end in zip(times, [*times[1:], timeline.end], strict=True)
    ]
    analysis = revised(written, found, keys_carry_on=False)
    if row.anchors:
        analysis = with_edited_keys(analysis, written, row)
    if any(origin.cadences for origin in origins.values()):
        typed = {time: each.element.content for time, each in row.cadences.items()}
        analysis = with_edited_cadences(analysis, cadence_texts(written), typed)
    return replace(
        analysis,
        title=title or written.title,
        composer=composer or written.composer,
        metadata=_with_remarks(analysis, row),
    )


def _with_remarks(analysis: Analysis, row: LabelRow) -> dict[str, str]:
    """A lyric, comment or footnote on one of our labels is a note at its bar."""
    metadata = dict(analysis.metadata)
    for time, _, element in row.labels.values():
        texts = [lyric.text for lyric in getattr(element, "lyrics", ())]
        if element.hasEditorialInformation:
            texts += (*element.editorial.comments, *element.editorial.footnotes)
        label = analysis.at_time(time) if texts and isinstance(element, Inserted) else None
        if label and label.position:
            name = f"Note at m{label.position.measure.name}"
            repeats = {"", label.figure, label.text, f"{label.key}: {label.figure}"}
            typed = [" ".join(str(getattr(each, "text", each) or "").split()) for each in texts]
            if new := [text for text in typed if text not in repeats]:
                lines = [*metadata.get(name, "").splitlines(), *new]
                metadata[name] = "\n".join(dict.fromkeys(lines))
    return metadata


def _either(together: list[Standing | None], span: Span, written: Analysis) -> Label:
    """Of our label and the user's own at one moment, the one that says something new."""
    labels = [_label(each, span) for each in together if each]
    was = written.at_time(span.start) if len(labels) > 1 else None
    return labels[0] if was and was.harmony == labels[-1].harmony else labels[-1]


def _label(standing: Standing, span: Span) -> Label:
    element, origin = standing.element, origin_of(standing)
    if isinstance(element, NoHarmony):
        label = read_figure(element.content, _key(element.in_key), span)
    else:
        label = _numeral(element, span)
        pivot = element.pivotChord and _numeral(element.pivotChord, span).harmony
        ours = origin and origin.label.author is not Author.PERSON and origin.label.pivot
        if pivot and ours and write_figure(pivot) == write_figure(ours):
            pivot = _following(pivot, label)
        label = replace(label, pivot=pivot) if pivot and pivot.key != label.key else label
    if origin and origin.label.author is Author.PERSON:  # their marks move with the label
        label = replace(label, cadence=origin.label.cadence, phrase=origin.label.phrase)
    return label


def _following(pivot: Harmony, label: Label) -> Harmony | None:
    """The model's other reading of a chord whose figure may have been retyped since."""
    alike = label.chord and pivot.chord and label.chord.root == pivot.chord.root
    return replace(pivot, chord=label.chord) if alike else None


def _key(named: Any) -> Key | None:
    return from_music21_key(named) if isinstance(named, key.Key) else None


def _numeral(numeral: roman.RomanNumeral, span: Span) -> Label:
    label = read_figure(numeral.figure, _key(numeral.key), span)
    harmony = label.harmony
    if harmony.chord is None:
        return label
    if isinstance(numeral, Inserted):
        return _as_inverted(label, harmony.chord, numeral)
    # By default music21 reads degrees 6 and 7 in minor otherwise than RomanText: trust its pitches.
    applied_to = harmony.applied_to
    if len(applied_to) == 1 and numeral.secondaryRomanNumeralKey:
        applied_to = (from_music21_key(numeral.secondaryRomanNumeralKey),)
    chord = harmony.chord.transposed(tpc_of(numeral.bass()) - harmony.chord.bass)
    return replace(label, harmony=replace(harmony, chord=chord, applied_to=applied_to))


def _as_inverted(label: Label, chord: Chord, numeral: roman.RomanNumeral) -> Label:
    """music21's `inversion(1)` moves the pitches, and leaves the figure as it was."""
    members = [chord.root + member.fifths for member in chord.quality.members]
    bass = tpc_of(numeral.bass())
    if bass == chord.bass or chord != chord.plain():
        return label
    if {tpc_of(each) for each in numeral.pitches} != set(members):
        return label
    harmony = replace(label.harmony, chord=replace(chord, inversion=members.index(bass)))
    return replace(label, harmony=replace(harmony, cadential=False), text=write_figure(harmony))
