"""Put the page together."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.page import overview
from music21_rnbert.page.disputes import comparisons
from music21_rnbert.page.engraver import NARROW, WIDE, music_font
from music21_rnbert.page.engraving import engrave_on
from music21_rnbert.page.lanes import Lane, score_html
from music21_rnbert.page.markup import Html, tag
from music21_rnbert.page.notation import Notation
from music21_rnbert.page.rows import make_rows
from music21_rnbert.page.tips import tips_html

_MUSICAL_SIGN = re.compile("[\ue000-\uf8ff]")  # where music fonts keep their signs
_STYLES = ("score.css", "page.css")
_MODULES = ("boxes.js", "bars.js", "tips.js", "links.js", "steps.js", "page.js")
_IMPORT = re.compile(r"^import .*\n", re.MULTILINE)


def page_html(
    notation: Notation,
    layout: Layout,
    analyses: Sequence[Analysis],
    *,
    title: str,
    composer: str,
    remarks: Sequence[str] = (),
) -> str:
    """The analyses must be aligned with the score. `remarks` says for each what that changed."""
    timeline, rows = layout.timeline, make_rows(analyses)
    compared = comparisons(rows)
    lanes = [Lane(row, compared) for row in rows]
    room = [line for lane in lanes for line in lane.room]
    (wide, narrow), glyphs = engrave_on([WIDE, NARROW], notation, layout, analyses, room)
    needs_font = any(_MUSICAL_SIGN.search(system.svg) for system in wide)
    style = "".join(map(_asset, _STYLES)) + (music_font() if needs_font else "")
    # A page that stands alone can import nothing, so its modules become one.
    script = _IMPORT.sub("", "".join(map(_asset, _MODULES)))
    head = tag(
        "head",
        Html('<meta charset="utf-8">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_policy(script)}">'),
        tag("title", title),
        Html('<link rel="icon" href="data:,">'),
        tag("style", Html(style)),
    )
    body = tag(
        "body",
        tag(
            "header",
            tag("h1", title, " ", tag("small", composer)),
            overview.cautions(rows, remarks, timeline),
            overview.credits(rows),
            overview.legend(rows),
            (overview.doubts(row, timeline) for row in rows),
        ),
        tag("div", overview.key_timeline(rows, timeline), overview.steps(compared), id="top-bar"),
        glyphs,
        score_html(wide, lanes, timeline),
        tag("template", score_html(narrow, lanes, timeline), id="narrow"),
        tips_html(compared["all"]),
        tag("div", id="box", class_="tip", aria_hidden="true", hidden="hidden"),
        tag("script", Html(script), type="module"),
    )
    return f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _policy(script: str) -> str:
    """The browser fetches nothing and runs no script but ours."""
    digest = b64encode(sha256(script.encode()).digest()).decode()
    return (
        "default-src 'none'; style-src 'unsafe-inline'; font-src data:; img-src data:; "
        f"script-src 'sha256-{digest}'"
    )
