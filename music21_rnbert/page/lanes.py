"""The rows of numerals under each system."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import TypeVar

from music21_rnbert.core.label import Author, Label
from music21_rnbert.core.timeline import Span, Timeline
from music21_rnbert.page import typeset
from music21_rnbert.page.disputes import Disputes
from music21_rnbert.page.engraving import Room, System
from music21_rnbert.page.markup import Html, across, join, tag
from music21_rnbert.page.rows import PageRow, doubt_marks
from music21_rnbert.page.tips import tip_id
from music21_rnbert.page.typeset import Typeset

_GAP = 0.3  # ems between labels
_Timed = TypeVar("_Timed", Label, Span)


class Lane:
    """One row, as it runs through the systems."""

    def __init__(self, row: PageRow, comparisons: Mapping[str, Disputes]) -> None:
        self._row, self._comparisons = row, comparisons
        self._changes = {label.start for label in row.analysis.key_changes}
        self._texts = {
            label.start: _text(label, label.start in self._changes) for label in row.analysis
        }
        self._cadences = row.cadences
        self._pedals = {span: f"{typeset.note_in_words(note)} pedal" for span, note in row.pedals}
        self._pedal_spans = list(self._pedals)

    @property
    def room(self) -> list[Room]:
        """What the numerals need, and what the cadences under them do."""
        ends = {label.end: 0.0 for label in self._row.analysis}
        numerals = {time: text.width + _GAP for time, text in self._texts.items()}
        cadences = {time: typeset.plain(name).width for time, name in self._cadences.items()}
        return [ends | numerals, cadences]

    def html(self, system: System) -> Html:
        row, labels = self._row, _within(self._row.analysis.labels, system)
        disputed = (
            tag("div", class_=f"disputed among-{among}", style=_across(span, system))
            for among, disputes in self._comparisons.items()
            for span in _within(disputes.spans[row], system)
        )
        numerals = tag(
            "div",
            tag("div", tag("span", row.name), class_="name", title=row.name),
            self._reminder(labels[0], system) if labels else None,
            disputed,
            (self._cell(label, system) for label in labels),
            class_="lane",
            role="group",
            aria_label=row.name,
        )
        lines = numerals, self._pedal_line(system), self._cadence_line(system)
        return tag("div", lines, class_=row.css_class)

    def _reminder(self, first: Label, system: System) -> Html | None:
        """The key in force, under the clef."""
        is_new = first.start in self._changes and first.start >= system.start
        if first.key is None or is_new:
            return None
        style = across(system.sheet.margin, system.x(system.start), system.sheet.width)
        return tag("div", f"({typeset.key_name(first.key)})", class_="reminder", style=style)

    def _cell(self, label: Label, system: System) -> Html:
        room = (system.x(label.end) - system.x(label.start)) / system.sheet.em
        held = label.start < system.start
        text = _held_text(label, room) if held else self._texts[label.start]
        kinds = [
            "label",
            "held" * held,
            ("", "doubt", "doubt deep")[len(doubt_marks(label))],
            "persons" * self._row.is_correction(label),
            "persons-key" * (label.author is Author.MODEL_IN_PERSONS_KEY),
            *self._openings(max(label.start, system.start), min(label.end, system.end)),
        ]
        return tag(
            "div",
            tag("span", text.html, class_="text", style=_squeeze(text.width, room)),
            class_=" ".join(filter(None, kinds)),
            style=_across(label.span, system),
            tabindex=0,
            aria_describedby=tip_id(self._row, label),
        )

    def _openings(self, start: Fraction, end: Fraction) -> Iterator[str]:
        """The classes of a label at which one stops, in stepping through the disagreements."""
        for among, disputes in self._comparisons.items():
            times = disputes.openings[self._row]
            if bisect_left(times, start) < bisect_left(times, end):
                yield f"opens-{among}"

    def _pedal_line(self, system: System) -> Html | None:
        marks = [
            tag(
                "div",
                tag("span", self._pedals[span]),
                class_="pedal" if span.end <= system.end else "pedal goes-on",
                style=_across(span, system),
            )
            for span in _within(self._pedal_spans, system)
        ]
        return tag("div", marks, class_="pedals") if marks else None

    def _cadence_line(self, system: System) -> Html | None:
        times = [time for time in self._cadences if system.start <= time < system.end]
        marks = [
            tag(
                "div",
                tag("span", self._cadences[start]),
                class_="cadence",
                style=_across(Span(start, end), system),
            )
            for start, end in pairwise([*times, system.end])
        ]
        return tag("div", marks, class_="cadences") if marks else None


def bar_id(timeline: Timeline, index: int) -> str:
    """`m12`, as the address shows it. Later measures of that name are told apart by their index."""
    measure = timeline.measures[index]
    is_first = timeline.bars[measure.name][0] is measure
    return f"m{measure.name}" if is_first else f"m{measure.name}-{index}"


def score_html(systems: Sequence[System], lanes: Sequence[Lane], timeline: Timeline) -> Html:
    """The systems of one sheet, each with its rows."""
    width, margin, em = systems[0].sheet
    return tag(
        "main",
        (join("\n", _system_html(system, lanes, timeline)) for system in systems),
        style=f"--margin:{margin / width:.3%};--em:{100 * em / width:.4f}cqw",
    )


def _system_html(system: System, lanes: Sequence[Lane], timeline: Timeline) -> Html:
    width, _, em = system.sheet
    bars = [
        tag(
            "div",
            bar.measure.name if index == 0 or not bar.measure.lead else None,
            id=bar_id(timeline, bar.measure_index),
            class_="bar",
            style=across(bar.left, bar.right, width),
            tabindex=-1,
        )
        for index, bar in enumerate(system.bars)
    ]
    first, last = system.bars[0].measure.name, system.bars[-1].measure.name
    return tag(
        "section",
        system.svg,
        tag("div", bars, (lane.html(system) for lane in lanes), class_="lanes"),
        class_="system",
        style=f"--height:{(system.height + 3.2 * em * len(lanes) + em) / width:.3f}",
        aria_label=f"Bars {first} to {last}",
    )


def _text(label: Label, with_key: bool) -> Typeset:
    text, marks = typeset.label_text(label, with_key=with_key), doubt_marks(label)
    return typeset.in_line([text, Typeset(tag("em", marks), 0.52 * len(marks))]) if marks else text


def _held_text(label: Label, room: float) -> Typeset:
    """A chord that lasts from the system before is named again, if there is room."""
    text = typeset.in_line([typeset.plain("("), _text(label, False), typeset.plain(")")])
    return typeset.plain("") if _squeeze(text.width, room) else text


def _within(items: Sequence[_Timed], system: System) -> Sequence[_Timed]:
    first = bisect_right(items, system.start, key=lambda item: item.end)
    return items[first : bisect_left(items, system.end, key=lambda item: item.start)]


def _across(span: Span, system: System) -> str:
    return across(system.x(span.start), system.x_of_end(span.end), system.sheet.width)


def _squeeze(ems: float, room: float) -> str:
    """Where Verovio could not make enough room, the label is set narrower. Both are in ems."""
    share = max(room, 0) / (ems + _GAP / 2)
    return f"scale:{share:.2f} 1" if share < 1 else ""
