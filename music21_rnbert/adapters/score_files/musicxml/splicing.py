"""Put labels into a MusicXML file, or take them out, and change nothing else."""

import re
import warnings
from collections.abc import Collection, Iterable
from decimal import Decimal
from fractions import Fraction
from math import lcm
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.musicxml.files import (
    partwise,
    repacked,
    tree_of,
    xml_of,
)
from music21_rnbert.adapters.score_files.musicxml.grid import GridPart, GridStaff, staves_from_below
from music21_rnbert.adapters.score_files.musicxml.labels import find_labels, height_of
from music21_rnbert.adapters.score_files.musicxml.record import store_record
from music21_rnbert.adapters.score_files.musicxml.source_text import SourceText, escaped
from music21_rnbert.adapters.score_files.musicxml.timing import (
    TimedMeasure,
    number_of,
    staff_of,
    whole_ticks,
)
from music21_rnbert.core.errors import OutputError, RnbertWarning
from music21_rnbert.core.notes import to_quarters, to_ticks
from music21_rnbert.core.printed_label import PrintedLabel

_TEXTS_IN_DIVISIONS = ("divisions", "duration", "offset")
_ATTRIBUTES_IN_DIVISIONS = ("attack", "release", "make-time", "bezier-offset", "bezier-offset2")


class _Anchor(NamedTuple):
    """A label goes `before` an element, or last in its measure, `offset` divisions early."""

    measure: Element
    before: Element | None
    offset: Fraction


def with_labels(
    score: Path | bytes,
    labels: Iterable[PrintedLabel],
    record: str = "",
    replacing: Collection[PrintedLabel] = (),
    *,
    suffix: str | None = None,
) -> bytes:
    """The contents of a MusicXML file with labels added, as numerals under its staves.

    Parameters
    ----------
    score
        A .musicxml, .xml or .mxl file, or its contents. The file is not changed.
    labels
        The labels to put in. Their rows are numbers from 1 to 99.
    record
        A line of text to keep in the file, in place of any earlier one.
    replacing
        Labels to take out, as `read_labels` gave them. One that is also in `labels` is left as it
        is.
    suffix
        ".mxl" for a compressed file and any other for a plain one, instead of the kind that was
        read.

    Examples
    --------
    >>> tonic = PrintedLabel(0, Fraction(0), "C: I")
    >>> b'<kind text="C: I">' in with_labels(Path("voltas.musicxml"), [tonic])
    True
    """
    with reporting_damage("MusicXML"):
        content = xml_of(score)
        root = tree_of(content)
        text = SourceText(content, root)
        store_record(record, root, text)
        staves = staves_from_below(partwise(root))
        new, leaving = dict.fromkeys(labels), set(replacing)
        found = [e for e in (find_labels(root, staves) if leaving else ()) if e.label in leaving]
        for each in found:
            if each.label not in new:
                text.remove(each.element)
        standing = {each.label for each in found}
        _add([label for label in new if label not in standing], staves, text)
        return repacked(text.content(), score, suffix)


def _add(labels: list[PrintedLabel], staves: list[GridStaff], text: SourceText) -> None:
    placed: dict[GridPart, list[tuple[PrintedLabel, str, _Anchor]]] = {}
    lost = []
    for label in sorted(labels, key=lambda each: (each.measure, each.offset, _row_of(each))):
        first = (_row_of(label) - 1) % max(len(staves), 1)
        for part, staff in staves[first:] + staves[:first]:
            measure = part.measures[label.measure] if label.measure < len(part.measures) else None
            if measure and (len(measure.element) or text.holds(measure.element)):
                anchor = _anchor(measure, label.offset, staff)
                placed.setdefault(part, []).append((label, staff, anchor))
                break
        else:
            lost.append(label)
    for part, own in placed.items():
        finer = lcm(*(anchor.offset.denominator for _, _, anchor in own))
        if finer > 1:
            _divide_more_finely(part.element, finer, text)
        for label, staff, anchor in own:
            staff = staff if len(part.staves) > 1 else ""
            xml = _harmony(label, len(staves), int(anchor.offset * finer), staff)
            text.insert(xml, anchor.measure, anchor.before)
    if lost:
        named = ", ".join(f"{each.text} in measure {each.measure + 1}" for each in lost[:8])
        message = f"the file does not write out every measure, so there is no place for {named}"
        warnings.warn(message, RnbertWarning, stacklevel=3)


def _row_of(label: PrintedLabel) -> int:
    if not re.fullmatch("[1-9][0-9]?", label.row):
        raise OutputError(f"a label cannot go in row {label.row!r}; expected a number from 1 to 99")
    return int(label.row)


def _anchor(measure: TimedMeasure, offset: Fraction, staff: str) -> _Anchor:
    """The last note that starts no later, since MuseScore ignores an <offset> that leads back."""
    wanted, divisions = to_ticks(offset), measure.first_divisions
    best: tuple[tuple[int, bool], Element | None, Fraction | int] = (-1, False), None, 0
    for onset, _, child in measure.children:
        if child.tag == "attributes":
            divisions = number_of(child.findtext("divisions")) or divisions
        elif child.tag in ("note", "forward") and (start := whole_ticks(onset)) <= wanted:
            rank = start, child.tag == "note" and staff_of(child) == staff
            if rank > best[0] and child.find("chord") is None:
                best = rank, child, divisions
    (start, _), before, at_note = best
    if before is None:  # an empty measure
        barlines = measure.element.iterfind("barline")
        before = next((each for each in barlines if each.get("location", "right") == "right"), None)
        return _Anchor(measure.element, before, offset * divisions)
    return _Anchor(measure.element, before, (offset - to_quarters(start)) * at_note)


def _harmony(label: PrintedLabel, staves: int, offset: int, staff: str) -> str:
    """A <function> makes MuseScore set the text as a numeral.

    The text itself is that of the <kind>: music21 refuses most texts in a <function>, and cannot
    export a <numeral> again.
    """
    return (
        f'<harmony placement="below" default-y="{height_of(_row_of(label), staves)}">'
        f'<function></function><kind text="{escaped(label.text)}">none</kind>'
        + (f"<offset>{offset}</offset>" if offset else "")
        + (f"<staff>{staff}</staff>" if staff else "")
        + "</harmony>"
    )


def _divide_more_finely(part: Element, factor: int, text: SourceText) -> None:
    """MuseScore reads only whole numbers of divisions."""

    def scaled(number: str | None) -> str:
        return str(Decimal((number or "").strip() or 0) * factor)

    first = part.findall("measure")[0]
    if first.find("attributes/divisions") is None:
        xml = f"<attributes><divisions>{factor}</divisions></attributes>"
        text.insert(xml, first, next(iter(first), None))
    for element in part.iter():
        if element.tag in _TEXTS_IN_DIVISIONS and element.text:
            text.set_text(element, scaled(element.text))
        if names := element.attrib.keys() & _ATTRIBUTES_IN_DIVISIONS:
            text.set_attributes(element, {name: scaled(element.get(name)) for name in names})
