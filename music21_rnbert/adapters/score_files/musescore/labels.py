"""The Roman numerals in a MuseScore file, whoever wrote them."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.campania import from_font
from music21_rnbert.adapters.score_files.damage import reporting_damage
from music21_rnbert.adapters.score_files.musescore.archive import KIND, open_file
from music21_rnbert.adapters.score_files.musescore.harmonies import (
    chord_symbol,
    is_numeral_object,
    typed_text,
)
from music21_rnbert.adapters.score_files.musescore.rows import row_of
from music21_rnbert.adapters.score_files.musescore.values import plain_text
from music21_rnbert.adapters.score_files.musescore.walk import WalkedStaves, walk
from music21_rnbert.adapters.score_files.musicxml.record import RECORD_NAME, SOURCE_PREFIX
from music21_rnbert.adapters.score_files.numeral_rows import are_numerals
from music21_rnbert.core.printed_label import PrintedLabel


class StaffLabel(NamedTuple):
    """`staff` counts from 1, and a linked copy has the number of the staff that it copies."""

    label: PrintedLabel
    element: Element
    staff: int


def read_labels(path: Path) -> tuple[list[PrintedLabel], str]:
    """Read the labels in a MuseScore file, in order of time, and the record stored with them.

    Chord symbols and verses of lyrics count where most of them look like numerals.

    Parameters
    ----------
    path
        A .mscz or .mscx file from MuseScore 3 or 4.

    Examples
    --------
    >>> read_labels(Path("cadence.mscx"))
    ([], '')
    """
    with reporting_damage(KIND):
        score = open_file(path).score
        labels = dict.fromkeys(each.label for each in find_labels(walk(score)))
    in_order = sorted(labels, key=lambda label: (label.measure, label.offset, label.row))
    record = next((each.text or "" for each in record_tags(score)), "")
    return in_order, record.removeprefix(SOURCE_PREFIX)


def record_tags(score: Element) -> list[Element]:
    """Ours, and then the copy in the source of a score that came from labelled MusicXML."""
    sources = score.iterfind("metaTag[@name='source']")
    return [
        *score.iterfind(f"metaTag[@name='{RECORD_NAME}']"),
        *(each for each in sources if (each.text or "").startswith(SOURCE_PREFIX)),
    ]


def find_labels(walked: WalkedStaves) -> list[StaffLabel]:
    rows: dict[tuple[str, str], list[StaffLabel]] = defaultdict(list)
    for found in _texts(walked):
        if found.label.text:
            rows[found.label.kind, found.label.row].append(found)
    labels: list[StaffLabel] = []
    for (kind, _), row in rows.items():
        if kind == "chord symbol":  # a lead sheet may have numerals under its chords
            row = _on_staves_of_numerals(row)
        if kind != "lyric" or _are_numerals(row):
            labels += _split_by_staff(row)
    return labels


def _texts(walked: WalkedStaves) -> Iterator[StaffLabel]:
    number = 0
    for staff in walked.staves:
        number += not staff.is_copy
        for index, measure in enumerate(staff.measures):
            for event in measure.events():
                if event.element.tag == "Harmony":
                    label = _label(event.element, index, event.time)
                    yield StaffLabel(label, event.element, number)
                for lyric in event.element.findall("Lyrics"):
                    row = f"staff {number}, verse {int(lyric.findtext('no', '0')) + 1}"
                    text = plain_text(lyric.find("text"))
                    yield StaffLabel(
                        PrintedLabel(index, event.time, text, row, "lyric"), lyric, number
                    )


def _label(harmony: Element, measure: int, time: Fraction) -> PrintedLabel:
    text = typed_text(harmony)
    # MuseScore 3.0 to 3.2 have no numerals, and save ours as chord symbols.
    if (row := row_of(harmony)) or is_numeral_object(harmony):
        return PrintedLabel(measure, time, from_font(text), row or "1")
    return PrintedLabel(measure, time, text, "chord symbols", "chord symbol")


def _are_numerals(row: list[StaffLabel]) -> bool:
    return are_numerals(each.label.text for each in row)


def _on_staves_of_numerals(row: list[StaffLabel]) -> list[StaffLabel]:
    staves = map(_without_lead_sheet, _by_staff(row).values())
    return [each for own in staves if _are_numerals(own) for each in own]


def _without_lead_sheet(row: list[StaffLabel]) -> list[StaffLabel]:
    """Chords that mostly share their beats with other texts are no mistyped numerals."""
    chords, others = list[StaffLabel](), list[StaffLabel]()
    for each in row:
        is_chord = chord_symbol(each.element, 0) is not None and each.label.text != "NC"
        (chords if is_chord else others).append(each)
    places = {(each.label.measure, each.label.offset) for each in others}
    shared = sum((each.label.measure, each.label.offset) in places for each in chords)
    return others if 2 * shared > len(chords) else row


def _by_staff(row: list[StaffLabel]) -> dict[int, list[StaffLabel]]:
    staves = defaultdict(list)
    for each in row:
        staves[each.staff].append(each)
    return staves


def _split_by_staff(row: list[StaffLabel]) -> Iterator[StaffLabel]:
    """One analysis may hang on several staves. Two that often share a beat are two analyses."""
    taken: set[tuple[int, Fraction]] = set()
    for staff, own in sorted(_by_staff(row).items(), reverse=True):
        places = {(each.label.measure, each.label.offset) for each in own}
        if 4 * len(places & taken) > len(places):
            kind = own[0].label.kind
            name = f"{kind}s on staff {staff}"
            yield from (each._replace(label=each.label._replace(row=name)) for each in own)
        else:
            taken |= places
            yield from own
