"""What the words of one bar say: its chords, where they fall, and its bar signs."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import zip_longest

from music21_rnbert.converters.romantext.bars import TypedBar
from music21_rnbert.converters.romantext.problems import Problems
from music21_rnbert.converters.romantext.words import Kind, Word, is_figure
from music21_rnbert.core.errors import FormatError
from music21_rnbert.core.harmony import Harmony, Key
from music21_rnbert.core.label import Alternative, Author, Label, UnreadText
from music21_rnbert.core.notation.roman_figures import NO_CHORD_SPELLINGS, parse_figure
from music21_rnbert.core.timeline import Span, Timeline

UNUSED_KEY = "a key with no chord in it is left out"

_DOWNBEAT = Fraction(0)
_MISTYPED_KEY = re.compile(r".*:|[A-Ha-h][#b♯♭-]?(?:m|min|maj)?")
# What is left of a pedal's brackets in files converted from DCML tables: `IV/V[I]`.
_PEDAL_REMNANT = re.compile(r"(.*/[#b]?[IViv]+)\[[IViv]+\d*\]")


@dataclass(slots=True)
class Reading:
    """A label before its end is known. `alternatives` is a set that keeps its order."""

    harmony: Harmony
    text: str
    line: int
    held: bool
    pivot: Harmony | None = None
    ends_phrase: bool = False
    pedal: int | None = None
    alternatives: dict[Harmony, None] = field(default_factory=dict)

    def label(
        self, span: Span, author: Author = Author.PERSON, timeline: Timeline | None = None
    ) -> Label:
        return Label(
            span,
            self.harmony,
            self.text,
            pivot=self.pivot,
            pedal=self.pedal,
            phrase="}" if self.ends_phrase else "",
            alternatives=tuple(map(Alternative, self.alternatives)),
            author=author,
            line=self.line,
            timeline=timeline,
        )


@dataclass(slots=True)
class BarReading:
    """Positions are quarter notes from the downbeat; a repeat sign at None ends the line."""

    key: Key | None
    key_signature: int | None = None
    readings: dict[Fraction, Reading] = field(default_factory=dict)
    repeats: set[tuple[Kind, Fraction | None]] = field(default_factory=set)
    opens_with_phrase_end: bool = False


def read_bar(bar: TypedBar, key: Key | None, problems: Problems) -> BarReading:
    """Read a bar that opens in `key`. The result's key is the one that it closes in."""
    result = BarReading(key)
    position = _DOWNBEAT
    latest: Reading | None = None
    after_key = False
    unplaced: list[Kind] = []
    for word in bar.words:
        kind = word.kind
        if kind is Kind.BEAT:
            position = bar.signature.since_downbeat(word.text)
        elif is_figure(word):
            latest = _add_figure(result, position, word, bar, problems, after_key=after_key)
            after_key = False
        elif kind is Kind.PHRASE_END and latest:
            latest.ends_phrase = True
        elif kind is Kind.REPEAT_START or kind is Kind.REPEAT_END:
            unplaced.append(kind)
            # After a chord, or before any beat, an end sign waits for what comes next.
            if position in result.readings or (kind is Kind.REPEAT_END and not position):
                continue
        else:
            _obey(result, word, bar.line, problems)
            after_key |= kind is Kind.KEY
        if unplaced and kind not in (Kind.KEY, Kind.PHRASE_END):
            result.repeats.update((sign, position) for sign in unplaced)
            unplaced.clear()
    result.repeats.update((sign, None) for sign in unplaced)

    _doubt_bare_beats(bar, problems)
    positions = list(result.readings)
    if len(positions) > 1 and positions != sorted(positions):
        problems.doubt(bar.line, "beats are out of order, and have been sorted")
        result.readings = dict(sorted(result.readings.items()))
    return result


