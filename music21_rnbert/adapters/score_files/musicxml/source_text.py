"""Change some elements of an XML document, and leave every other byte as it is."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

_UTF_16 = {
    b"\xff\xfe": "utf-16-le",
    b"<\0": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
    b"\0<": "utf-16-be",
}
_TOKEN = (
    r"<(?:!--.*?--|!\[CDATA\[.*?\]\]|\?.*?\?"
    r"|(/?)({})(?=[\s/>])(?:[^>\"']++|\"[^\"]*+\"|'[^']*+')*+)>"
)


class _Span(NamedTuple):
    """An empty element such as `<a/>` has `start_tag_end == end`."""

    start: int
    start_tag_end: int
    end_tag_start: int
    end: int


_Replacement = tuple[int, int, str]


def escaped(text: str) -> str:
    """Fit for an attribute or an element. XML has no way to hold a control character."""
    printable = re.sub(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)
    return escape(printable, {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode()


class SourceText:
    """A document that has been parsed into `root`. The n-th tag of a name is the n-th element.

    New text must be ASCII, as `escaped` makes it, so that it suits any encoding.
    """

    def __init__(self, content: bytes, root: Element) -> None:
        self._encoding = _UTF_16.get(content[:2], "latin-1")  # which keeps each byte as it is
        self._text = content.decode(self._encoding)
        self._elements = list(root.iter())
        self._names = [each.tag for each in self._elements]
        self._edits: list[tuple[Element, Callable[[_Span], _Replacement]]] = []
        self._appended: dict[Element, list[str]] = {}

    def insert(self, xml: str, parent: Element, before: Element | None) -> None:
        """Put something before a child of an element, or with None after them all."""
        if before is None:
            self._appended.setdefault(parent, []).append(xml)
        else:
            self._edits.append((before, lambda s: (s.start, s.start, xml + self._indent(s.start))))

    def holds(self, element: Element) -> bool:
        """False for an element that was added to the tree after parsing."""
        return element in self._originals

    @cached_property
    def _originals(self) -> set[Element]:
        return set(self._elements)

    def remove(self, element: Element) -> None:
        """The reverse of `insert`."""

        def cut(span: _Span) -> _Replacement:
            indent = self._indent(span.start)
            is_alone = self._text.startswith(indent + "<", span.end)
            return span.start, span.end + is_alone * len(indent), ""

        self._edits.append((element, cut))

    def set_text(self, element: Element, text: str) -> None:
        self._edits.append((element, lambda s: (s.start_tag_end, s.end_tag_start, text)))

    def set_attributes(self, element: Element, values: dict[str, str]) -> None:
        """Change or add attributes. An empty value takes one out."""

        def change(span: _Span) -> _Replacement:
            tag = self._text[span.start : span.start_tag_end]
            for name, value in values.items():
                present = rf"(\s{name}\s*=\s*[\"'])[^\"']*(.)"
                tag, count = re.subn(present, rf"\g<1>{value}\2" if value else "", tag)
                if value and not count:
                    tag = re.sub(r"(?=/?>\Z)", f' {name}="{value}"', tag, count=1)
            return span.start, span.start_tag_end, tag

        self._edits.append((element, change))

    def _indent(self, position: int) -> str:
        """The line end and indentation before a tag, if it starts its line."""
        match = re.search(r"(?:\r\n|\r|\n)[ \t]*\Z", self._text[max(position - 200, 0) : position])
        return match[0] if match else ""

    def content(self) -> bytes:
        """The document with all the changes, once. Those inside a removed element are dropped."""
        spans = self._spans({element for element, _ in self._edits} | {*self._appended})
        changes = [edit(spans[element]) for element, edit in self._edits]
        changes += [self._appending(spans[e], "".join(xml)) for e, xml in self._appended.items()]
        self._edits.clear()  # they refer back to this, and would leave the tree to the collector
        pieces, done = [], 0
        for start, end, text in sorted(changes, key=lambda change: change[:2]):
            if start >= done:
                pieces += [self._text[done:start], text]
                done = end
        return "".join([*pieces, self._text[done:]]).encode(self._encoding)

    def _appending(self, span: _Span, xml: str) -> _Replacement:
        if span.start_tag_end < span.end:
            return span.end_tag_start, span.end_tag_start, xml
        name = re.split(r"[\s/]", self._text[span.start + 1 : span.end])[0]
        return span.end - 2, span.end, f">{xml}</{name}>"

    def _spans(self, wanted: set[Element]) -> dict[Element, _Span]:
        named = list(zip(self._names, self._elements, strict=True)) if wanted else []
        names = {name for name, element in named if element in wanted}
        waiting = iter([element for name, element in named if name in names])
        spans: dict[Element, _Span] = {}
        opened: list[tuple[Element, re.Match[str]]] = []
        tokens = re.finditer(_TOKEN.format("|".join(sorted(names))), self._text, re.DOTALL)
        for token in tokens if names else ():
            if token[1]:
                element, start = opened.pop()
                if element in wanted:
                    spans[element] = _Span(start.start(), start.end(), token.start(), token.end())
            elif token[2] and token[0][-2] == "/":
                spans[next(waiting)] = _Span(token.start(), token.end(), token.end(), token.end())
            elif token[2]:
                opened.append((next(waiting), token))
        return spans
