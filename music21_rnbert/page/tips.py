"""What the box says about a label: its notes, its alternatives and the rows that differ."""

from collections.abc import Iterator, Sequence

from music21_rnbert.core.harmony import Harmony
from music21_rnbert.core.label import Author, Label, UnreadText
from music21_rnbert.page import typeset
from music21_rnbert.page.disputes import Disputes, Rival
from music21_rnbert.page.markup import Html, join, tag
from music21_rnbert.page.rows import PageRow, percent


def tip_id(row: PageRow, label: Label) -> str:
    return f"tip-{row.number}-{label.start}"


def tips_html(disputes: Disputes) -> Html:
    """Every label's text, once, out of sight. The page copies it into the box."""
    tips = (
        tag(
            "div",
            _lines(row, label),
            _rivals(disputes.rivals[row, label.start]),
            id=tip_id(row, label),
        )
        for row in disputes.rows
        for label in row.analysis
    )
    return tag("div", tips, id="tips")


def _lines(row: PageRow, label: Label) -> Iterator[Html]:
    yield tag("small", f"{row.name}, {label.position}")
    if isinstance(label.text, UnreadText):
        yield _line(tag("mark", label.text), "not understood")
        yield tag("small", label.text.reason)
        return
    own = _reading(label.harmony, label.text)
    yield _line(own, "by a person" if row.is_correction(label) else percent(label.confidence))
    shown = {own}
    if label.pivot:
        shown.add(pivot := _reading(label.pivot, ""))
        yield _line(join("= ", pivot), "pivot")
    if notes := "; ".join(_notes(label)):
        yield tag("small", notes)
    for other in label.alternatives:
        if (reading := _reading(other.harmony, "another chord")) not in shown:
            shown.add(reading)
            yield _line(join("or ", reading), percent(other.probability))


def _notes(label: Label) -> Iterator[str]:
    if label.chord:
        yield typeset.tones(label)
    if label.pedal is not None:
        yield f"over a pedal on {typeset.note_in_words(label.pedal)}"
    if label.text not in ("", label.figure):
        yield f"written {label.text}"
    if label.author is Author.MODEL_IN_PERSONS_KEY:
        yield "key set by a person"


def _rivals(rivals: Sequence[Rival]) -> Iterator[Html]:
    """One line for each reading, with all who hold it. A model's is apart, to be hidden."""
    holders: dict[tuple[str, Html, str], dict[str, None]] = {}
    for row, label, kind in sorted(rivals, key=lambda rival: rival.row.number):
        line = row.css_class, _reading(label.harmony, label.text), kind
        holders.setdefault(line, {})[row.name] = None
    for (css_class, reading, kind), names in holders.items():
        yield _line(join("≠ ", reading), f"{', '.join(names)} ({kind})", css_class)


def _reading(harmony: Harmony, symbol: str) -> Html:
    if harmony.key is None:
        return join(symbol)
    figure = "—" if harmony.unknown else typeset.figure(harmony).html
    return join(typeset.key_sign(harmony.key).html, figure)


def _line(reading: Html, note: str, css_class: str = "") -> Html:
    return tag("p", tag("span", reading), tag("span", note), class_=css_class)