def _doubt_bare_beats(bar: TypedBar, problems: Problems) -> None:
    for word, following in zip_longest(bar.words, bar.words[1:]):
        if word.kind is Kind.BEAT and (following is None or following.kind is Kind.BEAT):
            problems.doubt(bar.line, "a beat has no chord after it", word.text)
        elif word.kind is Kind.KEY and following and following.kind is Kind.KEY:
            problems.doubt(bar.line, UNUSED_KEY, word.text)


def _obey(result: BarReading, word: Word, line: int, problems: Problems) -> None:
    if word.kind is Kind.KEY:
        result.key = Key.parse(word.text)
    elif word.kind is Kind.KEY_SIGNATURE:
        named = word.text[0].isalpha()
        result.key_signature = Key.parse(word.text).signature if named else int(word.text)
    elif word.kind is Kind.PHRASE_END:
        result.opens_with_phrase_end = True
    else:
        problems.doubt(line, "an optional key is left out", word.text)


def _add_figure(
    result: BarReading,
    position: Fraction,
    word: Word,
    bar: TypedBar,
    problems: Problems,
    *,
    after_key: bool,
) -> Reading:
    """Of two chords on one beat the first counts, unless a key between them makes a pivot."""
    harmony, text = _harmony_and_text(word.text, result.key, bar, problems)
    reading = result.readings.get(position)
    if reading is None or reading.held:
        reading = Reading(harmony, text, bar.line, held=word.kind is Kind.HELD_FIGURE)
        result.readings[position] = reading
        return reading

    if unread := next(
        (each for each in (reading.text, text) if isinstance(each, UnreadText)), None
    ):
        # With a slip in one of a beat's chords, all that was typed there is kept as it is.
        between = f" {result.key}: " if after_key else " "
        reading.text = _unread(f"{reading.text}{between}{text}", unread.reason)
        reading.harmony = Harmony(result.key, None, unknown=True)
        return reading

    other, both = harmony, f"{reading.text} and {word.text}"
    if after_key:
        other, reading.harmony, reading.text = reading.harmony, harmony, word.text
    if after_key and other.key != harmony.key and not reading.pivot:
        reading.pivot = other
    elif other != reading.harmony:
        problems.doubt(bar.line, "chords share a beat, and all but one are only alternatives", both)
        reading.alternatives[other] = None
    return reading


def _harmony_and_text(
    text: str, key: Key | None, bar: TypedBar, problems: Problems
) -> tuple[Harmony, str]:
    try:
        return _harmony(text, key, bar, problems), text
    except FormatError as error:
        # A slip in a key would falsify all the labels after it.
        if not problems.lenient or key is None or _MISTYPED_KEY.fullmatch(text):
            raise
        problems.doubt(bar.line, f"{text[:60]} is kept as typed", error)
        return Harmony(key, None, unknown=True), _unread(text, str(error))


def _unread(typed: str, reason: str) -> UnreadText:
    text = UnreadText(typed)
    text.reason = reason
    return text


def _harmony(text: str, key: Key | None, bar: TypedBar, problems: Problems) -> Harmony:
    if _MISTYPED_KEY.fullmatch(text):
        raise FormatError(
            f"{text[:60]!r} is not a key or a numeral; a key is a note name and a colon, such as "
            "C: for C major, a: for A minor or f#: for F sharp minor"
        )
    if key is None:
        if text in NO_CHORD_SPELLINGS:
            return Harmony(None, None)
        raise FormatError(f"{text[:60]!r} has no key; expected one before it, as in m1 C: I")
    try:
        return parse_figure(text, key, bar.dialect)
    except FormatError:
        remnant = _PEDAL_REMNANT.fullmatch(text)
        harmony = parse_figure(remnant[1] if remnant else text, key, bar.dialect, any_digits=True)
    if remnant:
        problems.doubt(bar.line, "a numeral in brackets is left out", text)
    else:
        problems.doubt(bar.line, "unusual digits are read as tones above the root", text)
    return harmony
