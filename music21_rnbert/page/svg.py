"""Verovio's SVG, cut down to its shapes and words.

That halves the page, and drops the links, pictures and scripts that an MEI file may carry.
"""

import re
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from music21_rnbert.page.markup import Html

OUTSIDE = "outside-"
"""With a row's number and a name (`0-passing`), the class of a note outside that row's chord."""
_SHAPES = {"path", "polygon", "polyline", "rect", "ellipse", "circle", "line", "use"}
_WORDS = {"text", "tspan"}
_ATTRIBUTES = re.compile(
    r"[cdr]?[xy][12]?|d|r|points|width|height|transform|visibility|color|text-anchor|"
    r"(?:fill|stroke|font)[a-z-]*"
)
_STYLED = {"ending", "fing", "reh", "tempo", "dir", "dynam"}
_WHOLE_NOTE = "E0A2"
_UNSEEN = {"placeholder", "mNum"}
_PLACE = re.compile(r"translate\((-?\d+), (-?\d+)\) scale\(([\d.]+), [\d.]+\)")


class Glyphs:
    """The outlines of clefs, noteheads and the like, drawn once for the page at each size."""

    def __init__(self) -> None:
        self._outlines: dict[str, str] = {}
        self._sized: dict[tuple[str, str], str] = {}

    def learn(self, page: Element) -> None:
        for glyph in page.iterfind("defs/g"):
            outline = "".join(each.get("d", "") for each in glyph.iter("path"))
            self._outlines[_code(glyph.get("id", ""))] = outline

    def use(self, element: Element) -> str:
        code, place = _code(element.get("href", "")), _PLACE.match(element.get("transform", ""))
        if code not in self._outlines or not place:
            return ""
        x, y, scale = place.groups()
        name = self._sized.setdefault((code, scale), f"g{len(self._sized)}")
        return f'<use href="#{name}" x="{x}" y="{y}"/>'

    def html(self) -> Html:
        paths = (
            f'<path id="{name}" transform="scale({scale},-{scale})" '
            f'd="{escape(self._outlines[code])}"/>'
            for (code, scale), name in self._sized.items()
        )
        return Html(f'<svg class="glyphs" aria-hidden="true"><defs>{"".join(paths)}</defs></svg>')


def classes(element: Element) -> list[str]:
    return element.get("class", "").split()


def drawing(page: Element, glyphs: Glyphs) -> tuple[Html, float]:
    """The system's markup and its height."""
    glyphs.learn(page)
    [picture] = page.findall("svg")
    _, _, width, height = map(int, picture.get("viewBox", "").split())
    body = "".join(part for child in picture for part in _markup(child, glyphs))
    return Html(f'<svg viewBox="0 0 {width} {height}" aria-hidden="true">{body}</svg>'), height


def _markup(element: Element, glyphs: Glyphs) -> Iterator[str]:
    name = element.tag
    if name == "use":
        yield glyphs.use(element)
    elif name in _SHAPES:
        yield f"<{name}{_attributes(element)}/>"
    elif name in _WORDS:
        yield f"<{name}{_attributes(element)}>{escape(element.text or '')}"
        for child in element:
            yield from _markup(child, glyphs)
        yield f"</{name}>"
    elif name in ("g", "a") and len(element) and _UNSEEN.isdisjoint(classes(element)):
        yield from _group(element, glyphs)


def _group(group: Element, glyphs: Glyphs) -> Iterator[str]:
    names = classes(group)
    attributes = _attributes(group)
    if styled := _STYLED.intersection(names):
        attributes += f' class="{min(styled)}"'
    yield f"<g{attributes}>" if attributes else ""
    tones = [n.removeprefix(OUTSIDE).partition("-") for n in names if n.startswith(OUTSIDE)]
    rows = " ".join(sorted({row for row, _, _ in tones}))
    kinds = " or ".join(sorted({kind for _, _, kind in tones}))
    for child in group:
        if rows and "notehead" in classes(child):
            yield f'<g data-outside="{escape(rows)}"><title>{escape(kinds)}</title>{_ring(child)}'
            yield from _markup(child, glyphs)
            yield "</g>"
        else:
            yield from _markup(child, glyphs)
    yield "</g>" if attributes else ""


def _ring(notehead: Element) -> str:
    for head in notehead.iter("use"):
        if place := _PLACE.match(head.get("transform", "")):
            half = 146 if _code(head.get("href", "")) == _WHOLE_NOTE else 113
            return f'<circle cx="{int(place[1]) + half}" cy="{place[2]}" r="{half + 62}"/>'
    return ""


def _attributes(element: Element) -> str:
    return "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.attrib.items()
        if _ATTRIBUTES.fullmatch(name) and "url" not in value.lower() and "\\" not in value
    )


def _code(reference: str) -> str:
    """Verovio gives a glyph a new id on each page: its code point, a dash and a random word."""
    return reference.lstrip("#").rpartition("-")[0]
