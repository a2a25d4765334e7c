"""The frame of a page that loads nothing and runs nothing."""

from collections.abc import Mapping
from importlib.resources import files

from music21_rnbert.page.markup import Content, Html, tag

_STYLES = ("page/score.css", "page/page.css", "queries/queries.css")
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; font-src data:; img-src data:"


def standalone(title: str, *contents: Content, font: str = "") -> str:
    package = files("music21_rnbert")
    style = "".join(package.joinpath(name).read_text(encoding="utf-8") for name in _STYLES)
    head = tag(
        "head",
        Html('<meta charset="utf-8">'),
        Html('<meta name="viewport" content="width=device-width, initial-scale=1">'),
        Html(f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'),
        tag("title", title),
        tag("style", Html(style + font)),
    )
    page = tag("html", head, tag("body", tag("h1", title), *contents), lang="en")
    return f"<!doctype html>\n{page}\n"


def failures_html(failed: Mapping[str, str]) -> Html | None:
    reasons = tag("ul", (tag("li", each) for each in failed.values()), class_="cautions")
    return tag("details", tag("summary", "Files that were left out"), reasons) if failed else None
