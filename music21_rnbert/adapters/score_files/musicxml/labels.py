"""The Roman numerals in a MusicXML file, whoever wrote them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.campania import from_font
from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.musicxml.chord_symbols import (
    is_chord_symbol,
    kind_of,
    typed_text,
)
from music21_rnbert.adapters.score_files.musicxml.files import read_root
from music21_rnbert.adapters.score_files.musicxml.grid import GridPart, GridStaff, staves_from_below
from music21_rnbert.adapters.score_files.musicxml.mending import is_from_old_musescore
from music21_rnbert.adapters.score_files.musicxml.numerals import has_numeral, key_of, numeral_text
from music21_rnbert.adapters.score_files.musicxml.record import record_in
from music21_rnbert.adapters.score_files.musicxml.timing import Ticks, TimedMeasure, staff_of
from music21_rnbert.adapters.score_files.musicxml.words import kind_of_words
from music21_rnbert.adapters.score_files.numeral_rows import (
    OPENING_KEY,
    are_numerals,
    looks_like_numeral,
    numerals_among_words,
)
from music21_rnbert.core.printed_label import PrintedLabel

# In tenths of a staff space. Our labels have their row in the decimals of their height.
_FIRST_Y, _ROW_HEIGHT = 80, 30
_OUR_HEIGHT = re.compile(r"-\d+0\.00(\d\d)7")
# Labels of releases 0.1 and 0.2 are words, moved to the right by too little to see.
_OUR_WORDS = re.compile(r"0\.0[12]\d*")
_FIRST_WORDS_Y = 95


class FoundLabel(NamedTuple):
    """`staff` counts from the bottom, from 1."""

    label: PrintedLabel
    element: Element
    staff: int


def read_labels(path: Path) -> tuple[list[PrintedLabel], str]:
    """Read the labels in a MusicXML file, in order of time, and the record stored with them.

    Chord symbols, verses of lyrics and plain words count where they look like numerals.

    Parameters
    ----------
    path
        A .musicxml, .xml or .mxl file.

    Examples
    --------
    >>> [label.text for label in read_labels(Path("faults/numeral-elements.musicxml"))[0]][:4]
    ['I', 'IV', 'ii6', 'V7']
    """
    with reporting_damage("MusicXML"):
        root = read_root(path)
        return labels_in(root), record_in(root)


def labels_in(root: Element) -> list[PrintedLabel]:
    """Those of a <score-partwise> element that has not been walked or made into a stream."""
    labels = dict.fromkeys(each.label for each in find_labels(root, staves_from_below(root)))
    return sorted(labels, key=lambda label: (label.measure, label.offset, label.row))


def may_have_draft(root: Element) -> bool:
    """Whether any label could be our model's, which is quicker to tell than reading them."""
    words = (each.text or "" for each in root.iter("words"))
    return bool(record_in(root)) or any(OPENING_KEY.match(text.strip()) for text in words)


def height_of(row: int, staves: int) -> str:
    """Each row goes under a staff of its own, from the bottom up, until they are used up.

    MuseScore forgets heights, and so would run the rows of one staff together.
    """
    return f"-{_FIRST_Y + _ROW_HEIGHT * ((row - 1) // staves)}.00{row:02}7"


def find_labels(root: Element, staves: list[GridStaff]) -> list[FoundLabel]:
    moves_labels, seen = is_from_old_musescore(root), Counter[tuple[PrintedLabel, int]]()
    texts: dict[tuple[str, int], list[FoundLabel]] = defaultdict(list)
    for part in dict.fromkeys(staff.part for staff in staves):
        places = {each.number: n for n, each in enumerate(staves, 1) if each.part is part}
        for source, found in _texts(part, places):
            if moves_labels and found.element.tag == "harmony" and not found.label.row:
                early = found.label._replace(
                    may_be_early=True, occurrence=seen[found.label, found.staff]
                )
                seen[found.label, found.staff] += 1
                found = found._replace(label=early)
            texts[source, found.staff].append(found)
    by_kind = defaultdict(list)
    for (source, _), row in sorted(texts.items()):
        for each in _labels_among(source, row):
            by_kind[source if each.label.kind == "lyric" else ""].append(each)
    return [each for found in by_kind.values() for each in _in_rows(found, len(staves))]


