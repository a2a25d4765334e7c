"""Where a file keeps its record of who wrote which label.

MuseScore keeps a <creator> of any type among a score's properties, and so does music21. MuseScore 3
leaves it out of the MusicXML that it exports, but not the <source>, so a score that has no source
of its own gets the record there too.
"""

from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.source_text import SourceText, escaped
from music21_rnbert.core.packing import RECORD_NAME

SOURCE_PREFIX = f"{RECORD_NAME} "
_AFTER_IDENTIFICATION = ("defaults", "credit", "part-list", "part")
_AFTER_SOURCE = ("relation", "miscellaneous")


def record_in(root: Element) -> str:
    copies = (each.text or "" for each in _copies(root))
    return next(copies, "").strip().removeprefix(SOURCE_PREFIX)


def _copies(root: Element) -> list[Element]:
    sources = root.iterfind("identification/source")
    return [
        *root.iterfind(f"identification/creator[@type='{RECORD_NAME}']"),
        *root.iterfind(f"identification/miscellaneous/*[@name='{RECORD_NAME}']"),
        *(each for each in sources if (each.text or "").strip().startswith(SOURCE_PREFIX)),
    ]


def store_record(record: str, root: Element, text: SourceText) -> None:
    """Take out any earlier record, and put this one in unless it is empty."""
    about, earlier = root.find("identification"), _copies(root)
    creator = f'<creator type="{RECORD_NAME}">{escaped(record)}</creator>'
    source = f"<source>{SOURCE_PREFIX}{escaped(record)}</source>"
    if about is None or (earlier and all(each in earlier for each in about)):
        following = next(each for each in root if each.tag in _AFTER_IDENTIFICATION)
        if about is not None:
            text.remove(about)
        if record:
            text.insert(f"<identification>{creator}{source}</identification>", root, following)
        return
    for each in earlier:
        text.remove(each)
    if not record:
        return
    kept = [each for each in about if each not in earlier]
    text.insert(creator, about, next((each for each in kept if each.tag != "creator"), None))
    if all(each.tag != "source" for each in kept):
        text.insert(source, about, next((each for each in kept if each.tag in _AFTER_SOURCE), None))
