"""Put the page together."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from importlib.resources import files

from music21_rnbert.adapters.streams import Layout
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.page import overview
from music21_rnbert.page.engraver import music_font
from music21_rnbert.page.engraving import engrave
from music21_rnbert.page.lanes import Lane, system_html
from music21_rnbert.page.markup import Html, tag
from music21_rnbert.page.notation import Notation
from music21_rnbert.page.rows import make_rows

_MUSICAL_SIGN = re.compile("[\ue000-\uf8ff]")  # where music fonts keep their signs


def page_html(
    notation: Notation, layout: Layout, analyses: Sequence[Analysis], *, title: str, composer: str
) -> str:
    """The analyses must be aligned with the score."""
    rows = make_rows(analyses)
    lanes = [Lane(row, rows) for row in rows]
    room = [line for lane in lanes for line in lane.room]
    systems, glyphs = engrave(notation, layout, analyses, room)
    needs_font = any(_MUSICAL_SIGN.search(system.svg) for system in systems)
    style, script = _asset("page.css") + (music_font() if needs_font else ""), _asset("page.js")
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
            overview.credits(rows),
            overview.legend(rows),
            (overview.doubts(row, layout.timeline) for row in rows),
        ),
        overview.key_timeline(rows, layout.timeline),
        glyphs,
        tag("main", (Html(f"\n{system_html(system, lanes)}") for system in systems)),
        tag("script", Html(script)),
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
