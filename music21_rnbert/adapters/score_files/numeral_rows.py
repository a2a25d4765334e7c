"""Tell Roman numerals from the other texts of a score."""

import re
from collections.abc import Iterable

_KEY = r"[A-Ga-g][#b♯♭-]{0,3}"
_NUMERAL = r"[#b♯♭-]*(?:VI{0,2}|IV|I{1,3}|vi{0,2}|iv|i{1,3})"
# Cadd9 is a chord symbol.
_CHORD = rf"(?:{_NUMERAL}|@none|Cad(?!d)|Ger|It(?=[\d+/])|Fr(?=[\d+/])|N(?=\d))"
_SIGNS = r"(?:maj|add|no|sus|dim|aug|[\d#b♯♭♮o°øØ%+Md^v/()\[\]{}.,-])*"
_LABEL = re.compile(
    rf"\.?(?:{_KEY}(?: ?: *|\.))?(?:{_NUMERAL}[.\[])*{_CHORD}{_SIGNS}"
    rf"(?:(?<=/){_NUMERAL}/?)*[\]{{}}\\]*(?:(?:[ |-]|//).*)?"
)
OPENING_KEY = re.compile(rf"{_KEY} ?:")
_LONGEST = 80


def looks_like_numeral(text: str) -> bool:
    """In RomanText or DCML, perhaps after a key. Whether it can really be read is not asked."""
    return len(text) <= _LONGEST and bool(_LABEL.fullmatch(text) or OPENING_KEY.fullmatch(text))


def are_numerals(texts: Iterable[str]) -> bool:
    """Whether most are. Signs alone, such as the `}` that ends a phrase in DCML, have no say."""
    worded = [text for text in texts if any(map(str.isalpha, text))]
    return 2 * sum(map(looks_like_numeral, worded)) > len(worded)


def numerals_among_words(texts: Iterable[str]) -> set[str]:
    """Plain words count only where one of them names a key, as `C: I` does."""
    numerals = set(filter(looks_like_numeral, texts))
    return numerals if any(map(OPENING_KEY.match, numerals)) else set()
