"""Read the tokens of one ABC voice into bars."""

import re
from collections.abc import Sequence
from fractions import Fraction

from music21 import articulations, clef, expressions, instrument, interval, meter

from music21_rnbert.adapters.reading_warnings import LineWarnings
from music21_rnbert.adapters.score_files.abc import fields
from music21_rnbert.adapters.score_files.abc.bars import AbcBar, AbcEvent, AbcNotehead
from music21_rnbert.adapters.score_files.abc.lines import Token
from music21_rnbert.adapters.score_files.abc.register import NOT_FOLLOWED, Register
from music21_rnbert.adapters.score_files.typed_symbols import read_symbol
from music21_rnbert.adapters.streams.stated_key import to_signature
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_BARS
from music21_rnbert.core.timeline import Metre

_NOTE = re.compile(r"([_^=]*)([A-Ga-g])([,']*)(.*)")
_QUOTED = re.compile(r'"[^"]*"?')
_VOICE_NAME = re.compile(r'\b(?:name|nm)="([^"]*)"')
BARLINES = re.compile(r"I:\s*MIDI[\s=]+(no)?barlines")
_RATIO = re.compile(r"I:\s*MIDI[\s=]+ratio\s+([1-9]\d?)\s+([1-9]\d?)\b")
_IN_THE_TIME_OF = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_DECORATIONS = {
    **dict.fromkeys((".", "staccato"), articulations.Staccato),
    **dict.fromkeys(("H", "fermata"), expressions.Fermata),
    **dict.fromkeys(("T", "trill"), expressions.Trill),
}