def _labels_among(source: str, row: list[FoundLabel]) -> list[FoundLabel]:
    """Of the texts of one kind on one staff, all or none, so that a mistyped one is not lost."""
    if source == "words":
        numerals = numerals_among_words(each.label.text for each in row)
        return [each for each in row if each.label.text in numerals]
    is_labels = source == "numeral" or are_numerals(each.label.text for each in row)
    return row if is_labels else []


def _texts(part: GridPart, places: dict[str, int]) -> Iterator[tuple[str, FoundLabel]]:
    """Each text that might be a label, with the name of the set that it is judged in."""
    keys: dict[int, str] = {}
    for index, measure in enumerate(part.measures if _may_have_labels(part.element) else ()):
        for onset, holder, element, source in _candidates(measure) if measure else ():
            staff, text = places.get(staff_of(holder), places["1"]), _text_of(element)
            if (key := key_of(element)) and keys.get(staff) != key:
                keys[staff], text = key, f"{key}: {text}"
            if text:
                kind = source.split(":")[0]
                if (words := element.find("direction-type/words")) is not None:
                    kind = kind_of_words(text, words.get("relative-x"))
                label = PrintedLabel(*part.place(index, onset), text, _row(element), kind)
                yield source, FoundLabel(label, element, staff)


def _may_have_labels(part: Element) -> bool:
    """Much quicker than timing its measures."""
    return (
        next(part.iter("harmony"), None) is not None
        or any(looks_like_numeral(_text_of(each)) for each in part.iter("lyric"))
        or any(_row(each) or OPENING_KEY.match(_text_of(each)) for each in part.iter("direction"))
    )


def _candidates(measure: TimedMeasure) -> Iterator[tuple[Ticks, Element, Element, str]]:
    """The time, the element that names the staff, the element with the text, and its set."""
    for onset, child in measure.markings("harmony", "direction"):
        if child.tag == "direction":
            yield onset, child, child, "numeral" if _row(child) else "words"
        elif has_numeral(child) or _row(child):
            yield onset, child, child, "numeral"
        elif not (is_chord_symbol(child) or kind_of(child)[1].upper().startswith("N.C")):
            yield onset, child, child, "chord symbol"
    for onset, _, child in measure.children:
        for lyric in child.findall("lyric"):
            yield onset, child, lyric, f"lyric:{lyric.get('number', '1')}"


def _text_of(element: Element) -> str:
    if element.tag == "harmony":
        text = numeral_text(element) if has_numeral(element) else typed_text(element)
        return from_font(text.strip())  # MuseScore exports it as it was typed
    tags = ("words", "text", "elision")
    pieces = (each.text or " " for each in element.iter() if each.tag in tags)
    return " ".join("".join(pieces).split())


def _row(element: Element) -> str:
    """The row of a label that is marked as ours, or else ""."""
    if element.tag == "harmony":
        height = _OUR_HEIGHT.fullmatch(element.get("default-y", ""))
        row = int(height[1]) if height and kind_of(element)[0] == "none" else 0
        return str(row or "")
    for words in element.iter("words"):
        height = re.fullmatch(r"-(\d{2,4})(\.0)?", words.get("default-y", ""))
        if _OUR_WORDS.fullmatch(words.get("relative-x", "")):
            return str(1 + max(int(height[1]) - _FIRST_WORDS_Y, 0) // _ROW_HEIGHT if height else 1)
    return ""


def _in_rows(found: list[FoundLabel], staves: int) -> Iterator[FoundLabel]:
    """One analysis may hang on several staves. Two that often share a beat are two analyses."""
    lines: dict[int, list[FoundLabel]] = defaultdict(list)
    seen: Counter[tuple[int, int, Fraction]] = Counter()
    for each in found:
        if each.label.row:
            yield each
        else:
            place = each.staff, each.label.measure, each.label.offset
            lines[each.staff + staves * seen[place]].append(each)
            seen[place] += 1
    taken: set[tuple[int, Fraction]] = set()
    for line, own in sorted(lines.items()):
        places = {(each.label.measure, each.label.offset) for each in own}
        is_stray = line > staves and 2 * len(places) < len(taken)  # a few share a staff and beat
        is_apart = 4 * len(places & taken) > len(places) and not is_stray
        taken |= set() if is_apart else places
        for each in own:
            row = str(line if is_apart else 1)
            if each.label.kind == "lyric":
                row = f"verse {each.element.get('number', '1')}, row {row}"
            yield each._replace(label=each.label._replace(row=row))
