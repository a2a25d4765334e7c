"""MEI, with the shorthand that music21 would drop written out."""

from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from music21 import stream
from music21.mei.base import MEI_NS, MeiToM21Converter

_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"


def parse(path: Path) -> stream.Stream:
    root = ElementTree.parse(path).getroot()
    for parent in list(root.iter()):
        parent[:] = [each for child in parent for each in _without_wrappers(child)]
    _write_out_repeated_measures(root)
    return MeiToM21Converter(ElementTree.tostring(root, encoding="unicode")).run()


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
        if staff.find(f"{MEI_NS}layer/{MEI_NS}mRpt") is not None and number in previous:
            staff[:] = deepcopy(previous[number])
            for element in staff.iter():
                element.attrib.pop(_XML_ID, None)
        previous[number] = list(staff)
