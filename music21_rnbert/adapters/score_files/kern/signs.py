"""Sections and transpositions in a Humdrum file, and the signs that only get a warning."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from music21 import interval

from music21_rnbert.adapters.reading_warnings import LineWarnings

_OTHER_NOTES = re.compile(
    r"\*\*(kern.+|mens|[aA]?pitch|Tonh|solfg|semits|cents|freq|MIDI|fret|pc|koto|bhatk)"
)
_TRANSPOSED = re.compile(r"\*Trd([-+]?\d{1,2})c([-+]?\d{1,2})")
_FILTER = re.compile(r"!!!!?filter:.*\b(transpose|extract|myank)")


@dataclass
class Signs:
    """`transpositions` has the row, offset in the bar and interval of each change, by spine."""

    warnings: LineWarnings
    transpositions: dict[int, list[tuple[int, Fraction, interval.Interval]]] = field(
        default_factory=dict
    )
    ending: int | None = None
    sections: dict[str, None] = field(default_factory=dict)
    order: tuple[int, list[str]] | None = None

    def comment(self, text: str, line: int) -> None:
        if found := _FILTER.match(text):
            self.warnings.add(line, f"the filter {found[1]} is not run")

    def interpret(self, token: str, line: int) -> None:
        if token.startswith("*>["):
            self.order = line, [each.strip() for each in token[3:].rstrip("]").split(",")]
        elif token.startswith("*>") and "[" not in token:
            self.sections[token[2:]] = None
            # A1 and A2 are the endings of a section A.
            is_ending = token[-1] in "123456789" and token[2:-1] in self.sections
            self.ending = int(token[-1]) if is_ending else None
        elif _OTHER_NOTES.fullmatch(token):
            self.warnings.add(line, f"the notes of {token[:40]} are left out; only **kern is read")
        elif token == "*cue":
            self.warnings.add(line, "the small notes after *cue are taken to sound")

    def transpose(
        self, tokens: list[tuple[int, str]], line: int, row: int, offset: Fraction
    ) -> None:
        """`*Tr` says how far the notes stand from their sound. `*ITr` leaves them at pitch."""
        moves = [(spine, found) for spine, each in tokens if (found := _TRANSPOSED.fullmatch(each))]
        if moves and len({each for _, each in tokens}) == 1 and not self.transpositions:
            if int(moves[0][1][2]):
                message = f"{tokens[0][1]} has moved the whole piece, which is read in its new key"
                self.warnings.add(line, message)
            return
        for spine, found in moves:
            steps, semitones = -int(found[1]), -int(found[2])
            back = interval.intervalFromGenericAndChromatic(
                steps + (1 if steps >= 0 else -1), semitones
            )
            self.transpositions.setdefault(spine, []).append((row, offset, back))

    def check_order(self) -> None:
        if self.order and self.sections:
            line, played = self.order
            if list(dict.fromkeys(played)) != list(self.sections):
                message = "the sections are read as they are written, not in the order of this list"
                self.warnings.add(line, message)
