"""The passages of a search on one page, each in the systems of its score."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.timeline import Span
from music21_rnbert.page import typeset
from music21_rnbert.page.engraver import music_font
from music21_rnbert.page.engraving import System, engrave
from music21_rnbert.page.lanes import Lane, score_html
from music21_rnbert.page.markup import Html, across, join, tag
from music21_rnbert.page.notation import Notation
from music21_rnbert.page.rows import make_rows, percent
from music21_rnbert.queries.document import failures_html, standalone
from music21_rnbert.queries.passages import FoundPassage, Passages

# Ids must differ within the page. Only the glyphs' are needed, since no script runs here.
_GLYPH_ID = re.compile(r'( id="| href="#)(?=g\d)')
_FOR_SCRIPTS = re.compile(r' (?:id="m[^"]*"|aria-describedby="[^"]*"|tabindex="[^"]*")')
_MUSICAL_SIGN = re.compile("[\ue000-\uf8ff]")


class _FramedLane(Lane):
    """With a frame around the labels of `span`."""

    span: Span

    def html(self, system: System) -> Html:
        place = across(
            system.x(self.span.start), system.x_of_end(self.span.end), system.sheet.width
        )
        return join(tag("div", class_="passage", style=place), super().html(system))


def engraved(
    notation: Notation, layout: Layout, analysis: Analysis, spans: Sequence[Span], prefix: str
) -> list[Html]:
    """For each span, the systems that hold it. The first brings the glyphs for all."""
    lane = _FramedLane(make_rows([analysis])[0], {})
    systems, glyphs = engrave(notation, layout, [analysis], lane.room)
    pictures: list[Html] = []
    for lane.span in spans:
        shown = [
            each for each in systems if each.start < lane.span.end and lane.span.start < each.end
        ]
        markup = ("" if pictures else glyphs) + score_html(shown, [lane], layout.timeline)
        markup = _GLYPH_ID.sub(rf"\1{prefix}", _FOR_SCRIPTS.sub("", markup))
        pictures.append(Html(markup))
    return pictures


def passages_page(found: Passages, most: int, pictures: Mapping[int, Html | str]) -> str:
    """`pictures` has each passage's systems by its index, or the reason why there are none."""
    sections = join(_section(each, pictures[index]) for index, each in enumerate(found[:most]))
    return standalone(
        f"Passages of {found.pattern}",
        tag("p", found.heading, f" The first {most} are shown." * (most < len(found))),
        failures_html(found.failed),
        sections,
        font=music_font() if _MUSICAL_SIGN.search(sections) else "",
    )


def _section(passage: FoundPassage, picture: Html | str) -> Html:
    source = passage.source
    name = ", ".join(filter(None, (source.composer, source.analysis.title))) or source.piece
    sure = percent(passage.confidence)
    facts = (source.piece, source.whose, passage.cadence, sure and f"confidence {sure}")
    heading = tag("h2", f"{name}, {passage.bars}", tag("small", " · ".join(filter(None, facts))))
    if isinstance(picture, Html):
        return tag("article", heading, tag("div", picture, class_="wide"))
    return tag("article", heading, _numerals(passage), tag("p", picture, class_="hint"))


def _numerals(passage: FoundPassage) -> Html:
    cells, key = [], None
    for label, harmony in zip(passage.labels, passage.readings, strict=True):
        heard = replace(label, harmony=harmony, pivot=None)
        text = typeset.label_text(heard, with_key=key != (key := harmony.key))
        cells.append(tag("span", text.html, tag("small", str(label.position or ""))))
    return tag("div", cells, class_="lanes numerals")
