"""What MusicXML and MEI share."""

import re
from collections.abc import Iterable
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from music21_rnbert.core.limits import MAX_NOTES, MAX_XML_ELEMENTS, MAX_XML_SIZE, Limit


def read_xml(file: IO[bytes]) -> Element:
    """Tags are counted first, since a tree takes many times the memory of its text."""
    content = file.read(MAX_XML_SIZE * 10**6 + 1)
    MAX_XML_SIZE.check(len(content) / 1e6)
    # The second form of each is UTF-16's.
    closing = content.count(b"</") + content.count(b"<\0/")
    MAX_XML_ELEMENTS.check(max(content.count(b"<") - closing, closing))
    MAX_NOTES.check(content.count(b"<note>") + content.count(b"<note "))
    return ElementTree.fromstring(content)


def check_numbers(texts: Iterable[str | None], limit: Limit) -> None:
    """Check the sum of the numbers in each text, such as the `3+2` of a time signature."""
    for text in set(texts):
        limit.check(sum(map(float, re.findall(r"\d+", text or ""))))
