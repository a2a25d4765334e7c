"""MEI, with the shorthand that music21 would drop written out."""

from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from music21 import stream
from music21.mei.base import MEI_NS, MeiToM21Converter

from music21_rnbert.adapters.score_files.xml_files import check_numbers, read_xml
from music21_rnbert.core.limits import MAX_BARS, MAX_METRE, MAX_NOTES, MAX_STAVES

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def parse(path: Path) -> stream.Stream:
    with path.open("rb") as file:
        root = read_xml(file)
    _check_limits(root)
    for parent in list(root.iter()):
        parent[:] = [each for child in parent for each in _without_wrappers(child)]
    _write_out_repeated_measures(root)
    for syllable in root.iterfind(f".//{MEI_NS}syl[@wordpos='s']"):
        del syllable.attrib["wordpos"]  # MEI 5's sign for a whole word stops music21
    return MeiToM21Converter(ElementTree.tostring(root, encoding="unicode")).run()


def _check_limits(root: Element) -> None:
    MAX_BARS.check(sum(1 for _ in root.iter(f"{MEI_NS}measure")))
    MAX_STAVES.check(len({each.get("n") for each in root.iter(f"{MEI_NS}staffDef")}))
    for name in ("meter.count", "meter.unit"):
        check_numbers((each.get(name) for each in root.iter()), MAX_METRE)
    MAX_NOTES.check(sum(_note_counts(root)))


def _note_counts(root: Element) -> Iterator[int]:
    """For each staff of each measure, with repeat-bar signs written out."""
    counts: dict[str | None, int] = {}
    for staff in root.iter(f"{MEI_NS}staff"):
        if not _is_repeat_sign(staff):
            counts[staff.get("n")] = len(staff.findall(f".//{MEI_NS}note"))
        yield counts.get(staff.get("n"), 0)


def _is_repeat_sign(staff: Element) -> bool:
    return staff.find(f"{MEI_NS}layer/{MEI_NS}mRpt") is not None


def _without_wrappers(element: Element) -> list[Element]:
    """music21 skips tremolos and endings together with the notes inside them."""
    if element.tag in (f"{MEI_NS}bTrem", f"{MEI_NS}ending"):
        return list(element)
    if element.tag == f"{MEI_NS}fTrem" and len(element):
        # Each of the two alternating notes is written with the length of the whole tremolo.
        lengths = {name: value for name in ("dur", "dots") if (value := element[0].get(name))}
        chord = Element(f"{MEI_NS}chord", lengths)
        chord.extend(element.iter(f"{MEI_NS}note"))
        return [chord]
    return [element]


def _write_out_repeated_measures(root: Element) -> None:
    previous: dict[str | None, list[Element]] = {}
    for staff in root.iter(f"{MEI_NS}staff"):
        number = staff.get("n")
        if _is_repeat_sign(staff) and number in previous:
            staff[:] = deepcopy(previous[number])
            for element in staff.iter():
                element.attrib.pop(_XML_ID, None)
        previous[number] = list(staff)
