"""Annotators' names for headings."""

import re

_CREDITS = re.compile(r"[,;(<]|(?<=\w{3})\. | and |\bhttps?:")


def short_name(name: str) -> str:
    """Files often follow the analyst's name with a sentence of credits. May be empty."""
    return _CREDITS.split(name)[0].strip()
