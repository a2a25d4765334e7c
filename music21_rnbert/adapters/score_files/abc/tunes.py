"""Split an ABC file into tunes, and each tune into the tokens of its voices."""

import re
from dataclasses import dataclass, field
from itertools import islice

from music21_rnbert.adapters.reading_warnings import LineWarnings
from music21_rnbert.adapters.score_files.abc.lines import Token, is_field, lines_of, tokens_of
from music21_rnbert.adapters.score_files.abc.macros import Macros
from music21_rnbert.core.limits import MAX_NOTES, MAX_PIECES

_CREDITS = {"T": "title", "C": "composer"}
_FOLLOWED = re.compile(
    r"[VKMLQ]:|I:\s*(propagate-accidentals|MIDI[\s=]+(?:r?transpose|channel)|octave|clef)\b"
)
_FOR_ALL_VOICES = re.compile(r"I:\s*MIDI[\s=]+(?:(?:no)?barlines|ratio)\b")
_NOT_FOLLOWED = re.compile(r"I:\s*(abc-include(?!.*\.fmt)|transpose(?!\s+0$))\b")


@dataclass
class Tune:
    """`header` holds the fields that every voice starts from, and `order` its P: field."""

    number: str
    line: int
    found: LineWarnings
    header: list[Token] = field(default_factory=list)
    macros: Macros = field(default_factory=Macros)
    credits: dict[str, str] = field(default_factory=dict)
    voices: dict[str, list[Token]] = field(default_factory=dict)
    for_all_voices: list[Token] = field(default_factory=list)
    has_key: bool = False
    after_gap: bool = False
    voice: list[Token] | None = None
    declared: list[Token] | None = None
    order: Token | None = None
    sections: dict[str, None] = field(default_factory=dict)
    shares_sections: bool = False
    sounding: set[int] = field(default_factory=set)

    def add_field(self, token: Token, *, is_inline: bool = False) -> None:
        name, value = token.text[0], token.text[2:].strip()
        if name in _CREDITS:
            self.credits.setdefault(_CREDITS[name], value)
        elif name in "mU":
            self.macros = self.macros.with_field(token.text)
        elif name == "P" and not self.has_key:
            self.order = token
        elif name == "P":
            self.shares_sections |= self.voice is None
            self.shares_sections &= value not in self.sections
            self.sections[value] = None
        elif name == "V":
            self.declared = self.voices.setdefault(
                "".join(value.split()[:1]), self.for_all_voices[:]
            )
            self.declared.append(token)
            self.voice = self.declared if self.has_key else None
        elif directive := _NOT_FOLLOWED.match(token.text):
            self.found.add(token.line, f"the directive {directive[1]} is not followed")
        elif _FOR_ALL_VOICES.match(token.text):
            for home in (
                [self.for_all_voices, *self.voices.values()] if self.voice else [self.header]
            ):
                home.append(token)
        elif _FOLLOWED.match(token.text):
            self._home_of(token, is_inline).append(token)
            self.has_key |= name == "K"

    def _home_of(self, setting: Token, is_inline: bool) -> list[Token]:
        is_for_player = "MIDI" in setting.text
        if self.voice is not None or is_inline or (self.has_key and "channel" in setting.text):
            return self._current_voice()
        return (
            self.declared if is_for_player and self.declared and not self.has_key else self.header
        )

    def _current_voice(self) -> list[Token]:
        if self.voice is None:
            self.voice = self.voices.setdefault(next(iter(self.voices), "1"), [])
        return self.voice

    def add_music(self, line: str, number: int) -> int:
        """Take a line unless it is prose, and count its notes and rests."""
        tokens = list(islice(tokens_of(self.macros.expand(line), number), 10 * MAX_NOTES + 1))
        MAX_NOTES.check(len(tokens) / 10)
        if not self._is_music(tokens, number):
            return 0
        for token in tokens:
            if token.kind == "field":
                self.add_field(token, is_inline=True)
            elif token.kind in ("word", "unknown"):
                self.found.add(number, f"{token.text[:20]!r} is not understood, and is left out")
            else:
                self._current_voice().append(token)
                if token.is_event and id(self.voice) not in self.sounding:
                    self._note_entry(number)
        return sum(int(t.text[1:] or 1) if t.kind == "bars_rest" else t.is_event for t in tokens)

    def _note_entry(self, number: int) -> None:
        """Only where every voice is given part by part does a P: field say when one enters."""
        if self.sounding and self.shares_sections and len(self.sections) > 1:
            self.found.add(number, "this voice enters in a later part (P:), but is read from bar 1")
        self.sounding.add(id(self.voice))

    def _is_music(self, tokens: list[Token], number: int) -> bool:
        """By the standard an empty line ends a tune, but people also leave them within one."""
        kinds = {token.kind for token in tokens}
        has_words = "word" in kinds
        if not self.has_key:
            if {"bar", "note"} <= kinds and not has_words:
                self.found.add(number, "music before the K: line is left out")
            return False
        if self.after_gap:
            has_words |= any(t.kind == "unknown" and t.text.isalpha() for t in tokens)
            if not has_words and (kinds & {"bar", "field"} or not self.sounding):
                return True
            if "bar" in kinds or ("note" in kinds and not has_words):
                self.found.add(number, "this follows an empty line, and is left out as text")
            return False
        if has_words and "bar" not in kinds:
            self.found.add(number, "this is left out as text")
            return False
        return True

    def check_order(self) -> None:
        """Repeated parts stay folded, as repeats do. Any other order is news to the user."""
        played = self.order.text[2:] if self.order else ""
        written = [each for each in self.sections if re.fullmatch("[A-Z]", each)]
        is_order = written and re.fullmatch(r"[A-Z\d(). ]+", played)
        if self.order and is_order and [*dict.fromkeys(re.findall("[A-Z]", played))] != written:
            self.found.add(self.order.line, "the parts are read as written, not in this order")

    def next_tune(self, number: str, line: int) -> "Tune":
        """A tune that starts from these fields, which are the file's header."""
        if self.voice:
            return Tune(number, line, self.found)
        return Tune(number, line, self.found, list(self.header), self.macros)


def split_tunes(text: str, found: LineWarnings) -> list[Tune]:
    """Fields before the first X: line hold for every tune. A lone tune may lack that line."""
    preamble = tune = Tune("1", 1, found)
    tunes: list[Tune] = []
    size = 0
    for number, line in lines_of(text, found):
        if not line:
            tune.after_gap = tune.has_key
        elif line.startswith("X:"):
            tunes.append(tune := preamble.next_tune(line[2:].strip(), number))
            MAX_PIECES.check(len(tunes))
            size += len(tune.header)
        elif is_field(line):
            tune.add_field(Token("field", line, number))
        else:
            size += tune.add_music(line, number)
        MAX_NOTES.check(size)
    tunes = ([preamble] if preamble.voice else []) + tunes
    for tune in tunes:
        tune.check_order()
        if "composer" in preamble.credits and not preamble.voice:
            tune.credits.setdefault("composer", preamble.credits["composer"])
    return tunes
