"""Read a pattern such as `ii6|IV Cad64? V I`, and find it in a progression."""

import re
from collections.abc import Sequence

from music21_rnbert.core.errors import FormatError, OptionError
from music21_rnbert.queries.chord_tests import FAMILY_WORDS, chord_test
from music21_rnbert.queries.progressions import Meaning
from music21_rnbert.queries.steps import AnyChords, Either, InTurn, OneChord, Step, is_held

_LONGEST, _DEEPEST = 500, 20
# A hyphen joins chords, but before a numeral or in brackets it is music21's flat.
_TOKEN = re.compile(
    r"""[\s,–—→>]+ | -(?=[\s>]) | (?<=[^\s(|,])-
    | (?P<token> (?:\?(?=/)|-+(?=[IViv]))? (?:\[[^\]\s]*\]|/[?-]|[^\s,–—→>()|?*-])+ | .)""",
    re.VERBOSE,
)
_A_CHORD = "expected a chord such as V7, ii6 or viio7/V"


class Pattern:
    """Raises `OptionError`, which points at the place, if the text is no pattern."""

    def __init__(self, text: str, *, exact: bool = False) -> None:
        if not isinstance(text, str):
            raise OptionError(
                f"the pattern comes first, as text such as 'ii6 V I'; got {type(text).__name__}"
            )
        if len(text) > _LONGEST:
            raise OptionError(
                f"the pattern has {len(text)} characters; expected at most {_LONGEST}"
            )
        self.text, self.exact = " ".join(text.split()), exact
        self._steps = _PatternReader(self.text, exact).read()

    def find(self, chords: Sequence[Meaning]) -> list[range]:
        """The shortest passages that fit, in order. They may overlap, as in `I V I V I`."""
        reached = self._steps.follow(chords, {place: place for place in range(len(chords))})
        ends: dict[int, int] = {}
        for end, start in sorted(reached.items()):
            is_longer = ends.get(start) == end - 1 and is_held(chords, end - 1, exact=self.exact)
            if start not in ends or is_longer:
                ends[start] = end
        return [range(start, end) for start, end in sorted(ends.items())]


class _PatternReader:
    """Each method gives its step, and whether that must take a chord."""

    def __init__(self, text: str, exact: bool) -> None:
        self._text, self._exact = text, exact
        self._tokens = [each for each in _TOKEN.finditer(text) if each["token"]]
        self._next = 0

    def read(self) -> Step:
        for index in (0, len(self._tokens) - 1) if self._tokens else ():
            if self._tokens[index][0] == "*":
                raise self._error("* stands between chords; for any one chord, write ?", index)
        step, is_needed = self._in_turn(0)
        if self._word:
            raise self._error("this bracket was never opened")
        if not is_needed:
            raise self._error("every chord may be left out; expected one that must be there", 0)
        return step

    @property
    def _word(self) -> str:
        return self._tokens[self._next][0] if self._next < len(self._tokens) else ""

    def _in_turn(self, depth: int) -> tuple[Step, bool]:
        parts = [self._either(depth)]
        while self._word not in ("", ")"):
            parts.append(self._either(depth))
        steps, needed = zip(*parts, strict=True)
        return InTurn(steps), any(needed)

    def _either(self, depth: int) -> tuple[Step, bool]:
        parts = [self._optional(depth)]
        while self._word == "|":
            self._next += 1
            parts.append(self._optional(depth))
        steps, needed = zip(*parts, strict=True)
        return (Either(steps), all(needed)) if len(parts) > 1 else parts[0]

    def _optional(self, depth: int) -> tuple[Step, bool]:
        step, is_needed = self._single(depth)
        if self._word == "?" and self._touches():
            self._next += 1
            return Either([step, InTurn([])]), False
        return step, is_needed

    def _single(self, depth: int) -> tuple[Step, bool]:
        word, index = self._word, self._next
        if word in ("", ")", "|"):
            raise self._error(_A_CHORD)
        if word == "*" and self._touches():
            raise self._error("* stands alone, for any chords; V by itself finds V6 and V7 too")
        self._next += 1
        if word == "(":
            if depth == _DEEPEST:
                raise self._error(f"expected at most {_DEEPEST} brackets in one another", index)
            inner = self._in_turn(depth + 1)
            if self._word != ")":
                raise self._error("this bracket is never closed", index)
            self._next += 1
            return inner
        if word == "*":
            return AnyChords(), False
        if word == "?":
            return OneChord(lambda _: True, exact=self._exact, whole=True), True
        try:
            return OneChord(chord_test(word, exact=self._exact), exact=self._exact), True
        except FormatError as error:
            raise self._error(_advice(word, error), index) from None

    def _touches(self) -> bool:
        """Whether no space stands before the next word."""
        tokens, index = self._tokens, self._next
        return index > 0 and tokens[index - 1].end() == tokens[index].start()

    def _error(self, problem: str, index: int | None = None) -> OptionError:
        index = self._next if index is None else index
        at_end = len(self._text), len(self._text) + 1
        start, end = self._tokens[index].span() if index < len(self._tokens) else at_end
        pointer = " " * start + "^" * (end - start)
        return OptionError(
            f"in the pattern, at character {start + 1}: {problem}\n  {self._text}\n  {pointer}"
        )


def _advice(word: str, error: FormatError) -> str:
    if word.endswith(":"):
        return "a pattern is found in every key, so it names none; see `mode=`"
    if word.isdigit():
        return "figures follow their numeral, as in V65; write V(64) as Cad64, and V4-3 as V54 V"
    if word.isalpha() and len(word) > 4:
        return f"{word!r} is no Roman numeral, nor one of the families {', '.join(FAMILY_WORDS)}"
    return str(error)
