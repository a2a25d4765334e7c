"""What stands above the score: cautions, credits, the legend, the doubtful bars and the keys."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import zip_longest
from math import ceil
from pathlib import Path

from music21_rnbert.core.doubts import DoubtfulBar
from music21_rnbert.core.label import Label, UnreadText
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.page import typeset
from music21_rnbert.page.disputes import Disputes
from music21_rnbert.page.lanes import bar_id
from music21_rnbert.page.markup import Html, across, join, tag
from music21_rnbert.page.rows import (
    DOUBTFUL,
    VERY_DOUBTFUL,
    PageRow,
    doubt_marks,
    has_confidence,
    percent,
)
from music21_rnbert.page.tips import tip_id

_BARS_SHOWN = 10
_RULER_MARKS = 20


def cautions(rows: Sequence[PageRow], remarks: Sequence[str], timeline: Timeline) -> Html | None:
    """What a reader must know before trusting a row. `remarks` has a text, or none, for each."""
    entries = []
    for row, remark in zip_longest(rows, remarks):
        texts: list[str] = list(filter(None, (row.analysis.metadata.get("Caution"), remark)))
        unread = [
            _label_link(
                row, label, timeline, label.start, f"{label.position} ", tag("mark", label.text)
            )
            for label in row.analysis
            if isinstance(label.text, UnreadText)
        ]
        if unread:
            texts.append(join("Not understood, and shown as typed: ", _first_few(unread)))
        entries += [tag("li", tag("b", row.name, ": "), text) for text in texts]
    return tag("ul", entries, class_="cautions") if entries else None


def credits(rows: Sequence[PageRow]) -> Html:
    return tag("ul", (tag("li", _credit(row)) for row in rows), class_="credits")


def legend(rows: Sequence[PageRow]) -> Html:
    entries = []
    if any(has_confidence(row.analysis) for row in rows):
        entries += [
            join(tag("span", "V?", class_="sample doubt"), f"under {DOUBTFUL:.0%} sure"),
            join(tag("span", "V??", class_="sample doubt deep"), f"under {VERY_DOUBTFUL:.0%}"),
        ]
    if len(rows) > 1:
        meaning = "the rows disagree" if len(rows) == 2 else "no majority for this reading"
        entries.append(join(tag("span", "V", class_="sample disputed"), meaning))
    if any(row.is_correction(label) for row in rows for label in row.analysis):
        sample = tag("span", tag("span", "V", class_="text"), class_="sample persons")
        entries.append(join(sample, "a person's, in the model's row"))
    if any(row.cadences for row in rows):
        entries.append(join(tag("span", tag("span", "PAC"), class_="cadence"), "cadence"))
    # The page opens with the first file, or else with the last row, which is usually the model's.
    first = next((i for i, row in enumerate(rows) if row.analysis.source), len(rows) - 1)
    order = sorted(range(len(rows)), key=lambda i: i != first)
    choices = [tag("option", rows[i].name, value=i) for i in order]
    chooser = tag("select", choices, tag("option", "nobody (hide)", value="none"), id="tones")
    whose = tag("span", rows[first].name, id="whose-tones")
    ring = tag("span", class_="ring")
    entries.append(tag("label", ring, "non-chord tone, by ", chooser, whose))
    hint = tag("li", "Point at a numeral or tap it for other readings.", class_="hint")
    return tag("ul", (tag("li", entry) for entry in entries), hint, class_="legend")


def doubts(row: PageRow, timeline: Timeline) -> Html | None:
    """The bars with a doubtful label, each with the confidence of its least certain one."""
    if not has_confidence(row.analysis):
        return None
    bars = [bar for bar in row.analysis.doubtful_bars(below=1) if doubt_marks(bar.label)]
    bars.sort(key=lambda bar: (bar.label.confidence, timeline.offset(bar.bar)))
    return tag(
        "nav",
        tag("b", f"Doubtful bars ({row.name}), worst first"),
        _first_few([_doubt_link(row, bar, timeline) for bar in bars]) or tag("span", "none"),
        class_=f"doubts {row.css_class}".strip(),
    )


def steps(comparisons: Mapping[str, Disputes]) -> Html | None:
    """The controls that go through the disagreements, and that leave out the model."""
    if len(comparisons["all"].rows) < 2:
        return None
    switch = join(Html('<input type="checkbox" id="with-model" checked>'), "with the model")
    return tag(
        "div",
        tag("button", "‹", id="previous", aria_label="Previous disagreement", title="Previous (P)"),
        tag("button", "›", id="next", aria_label="Next disagreement", title="Next (N)"),
        tag("output", id="count"),
        tag("label", switch) if "analysts" in comparisons else None,
        id="steps",
    )


def key_timeline(rows: Sequence[PageRow], timeline: Timeline) -> Html:
    lines = (
        tag(
            "div",
            tag("div", row.name, class_="name", title=row.name),
            tag("div", _keys(row, timeline)),
            class_=row.css_class,
        )
        for row in rows
    )
    ruler = tag("div", tag("div", "Bar", class_="name"), tag("div", _ruler(timeline)), id="ruler")
    return tag("nav", lines, ruler, id="keys", aria_label="Keys")


def _credit(row: PageRow) -> Html:
    name, file = row.analysis.annotator.name, Path(row.analysis.source).name
    rest = name.removeprefix(row.name) if name.startswith(row.name) else f" {name}"
    return join(tag("b", row.name), rest, f" ({file})" if file else None)


def _first_few(links: Sequence[Html]) -> Html:
    shown, others = links[:_BARS_SHOWN], links[_BARS_SHOWN:]
    return join(
        shown, tag("details", tag("summary", f"{len(others)} more"), others) if others else None
    )


def _doubt_link(row: PageRow, bar: DoubtfulBar, timeline: Timeline) -> Html:
    start = max(timeline.offset(bar.bar), bar.label.start)
    chance = tag("small", percent(bar.label.confidence))
    return _label_link(row, bar.label, timeline, start, f"m{bar.bar} ", chance)


def _label_link(row: PageRow, label: Label, timeline: Timeline, time: Fraction, *text: str) -> Html:
    return tag("a", text, href=_link(timeline, time), data_tip=tip_id(row, label))


def _keys(row: PageRow, timeline: Timeline) -> Iterator[Html]:
    """A key shares its hue with its relative key."""
    changes = row.analysis.key_changes
    ends = [label.start for label in changes[1:]] + [label.end for label in row.analysis[-1:]]
    for label, end in zip(changes, ends, strict=False):
        assert label.key is not None
        assert label.position is not None
        hue = (150 + 75 * label.key.signature) % 360
        yield tag(
            "a",
            _if_it_fits(typeset.key_name(label.key)),
            href=_link(timeline, label.start),
            data_tip=tip_id(row, label),
            class_="minor" if label.key.minor else None,
            style=f"{across(float(label.start), float(end), float(timeline.end))};--hue:{hue}",
            title=f"{typeset.key_in_words(label.key)}, from bar {label.position.measure.name}",
        )


def _ruler(timeline: Timeline) -> Iterator[Html]:
    firsts = [measures[0] for measures in timeline.bars.values()]
    least = ceil(len(firsts) / _RULER_MARKS)
    step = next((each for each in (1, 2, 5, 10, 20, 50, 100) if each >= least), least)
    marked = [firsts[0], *(measure for measure in firsts[1:] if measure.number % step == 0)]
    ends = [measure.start for measure in marked[1:]] + [timeline.end]
    for measure, end in zip(marked, ends, strict=True):
        style = across(float(measure.start), float(end), float(timeline.end))
        yield tag("a", _if_it_fits(measure.name), href=_link(timeline, measure.start), style=style)


def _if_it_fits(text: str) -> Html:
    """Cut short, A♭ would read as A; the style sheet hides it instead."""
    return tag("span", text, class_=f"letters-{min(len(text), 3)}")


def _link(timeline: Timeline, time: Fraction) -> str:
    return f"#{bar_id(timeline, timeline.locate(time).measure_index)}"
