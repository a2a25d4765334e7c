"""HTML in which any text that is not already `Html` is escaped."""

from collections.abc import Iterable
from html import escape


class Html(str):
    """Markup that may go into the page as it is."""

    __slots__ = ()


Content = str | Iterable["Content"] | None


def join(*contents: Content) -> Html:
    return Html("".join(map(_markup, contents)))


def tag(name: str, *contents: Content, **attributes: object) -> Html:
    """`class_` stands for `class` and `aria_label` for `aria-label`; empty ones are left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None and value != ""
    )
    return Html(f"<{name}{written}>{join(*contents)}</{name}>")


def across(left: float, right: float, whole: float) -> str:
    """The style that lays an element over a part of its parent's width."""
    return f"left:{left / whole:.3%};width:{max(right - left, 0) / whole:.3%}"


def _markup(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(content)
    return join(*content) if content else ""
