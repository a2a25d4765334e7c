"""The rows of numerals under one system."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Label
from music21_rnbert.core.timeline import Span
from music21_rnbert.page import typeset
from music21_rnbert.page.engraver import LEFT_MARGIN, PAGE_WIDTH
from music21_rnbert.page.engraving import EM, Room, System
from music21_rnbert.page.markup import Html, across, join, tag
from music21_rnbert.page.rows import PageRow, doubt_marks
from music21_rnbert.page.typeset import Typeset

_GAP = 0.3  # ems between labels
_Timed = TypeVar("_Timed", Label, Span)


class Lane:
    """One row, as it runs through the systems."""

    def __init__(self, row: PageRow, rows: Sequence[PageRow]) -> None:
        self._row, self._rows = row, rows
        self._changes = {label.start for label in row.analysis.key_changes}
        self._texts = {
            label.start: _text(label, label.start in self._changes) for label in row.analysis
        }
        self._cadences = row.cadences

    @property
    def room(self) -> list[Room]:
        """What the numerals need, and what the cadences under them do."""
        ends = {label.end: 0.0 for label in self._row.analysis}
        numerals = {time: text.width + _GAP for time, text in self._texts.items()}
        cadences = {time: typeset.plain(name).width for time, name in self._cadences.items()}
        return [ends | numerals, cadences]

    def html(self, system: System) -> Html:
        labels = _within(self._row.analysis.labels, system)
        disputed = (
            tag("div", class_="disputed", style=_across(span, system))
            for span in _within(self._row.disputed, system)
        )
        return join(
            tag(
                "div",
                tag("div", tag("span", self._row.name), class_="name", title=self._row.name),
                self._reminder(labels[0], system) if labels else None,
                disputed,
                (self._cell(label, system) for label in labels),
                class_="lane",
                role="group",
                aria_label=self._row.name,
            ),
            self._cadence_line(system),
        )

    def _reminder(self, first: Label, system: System) -> Html | None:
        """The key in force, under the clef."""
        is_new = first.start in self._changes and first.start >= system.start
        if first.key is None or is_new:
            return None
        style = across(LEFT_MARGIN, system.x(system.start), PAGE_WIDTH)
        return tag("div", f"({typeset.key_name(first.key)})", class_="reminder", style=style)

    def _cell(self, label: Label, system: System) -> Html:
        left, right = system.x(label.start), system.x(label.end)
        held = label.start < system.start
        text = _held_text(label, right - left) if held else self._texts[label.start]
        kinds = ["label", "held" * held, ("", "doubt", "doubt deep")[len(doubt_marks(label))]]
        return tag(
            "div",
            tag("span", text.html, class_="text", style=_squeeze(text.width, right - left)),
            tag("div", self._about(label), class_="tip left" if left > PAGE_WIDTH / 2 else "tip"),
            class_=" ".join(filter(None, kinds)),
            style=_across(label.span, system),
            tabindex=0,
        )

    def _about(self, label: Label) -> Iterator[Html]:
        yield tag("small", f"{self._row.name}, {label.position}")
        yield _reading(label.harmony, label.text, _percent(label.confidence))
        written = "" if label.text in ("", label.figure) else f"written {label.text}"
        if notes := list(filter(None, (typeset.tones(label), written))):
            yield tag("small", "; ".join(notes))
        for other in label.alternatives:
            yield _reading(other.harmony, "another chord", _percent(other.probability), "or ")
        for rival in self._row.rivals.get(label.start, {}).values():
            whose = f"{self._rows[rival.row].name} ({rival.kind})"
            yield _reading(rival.label.harmony, rival.label.text, whose, "≠ ")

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


def system_html(system: System, lanes: Sequence[Lane]) -> Html:
    bars = [
        tag(
            "div",
            bar.measure.name if index == 0 or not bar.measure.lead else None,
            id=f"measure-{bar.measure_index}",
            class_="bar",
            style=across(bar.left, bar.right, PAGE_WIDTH),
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
        style=f"--height:{(system.height + 3.2 * EM * len(lanes) + EM) / PAGE_WIDTH:.3f}",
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
    return across(system.x(span.start), system.x_of_end(span.end), PAGE_WIDTH)


def _squeeze(ems: float, room: float) -> str:
    """Where Verovio could not make enough room, the label is set narrower."""
    share = max(room, 0) / ((ems + _GAP / 2) * EM)
    return f"scale:{share:.2f} 1" if share < 1 else ""


def _reading(harmony: Harmony, symbol: str, note: str, prefix: str = "") -> Html:
    if harmony.key is None:
        return tag("p", tag("span", prefix, symbol), tag("span", note))
    numeral = typeset.key_sign(harmony.key).html, typeset.figure(harmony).html
    return tag("p", tag("span", prefix, numeral), tag("span", note))


def _percent(probability: float | None) -> str:
    if probability is None:
        return ""
    return "<1%" if probability < 0.01 else f"{probability:.0%}"
