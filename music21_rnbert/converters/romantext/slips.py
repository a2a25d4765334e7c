"""Recognise music and headers in lines that are not typed as RomanText has them."""

import re
from difflib import get_close_matches
from functools import lru_cache

from music21_rnbert.converters.romantext.problems import Problems

_KEY = r"[A-Ga-g][#b♯♭-]{0,3};?:"
_FIGURE = r"[#b♯♭]*(?:[IV]+|[iv]+|It|Ger|Fr|Sw|Cad|NC|N)(?:(?:maj|o|M|d)?(?:[\dø°+/\[(%]\S*)?)"
_MUSIC = re.compile(rf"(?:{_KEY})?(?:{_FIGURE}:?)?|[bB]\d\S*|:?\|\|:?|=|\d+/\d+")
_STARTS_MUSIC = re.compile(rf"{_KEY}|b\d|\d+/\d+$")
_BAR_LIKE = re.compile(r"\W*[a-zA-Z]{0,2}\W?\d+[a-h]?(?:[-–]m*\d+)?(?:var\w*)?[.:)]?")
_COMMENT_SIGN = re.compile(r"# |##+ |%|//")
_OTHER_BAR_SIGN = re.compile(
    r"(?i:mm?\.|mm|ms\.?|bars?|measures?|meas\.?|takt) ?(?=\d)|b(?=\d+[a-h]?var)|(?=\d)"
)
_BAR_ALONE = re.compile(r"\d+[a-h]?:?")
_MISTYPED_WORDS = (
    (re.compile(r"(?<= b)\.([1-9])(5)(?= )"), r"\1.\2"),
    (re.compile(r"(?<= b)([\d.]+):(?= )"), r"\1"),
    (re.compile(r"(?<=V7)\(([b#]9)\)"), r"[\1]"),
)

_INSTRUCTIONS = {
    "timesignature": "Time Signature",
    "timesig": "Time Signature",
    "keysignature": "Key Signature",
    "keysig": "Key Signature",
    "sixthminor": "Sixth Minor",
    "seventhminor": "Seventh Minor",
    "pedal": "Pedal",
}
_WORDS_FOR_METRE = ("time", "ts", "meter", "metre")
_FIELD_WITHOUT_COLON = re.compile(
    r"(composer|title|analyst|proof-?reader|piece|movement|form|note(?= ?[;=–-]))\b[ ;=–-]+(.+)",
    re.IGNORECASE,
)
PEDAL_NOTE_IN_NAME = re.compile(r"pedal ([a-g][#b]?) ?:|([a-g][#b]?) pedal ?:?", re.IGNORECASE)
_NAME_WORD = re.compile(r"[ _-]?[^\W\d_]+\.?")


def looks_like_music(line: str) -> bool:
    """Whether most words are beats, keys and numerals, or half if the line starts as a bar does."""
    words = line.split()
    musical = [bool(_MUSIC.fullmatch(word)) for word in words]
    numbered = bool(words and _BAR_LIKE.fullmatch(words[0]))
    colon = next((index for index, word in enumerate(words) if ":" in word), None)
    is_tag = colon is not None and not (musical[colon] or (numbered and colon == 0))
    if not any(musical) or _COMMENT_SIGN.match(line):
        return False
    if _STARTS_MUSIC.match(line):
        return (line[0] == "b" and line[1].isdigit()) or 2 * sum(musical) >= len(words)
    return not is_tag and 2 * (sum(musical) + (numbered and not musical[0])) > len(words)


def with_its_m(line: str) -> str | None:
    """`3 V b2 I` or `bar 3` as a bar's line, if that is what it is."""
    if not (sign := _OTHER_BAR_SIGN.match(line)):
        return None
    rest = line[sign.end() :]
    is_bar = _BAR_LIKE.fullmatch(rest.split()[0]) and looks_like_music(rest)
    return f"m{rest}" if is_bar or (sign[0] and _BAR_ALONE.fullmatch(rest)) else None


def with_words_mended(line: str, number: int, problems: Problems) -> str:
    """A bar's line with `b3:`, `b.25` and `V7(b9)` as `b3`, `b2.5` and `V7[b9]`."""
    mended = line
    for slip, right in _MISTYPED_WORDS:
        mended = slip.sub(right, mended)
    if mended != line:
        problems.doubt(number, "a sign is misplaced", f"the line is read as {mended[:80]!r}")
    return mended


def as_instruction(line: str) -> tuple[str, str] | None:
    """The right name and the value of a line that starts like one that is obeyed."""
    if pedal := PEDAL_NOTE_IN_NAME.match(line):
        return "Pedal", f"{pedal[1] or pedal[2]} {line[pedal.end() :].strip()}"
    name, colon, value = line.partition(":")
    if colon and not any(map(str.isdigit, name)):
        found = instruction_named(name) or _metre_named(name, value)
        return (found, value.strip()) if found else None
    # Without a colon, the name is the first two words or the first.
    first = _NAME_WORD.match(line)
    for word in filter(None, (first and _NAME_WORD.match(line, first.end()), first)):
        name, value = line[: word.end()], line[word.end() :].strip(" ;=,.")
        is_pedals_note = word is not first and len(word[0].strip()) <= 2
        if not is_pedals_note and (found := instruction_named(name) or _metre_named(name, value)):
            return found, value
    return None


@lru_cache(maxsize=1 << 10)
def instruction_named(name: str) -> str | None:
    """The instruction that a name such as `Time Sig` or `Pedal point` stands for."""
    if "pedal" in name.lower().split():
        return "Pedal"
    packed = "".join(filter(str.isalnum, name.lower()))
    close = get_close_matches(packed, _INSTRUCTIONS, n=1, cutoff=0.8)
    # `Medal` and `Fifth minor` are no slips of the fingers.
    return _INSTRUCTIONS[close[0]] if close and close[0][0] == packed[0] else None


def as_field(line: str) -> tuple[str, str] | None:
    """The name and the value of a line such as `Composer Bach`, which lacks its colon."""
    match = None if ":" in line[:60] else _FIELD_WITHOUT_COLON.fullmatch(line)
    return (match[1], match[2]) if match else None


def _metre_named(name: str, value: str) -> str | None:
    """These words have other uses, as in `Time: 3 minutes`, so the value decides."""
    is_metre = re.search(r"\d ?/ ?\d|^ ?(c\|?|cut|common|alla ?breve)$", value.lower())
    return "Time Signature" if is_metre and name.strip().lower() in _WORDS_FOR_METRE else None
