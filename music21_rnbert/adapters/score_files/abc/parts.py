"""Turn the tokens of one ABC voice into a Part."""

import re
from collections.abc import Sequence
from fractions import Fraction
from statistics import median

from music21 import articulations, expressions, instrument, interval, key, meter, stream

from music21_rnbert.adapters.score_files.abc import fields
from music21_rnbert.adapters.score_files.abc.bars import Bar, Event, Head, assemble
from music21_rnbert.adapters.score_files.abc.tunes import Token
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Metre

_NOTE = re.compile(r"([_^=]*)([A-Ga-g])([,']*)(.*)")
_CLEF = re.compile(r"(?:^|\s|clef=)(bass|perc|treble|alto|tenor)")
_IN_THE_TIME_OF = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_DECORATIONS = {
    **dict.fromkeys((".", "staccato"), articulations.Staccato),
    **dict.fromkeys(("H", "fermata"), expressions.Fermata),
    **dict.fromkeys(("T", "trill"), expressions.Trill),
}


def part_of(header: Sequence[Token], tokens: Sequence[Token]) -> stream.Part:
    reader = _Reader(is_barred=any(each.kind == "bar" and each.text == "|" for each in tokens))
    for token in (*header, *tokens):
        try:
            getattr(reader, f"on_{token.kind}")(token.text)
        except ScoreError as error:
            raise ScoreError(f"line {token.line}: {error}") from None
    bars = [each for each in reader.bars if each.length]
    heads = [head for each in bars for event in each.events for head in event.heads]
    # Older programs took the letters in a bass clef to mean notes two octaves lower.
    if reader.clef == "bass" and heads and median(head.octave for head in heads) >= 5:
        for head in heads:
            head.octave -= 2
    part = assemble(bars, is_barred=reader.is_barred, is_drums=reader.clef == "perc")
    if reader.semitones:
        player = instrument.Instrument()
        player.transposition = interval.Interval(reader.semitones)
        part.insert(0, player)
        part.atSoundingPitch = False
    return part


