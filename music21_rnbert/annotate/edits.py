"""What a user has changed in a model's labels, so that the next analysis can keep it."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from statistics import mode
from typing import Any, NamedTuple

from music21 import key

from music21_rnbert.adapters.roman_figures import parse_figure
from music21_rnbert.adapters.streams import Layout
from music21_rnbert.adapters.streams.values import from_music21_key
from music21_rnbert.annotate.elements import KeyChange, Numeral
from music21_rnbert.annotate.extract import Standing, analysis_of, layers_of, standing_in
from music21_rnbert.annotate.printing import MODEL, reimported
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Label
from music21_rnbert.core.pitch import pitch_class
from music21_rnbert.core.timeline import Span

HOW_TO_DROP = "keep_edits=False or `rnbert analyze --drop-edits` drops all edits"
_MOST_DELETED = 3


class Edit(NamedTuple):
    """A key, and perhaps a chord in it, that the user has set for a span."""

    span: Span
    key: Key
    harmony: Harmony | None = None


EditFinder = Callable[[Layout], list[Edit]]


def edit_finder(keep_edits: bool) -> EditFinder:
    """For one analysis, in which decoding and inserting both ask for a piece's edits."""
    return cache(find_edits) if keep_edits else lambda _: []


def find_edits(layout: Layout) -> list[Edit]:
    placed = next((each for author, each in layers_of(layout).items() if author.automatic), [])
    if not placed:
        return list(_edits_in_text(layout))
    # A transposition of the whole score moves every key alike, and is no edit.
    usual_move = mode(list(filter(None, (_key_move(each.element) for each in placed))) or [None])
    chords = _edited_chords(placed, usual_move)
    keys = [each.element.origin.key_held for each in placed]
    labels = analysis_of(placed, layout).labels if any(chords + keys) else ()
    new_keys = list(_edited_keys(layout, usual_move))
    edits = [
        Edit(label.span, label.key, label.harmony if chord else None)
        for label, chord, held in zip(labels, chords, keys, strict=False)
        if label.key and (chord or (held and not key_is_held(label, new_keys)))
    ]
    return new_keys + edits


def key_is_held(label: Label, edits: Sequence[Edit]) -> bool:
    """Whether a label starts in a passage whose key alone the user has set."""
    return any(e.span.start <= label.start < e.span.end for e in edits if not e.harmony)


def _key_move(element: Any) -> tuple[int, bool] | None:
    was, now = element.origin.label.key, getattr(element, "key", None)
    if not was or not isinstance(now, key.Key):
        return None
    ours = from_music21_key(now)
    return pitch_class(ours.tonic - was.tonic), ours.minor != was.minor


def _edited_chords(placed: Sequence[Standing], usual_move: object) -> list[bool]:
    """A label is edited if it was changed or moved, or if it now lasts into the next one's time."""
    usual_shift = mode(each.offset - each.element.origin.offset for each in placed)
    moved = [each.offset - each.element.origin.offset != usual_shift for each in placed]
    edited = []
    for index, (time, _, element) in enumerate(placed):
        origin = element.origin
        changed = isinstance(element, Numeral) and (
            element.figure != origin.label.figure or _key_move(element) != usual_move
        )
        grew = False
        if index + 1 < len(placed):
            after = placed[index + 1]
            # A longer gap is a passage cleared for the model to fill again.
            lost = after.element.origin.index - origin.index - 1
            longer = after.time - time > origin.label.span.length
            grew = longer and (moved[index + 1] or 0 < lost <= _MOST_DELETED)
        edited.append(origin.corrected or changed or moved[index] or grew)
    return edited


def _edited_keys(layout: Layout, usual_move: object) -> Iterator[Edit]:
    changes = [
        each
        for each in standing_in(layout, KeyChange)
        if each.element.origin and each.element.origin.header.annotator.automatic
    ]
    for change, after in zip_longest(changes, changes[1:]):
        end = after.time if after else layout.timeline.end
        if _key_move(change.element) != usual_move and change.time < end:
            yield Edit(Span(change.time, end), from_music21_key(change.element.key))


def _edits_in_text(layout: Layout) -> Iterator[Edit]:
    texts = sorted(
        reimported(layout, MODEL),
        key=lambda each: (each.time, each.text.content[-1:] != ":"),
    )
    in_force = None
    for each, after in zip_longest(texts, texts[1:]):
        end = after.time if after else layout.timeline.end
        new_key, _, figure = each.text.content.rpartition(":")
        try:
            in_force = Key.parse(new_key.strip()) if new_key else in_force
            if each.edited and in_force and each.time < end:
                yield Edit(Span(each.time, end), in_force, parse_figure(figure.strip(), in_force))
        except FormatError as error:
            place = layout.timeline.locate(each.time)
            raise FormatError(f"{place}: {error} ({HOW_TO_DROP})") from error
