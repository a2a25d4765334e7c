"""Figures as people type them into a score, where a slip must not cost the text."""

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, FormatError, listed
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import UNKNOWN_FIGURE, Label, UnreadText
from music21_rnbert.core.notation.roman_figures import NO_CHORD_SPELLINGS, parse_figure
from music21_rnbert.core.timeline import Span


def read_figure(figure: str, key: Key | None, span: Span) -> Label:
    """A figure that cannot be read gives an unknown chord, with an `UnreadText`."""
    if figure == UNKNOWN_FIGURE or figure in NO_CHORD_SPELLINGS:
        return Label(span, Harmony(key, None, unknown=figure == UNKNOWN_FIGURE), figure)
    text = UnreadText(figure)
    text.reason = f"the numeral {figure} has no key; expected one such as 'G'"
    if key:
        try:
            return Label(span, parse_figure(figure, key), figure)
        except FormatError as error:
            text.reason = str(error)
    return Label(span, Harmony(key, None, unknown=True), text)


def check_readable(analysis: Analysis, remedy: str = "") -> Analysis:
    """Name the labels that could not be read by bar and beat, and say why for the first."""
    unread = [
        (label.position, label.text) for label in analysis if isinstance(label.text, UnreadText)
    ]
    if unread:
        (position, text), *others = unread
        also = listed([f"{position} {text!r}" for position, text in others], most=8)
        more = f"; also unread: {also}" if others else ""
        raise FormatError(f"{position}: {text.reason}{more}{remedy}")
    return analysis


def check_has_keys(analysis: Analysis) -> None:
    """Only numerals can go into a score."""
    if any(label.chord and not label.key for label in analysis):
        raise AnalysisError("the analysis has chord symbols without keys; expected Roman numerals")
