"""The `Name: value` lines of a RomanText file."""

import re
from collections.abc import Iterator

from music21_rnbert.converters.romantext import slips
from music21_rnbert.core.analysis import MODEL_RECORD, Analysis, Annotator

INSTRUCTIONS = frozenset(
    {"timesignature", "keysignature", "pedal", "sixthminor", "seventhminor", "rtversion"}
)
"""The `tag_id` of each line that is obeyed, and so is never kept as text."""

KEY_SIGNATURE = "Key Signature"
"""Obeyed, and also kept in `metadata`: only a signature that the analyst gave is written again."""

MODEL_VARIANTS = "Model variants"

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
    | {"modelrecord": MODEL_RECORD, "modelvariants": MODEL_VARIANTS}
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


def usual_name(name: str) -> str:
    return _USUAL_NAMES.get(tag_id(name), name.strip())


def is_usual(name: str) -> bool:
    return tag_id(name) in _USUAL_NAMES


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


def write_record(analysis: Analysis, model_variants: list[str]) -> list[str]:
    """The file's last lines, which say what the model wrote, out of a musician's way."""
    record = analysis.metadata.get(MODEL_RECORD, "")
    values = {MODEL_VARIANTS: " ".join(model_variants), MODEL_RECORD: record}
    lines = [_line(name, value) for name, value in values.items() if value]
    return ["", *lines] if lines else []


def _text_lines(name: str, value: str) -> Iterator[str]:
    """Lines that no reader can take for a bar, an instruction or one of our own fields."""
    line = _line(name, value)
    obeyed = tag_id(usual_name(name)) in INSTRUCTIONS | _FIELDS or "pedal" in tag_id(name)
    misread = slips.as_instruction(line) or slips.looks_like_music(line) or slips.with_its_m(line)
    if name == KEY_SIGNATURE and re.fullmatch("-?[0-7]", value):
        yield line
    elif obeyed or misread or not _TAG_NAME.fullmatch(name):
        yield _line("Note", f"{name}: {value}")
    elif name in _COMMENTS:
        yield from (_line(name, each) for each in value.splitlines())
    else:
        yield line


def _line(name: str, value: str) -> str:
    return " ".join([f"{name}:", *value.split()])