class AbcVoiceReader:
    """Has a method `on_<kind>` for each kind of token."""

    def __init__(self, found: LineWarnings, *, is_barred: bool) -> None:
        self.is_barred = is_barred
        self.bars = [AbcBar()]
        self.name: str | None = None
        self.transposes = False
        self.in_bass_clef: dict[int, list[AbcNotehead]] = {}  # by the line of the clef
        self._found, self._line, self._clef_line = found, 0, 0
        self._register = Register()
        self._metre: Metre | None = None
        self._stated_unit: Fraction | None = None
        self._signature: dict[str, int] = {}
        # Without bar lines nothing would ever cancel an accidental.
        self._propagation = "pitch" if is_barred else "not"
        self._carried: dict[tuple[str, int | None], int] = {}
        self._chord: list[tuple[AbcNotehead, Fraction]] | None = None
        self._last: AbcEvent | None = None
        self._tied: dict[tuple[str, int], AbcNotehead] = {}
        self._in_grace = False
        self._tuplets: list[tuple[Fraction, int]] = []  # the open ones, and their notes to come
        self._tuplet_is_counted = False
        self._stretch = Fraction(1)
        self._longer = Fraction(3, 2)  # the first note of `>`
        self._next = AbcEvent()

    def read(self, tokens: Sequence[Token]) -> list[AbcBar]:
        for token in tokens:
            self._line = token.line
            try:
                getattr(self, f"on_{token.kind}")(token.text)
            except ScoreError as error:
                raise ScoreError(f"line {token.line}: {error}") from None
        self.on_chord_end("]")
        return [each for each in self.bars if each.length]

    @property
    def _unit(self) -> Fraction:
        """In quarter notes. A change of metre after the first note leaves it as it was."""
        if self._stated_unit is None:
            is_short = self._metre and self._metre.bar_length < 3
            return Fraction(1, 4 if is_short else 2)
        return self._stated_unit

    def on_field(self, text: str) -> None:
        name, value, bar = text[0], text[2:].strip(), self.bars[-1]
        if name == "V" and (named := _VOICE_NAME.search(value)):
            self.name = named[1]
        value = " ".join(_QUOTED.sub(" ", value).split())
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
            bar.set(to_signature(signature.sharps, signature.key))
        if name == "I":
            self._instruct_player(text)
        if name in "KVI":
            self._set_register(value.partition(" ")[2] if name == "V" else value)

    def _instruct_player(self, text: str) -> None:
        if barlines := BARLINES.match(text):
            self._propagation = "pitch" if self.is_barred and not barlines[1] else "not"
            self._carried = {}
        elif ratio := _RATIO.match(text):
            self._longer = Fraction(2 * int(ratio[1]), int(ratio[1]) + int(ratio[2]))

    def _set_register(self, settings: str) -> None:
        old, new = self._register, self._register.after(settings)
        self._register = new
        if other := NOT_FOLLOWED.search(settings):
            self._found.add(self._line, f"{other[1]}= is not followed; transpose= would be")
        if new.clef != old.clef:
            self._clef_line = self._line
        if new.is_drums != old.is_drums:
            pitched = clef.BassClef if new.clef == "bass" else clef.TrebleClef
            self.bars[-1].set(clef.PercussionClef() if new.is_drums else pitched())
        if new.semitones != old.semitones:
            player = instrument.Instrument()
            player.transposition = interval.Interval(new.semitones)
            self.bars[-1].set(player)
            self.transposes = True

    def on_note(self, text: str) -> None:
        match = _NOTE.fullmatch(text)
        assert match
        signs, letter, marks, length = match.groups()
        step = letter.upper()
        register = self._register
        octave = 4 + letter.islower() + marks.count("'") - marks.count(",") + register.octaves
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
        head = AbcNotehead(step, alteration, octave)
        if register.clef == "bass" and register.stated_octaves is None and register.semitones > -12:
            self.in_bass_clef.setdefault(self._clef_line, []).append(head)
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

    def _add(self, heads: list[AbcNotehead], units: Fraction) -> None:
        event, self._next = self._next, AbcEvent()
        self._stated_unit = self._unit
        event.heads, event.length = heads, units * self._stated_unit
        event.is_grace = self._in_grace
        if not self._in_grace:
            for ratio, _ in self._tuplets:
                event.length *= ratio
            self._tuplets = [(ratio, left - 1) for ratio, left in self._tuplets if left > 1]
            if self._stretch != 1:
                event.length *= self._stretch
                self.bars[-1].gain = Fraction(0)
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
        if self._in_grace or self._stretch != 1:
            return
        bar = self.bars[-1] if self.bars[-1].length else self.bars[-2:][0]
        if not self._last or not bar.time:
            self._found.add(self._line, f"{text} follows no note, and is left out")
            return
        longer = self._longer if len(text) == 1 else 2 - Fraction(1, 2 ** len(text))
        first = longer if text[0] == ">" else 2 - longer
        bar.gain = self._last.length * (first - 1)
        bar.stretch(self._last, first)
        self._stretch = 2 - first

    def on_tuplet(self, text: str) -> None:
        notes, time, count = (int(each or 0) for each in f"{text[1:]}::".split(":")[:3])
        is_compound = self._metre and self._metre.numerator in (6, 9, 12)
        time = time or _IN_THE_TIME_OF.get(notes, 3 if is_compound else 2)
        # Only a tuplet that says how many notes it has can hold another.
        outer = self._tuplets[-3:] if self._tuplet_is_counted else []
        self._tuplet_is_counted = bool(count)
        self._tuplets = [*outer, (Fraction(time, notes), count or notes)]

    def on_grace(self, text: str) -> None:
        self._in_grace = text != "}"

    def on_slur(self, text: str) -> None:
        if text == "(":
            self._next.slurs_opened += 1
        elif self._last:
            self._last.slurs_closed += 1

    def on_text(self, text: str) -> None:
        if not self._next.symbol and (symbol := read_symbol(text)):
            self._next.symbol = symbol
        elif words := text.lstrip("^_<>@").strip():
            self._next.words.append(words)

    def on_decoration(self, text: str) -> None:
        if kind := _DECORATIONS.get(text.strip("!+")):
            self._next.signs.append(kind)
        elif re.match(r".(8v|15m)[ab]\(", text):
            self._found.add(self._line, f"the notes under {text} are read in their written octave")

    def on_long_overlay(self, text: str) -> None:
        raise ScoreError(f"{text} starts an overlay of several bars; expected a & in each bar")

    def on_overlay(self, _: str) -> None:
        self.bars[-1].start_layer()
        self._carried = {}

    def on_bar(self, text: str) -> None:
        self.on_chord_end("]")
        if self._in_grace:
            self._found.add(self._line, "a { is not closed, so the rest of its bar is grace notes")
        self._carried, self._in_grace = {}, False
        sign, ending = text.rstrip("0123456789,-"), re.search(r"\d{1,2}", text)
        if self.bars[-1].length:
            MAX_BARS.check(len(self.bars))
            self.bars.append(AbcBar(ending=self.bars[-1].ending))
        opened = self.bars[-1]
        if sign not in ("|", "[", "[|]"):
            opened.ending, opened.starts_section = None, True
            opened.starts_repeat |= sign.endswith(":")
            if len(self.bars) > 1:
                self.bars[-2].ends_repeat |= sign.startswith(":")
        if ending:
            opened.ending = int(ending[0])
