"""ABC's abbreviations: macros (m:) and redefined symbols (U:)."""

import re
from dataclasses import dataclass
from functools import cached_property

from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_NOTES

_MOST, _LONGEST_TARGET, _LONGEST_MEANING = 200, 31, 200  # the lengths are the standard's
_NO_MUSIC = r""""[^"]*"|![^!\s|]{1,30}!|\[[A-Za-z]:[^\]\[]*\]"""
_STEPS = "CDEFGAB"


@dataclass(frozen=True)
class Macros:
    """Each target and what it stands for. The flag is set where `n` in a target is any note."""

    meanings: tuple[tuple[str, str, bool], ...] = ()

    def with_field(self, text: str) -> "Macros":
        target, _, meaning = (each.strip() for each in text[2:].partition("="))
        if not 0 < len(target) <= _LONGEST_TARGET or not 0 < len(meaning) <= _LONGEST_MEANING:
            return self
        kept = [each for each in self.meanings if each[0] != target]
        if len(kept) >= _MOST:
            raise ScoreError(f"this is past the limit of {_MOST} macros")
        if text[0] == "U" and (len(target) > 1 or target in "ABCDEFGabcdefg"):
            return self
        if text[0] == "U" and meaning[0] not in '!+"':
            meaning = f"!{meaning}!"
        kept.append((target, meaning, text[0] == "m" and "n" in target))
        return Macros(tuple(sorted(kept, key=lambda each: (-len(each[0]), each[2]))))

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        targets = [
            "({})".format(re.escape(target).replace("n", "[A-Ga-g][,']{0,9}" if moves else "n", 1))
            + (r"(?![\d/,'])" if re.search(r"[A-Ga-g\d]$", target) or moves else "")
            for target, _, moves in self.meanings
        ]
        return re.compile("|".join([*targets, _NO_MUSIC]))

    def expand(self, line: str) -> str:
        size = 0

        def meaning_of(match: re.Match[str]) -> str:
            nonlocal size
            if not match.lastindex:
                return match[0]
            target, meaning, moves = self.meanings[match.lastindex - 1]
            MAX_NOTES.check((size := size + len(meaning)) / 10)
            if not moves:
                return meaning
            start = target.index("n")
            return _around(match[0][start : len(match[0]) - len(target) + start + 1], meaning)

        return self._pattern.sub(meaning_of, line) if self.meanings else line


def _around(note: str, meaning: str) -> str:
    """The letters h to z are steps of the scale, counted from `n` for the note."""
    octave = note[0].islower() + note.count("'") - note.count(",")
    place = 7 * octave + _STEPS.index(note[0].upper()) - ord("n")

    def written(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        octaves, step = divmod(place + ord(match[1]), 7)
        return _STEPS[step] + "'" * octaves + "," * -octaves

    return re.sub(f"([h-z])|{_NO_MUSIC}", written, meaning)