class _Reader:
    """Has a method `on_<kind>` for each kind of token."""

    def __init__(self, *, is_barred: bool) -> None:
        self.is_barred = is_barred
        self.bars = [Bar()]
        self.clef, self.octaves, self.semitones = "", 0, 0
        self._metre: Metre | None = None
        self._stated_unit: Fraction | None = None
        self._signature: dict[str, int] = {}
        # Without bar lines nothing would ever cancel an accidental.
        self._propagation = "pitch" if is_barred else "not"
        self._carried: dict[tuple[str, int | None], int] = {}
        self._chord: list[tuple[Head, Fraction]] | None = None
        self._last: Event | None = None
        self._tied: dict[tuple[str, int], Head] = {}
        self._in_grace = False
        self._tuplet, self._tuplet_notes = Fraction(1), 0
        self._stretch = Fraction(1)
        self._next = Event()

    @property
    def _unit(self) -> Fraction:
        """In quarter notes. A change of metre after the first note leaves it as it was."""
        if self._stated_unit is None:
            is_short = self._metre and self._metre.bar_length < 3
            return Fraction(1, 4 if is_short else 2)
        return self._stated_unit

    def on_field(self, text: str) -> None:
        name, value, bar = text[0], text[2:].strip(), self.bars[-1]
        if name == "M":
            self._metre = fields.parse_metre(value)
            if self._metre:
                bar.set(meter.TimeSignature(str(self._metre)))
        elif name == "L":
            self._stated_unit = 4 * fields.parse_length(value.replace(" ", ""))
        elif name == "Q" and (mark := fields.parse_tempo(value, self._unit)):
            bar.set(mark)
        elif name == "I" and value.startswith("propagate-accidentals"):
            self._propagation = value.split()[-1]
        elif name == "K" and (signature := fields.parse_key(value)):
            self._signature, self._carried = signature.alterations, {}
            bar.set(key.KeySignature(signature.sharps))
        if name in "KV":
            self._set_register(value.partition(" ")[2] if name == "V" else value)

    def _set_register(self, value: str) -> None:
        if clef := _CLEF.search(value):
            self.clef = clef[1]
        if (octaves := fields.octaves_in(value)) is not None:
            self.octaves = octaves
        if moved := re.search(r"transpose=([-+]?\d{1,2})\b", value):
            self.semitones = int(moved[1])

    def on_note(self, text: str) -> None:
        match = _NOTE.fullmatch(text)
        assert match
        signs, letter, marks, length = match.groups()
        step = letter.upper()
        octave = 4 + letter.islower() + marks.count("'") - marks.count(",") + self.octaves
        place = step, octave if self._propagation == "octave" else None
        tied = None if self._in_grace else self._tied.get((step, octave))
        if signs:
            alteration = fields.ALTERATIONS.get(signs, fields.ALTERATIONS[signs[-1]])
            if self._propagation != "not":
                self._carried[place] = alteration
        elif tied:
            alteration = tied.alteration
        else:
            alteration = self._carried.get(place, self._signature.get(step, 0))
        head = Head(step, alteration, octave)
        if tied and tied.alteration == alteration:
            tied.starts_tie = head.ends_tie = True
        if self._chord is None:
            self._add([head], fields.parse_length(length))
        else:
            self._chord.append((head, fields.parse_length(length)))

    def on_rest(self, text: str) -> None:
        if self._chord is None:
            self._add([], fields.parse_length(text[1:]))

    def on_bars_rest(self, text: str) -> None:
        for index in range(int(text[1:] or 1)):
            if index:
                self.on_bar("|")
            self._add([], (self._metre or Metre()).bar_length / self._unit)

    def on_chord(self, _: str) -> None:
        self.on_chord_end("]")
        self._chord = []

    def on_chord_end(self, text: str) -> None:
        """A chord lasts as long as its first note."""
        notes, self._chord = self._chord, None
        if notes:
            self._add([head for head, _ in notes], notes[0][1] * fields.parse_length(text[1:]))

    def _add(self, heads: list[Head], units: Fraction) -> None:
        event, self._next = self._next, Event()
        self._stated_unit = self._unit
        event.heads, event.length = heads, units * self._stated_unit
        event.is_grace = self._in_grace
        if not self._in_grace:
            if self._tuplet_notes:
                event.length *= self._tuplet
                self._tuplet_notes -= 1
            if self._stretch != 1:
                event.length *= self._stretch
            self._last, self._stretch = event, Fraction(1)
            self._tied = {(head.step, head.octave): head for head in heads if head.wants_tie}
        self.bars[-1].add(event, self._metre)

    def on_tie(self, _: str) -> None:
        if self._chord:
            self._chord[-1][0].wants_tie = True
        elif self._last:
            self._tied = {(head.step, head.octave): head for head in self._last.heads}

    def on_broken(self, text: str) -> None:
        """`>` dots the note before and halves the next."""
        bar, share = self.bars[-1], Fraction(1, 2 ** len(text))
        if self._last and bar.time and self._stretch == 1:
            first = 2 - share if text[0] == ">" else share
            bar.stretch(self._last, first)
            self._stretch = 2 - first

    def on_tuplet(self, text: str) -> None:
        notes, time, count = (int(each or 0) for each in f"{text[1:]}::".split(":")[:3])
        is_compound = self._metre and self._metre.numerator in (6, 9, 12)
        time = time or _IN_THE_TIME_OF.get(notes, 3 if is_compound else 2)
        self._tuplet, self._tuplet_notes = Fraction(time, notes), count or notes

    def on_grace(self, text: str) -> None:
        self._in_grace = text == "{"

    def on_slur(self, text: str) -> None:
        if text == "(":
            self._next.slurs_opened += 1
        elif self._last:
            self._last.slurs_closed += 1

    def on_text(self, text: str) -> None:
        if words := text.lstrip("^_<>@").strip():
            self._next.words.append(words)

    def on_decoration(self, text: str) -> None:
        if kind := _DECORATIONS.get(text.strip("!+")):
            self._next.signs.append(kind)

    def on_overlay(self, _: str) -> None:
        self.bars[-1].start_layer()

    def on_bar(self, text: str) -> None:
        self.on_chord_end("]")
        self._carried, self._in_grace, self._stretch = {}, False, Fraction(1)
        sign, ending = text.rstrip("0123456789,-"), re.search(r"\d{1,2}", text)
        if self.bars[-1].length:
            MAX_BARS.check(len(self.bars))
            self.bars.append(Bar(ending=self.bars[-1].ending))
        opened = self.bars[-1]
        if sign not in ("|", "[", "[|]"):
            opened.ending, opened.starts_section = None, True
            opened.starts_repeat |= sign.endswith(":")
            if len(self.bars) > 1:
                self.bars[-2].ends_repeat |= sign.startswith(":")
        if ending:
            opened.ending = int(ending[0])
