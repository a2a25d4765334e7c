"""The `Name: value` lines of a RomanText file."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from music21_rnbert.core.analysis import MODEL_RECORD, Analysis, Annotator

INSTRUCTIONS = frozenset(
    {"timesignature", "keysignature", "pedal", "sixthminor", "seventhminor", "rtversion"}
)
"""The `tag_id` of each line that is obeyed, and so is never kept as text."""

_FIELDS = frozenset({"composer", "title", "analyst"})
_USUAL_NAMES = (
    {
        name.lower(): name
        for name in (
            "Composer",
            "Title",
            "Analyst",
            "Proofreader",
            "Piece",
            "Movement",
            "Note",
            "Form",
        )
    }
    | {"modelrecord": MODEL_RECORD}
    | {"analyzer": "Analyst", "analyser": "Analyst"}
)
_COMMENTS = ("Note", "Form")
_AUTOMATIC = "(automatic analysis)"
_TOOLS = ("augmentednet", "music21_rnbert")
_TAG_NAME = re.compile(r"(?![mM] ?\d)[^\W\d][\w .'()-]{0,59}")
_PLACED = re.compile(r"(.+) at m(\d+[a-h]?)")


def tag_id(name: str) -> str:
    """A line's name without case, spaces or hyphens."""
    return "".join(filter(str.isalnum, name.lower()))


def resembles_time_signature(name: str) -> bool:
    """Such as `Time Sig`, `Metre` or a slip of the fingers."""
    packed = tag_id(name)
    is_short = packed in ("time", "timesig", "ts", "meter", "metre")
    return is_short or bool(get_close_matches(packed, ["timesignature"], cutoff=0.8))


def usual_name(name: str) -> str:
    return _USUAL_NAMES.get(tag_id(name), name.strip())


def placed_name(name: str, bar: str) -> str:
    """The key in `Analysis.metadata` for a comment that stands before a bar."""
    return f"{name} at m{bar}"


def read_annotator(analyst: str, file_name: str) -> Annotator:
    automatic = (
        analyst.endswith(_AUTOMATIC)
        or analyst.lower().startswith(_TOOLS)
        or file_name.lower().startswith("analysis_automatic")
    )
    return Annotator(analyst.removesuffix(_AUTOMATIC).strip(), automatic)


def write_tags(analysis: Analysis, bars: set[str]) -> tuple[list[str], dict[str, list[str]]]:
    """The header's lines, and the comments that belong before each of these bars."""
    annotator = analysis.annotator
    analyst = f"{annotator.name} {_AUTOMATIC}" if annotator.automatic else annotator.name
    fields = {"Composer": analysis.composer, "Title": analysis.title, "Analyst": analyst}
    header = [_line(name, value) for name, value in fields.items() if value.strip()]
    comments: dict[str, list[str]] = {}
    for name, value in analysis.metadata.items():
        if name == MODEL_RECORD:
            continue
        placed = _PLACED.fullmatch(name)
        if placed and placed[2] in bars and tag_id(placed[1]) != "movement":
            comments.setdefault(placed[2], []).extend(_text_lines(placed[1], value))
        else:
            header.extend(_text_lines(name, value))
    return header, comments


def write_record(analysis: Analysis) -> list[str]:
    """The file's last lines, where the model's record is out of a musician's way."""
    record = analysis.metadata.get(MODEL_RECORD)
    return ["", _line(MODEL_RECORD, record)] if record else []


def _text_lines(name: str, value: str) -> Iterator[str]:
    """Lines that no reader can take for a bar, an instruction or one of our own fields."""
    obeyed = tag_id(usual_name(name)) in INSTRUCTIONS | _FIELDS or "pedal" in tag_id(name)
    if obeyed or resembles_time_signature(name) or not _TAG_NAME.fullmatch(name):
        yield _line("Note", f"{name}: {value}")
    elif name in _COMMENTS:
        yield from (_line(name, line) for line in value.splitlines())
    else:
        yield _line(name, value)


def _line(name: str, value: str) -> str:
    return " ".join([f"{name}:", *value.split()])
