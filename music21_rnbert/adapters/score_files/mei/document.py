"""The movements of an MEI file, and what its header calls them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import text_of
from music21_rnbert.adapters.score_files.mei.readings import choose_readings, write_out_copies
from music21_rnbert.adapters.score_files.xml_files import read_xml
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_PIECES

_ROOTS = ("mei", "meiCorpus", "music", "meiHead")
_MENSURAL_VALUES = {"longa", "brevis", "semibrevis", "minima", "semiminima", "fusa", "semifusa"}


class Movement(NamedTuple):
    """`sources` is a <score>, or each <part>. `credits` are under MusicXML's names."""

    sources: list[Element]
    credits: dict[str, str]
    other_notation: str


def read_document(path: Path) -> Element:
    """Without namespaces, with copies written out and with one reading of each passage."""
    with path.open("rb") as file:
        root = read_xml(file)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag == "lb":
            element.text = " "
    if root.tag not in _ROOTS:
        raise ScoreError(f"the file holds <{root.tag}>; expected MEI's <mei>")
    write_out_copies(root)
    choose_readings(root)
    return root


def movements_of(root: Element) -> list[Movement]:
    found = list(_movements(root, {}, []))
    MAX_PIECES.check(len(found))
    if len(found) == 1:
        found[0].credits.pop("movement-number", None)
    return found


def _movements(element: Element, credits: dict[str, str], labels: list[str]) -> Iterator[Movement]:
    if (header := element.find("meiHead")) is not None:
        credits = credits | _credits(header)
    if element.tag == "mdiv":
        label = element.get("label") or text_of(element.find("label"))
        labels = [*labels, label] if label else labels
        credits = credits | {"movement-number": element.get("n", "")}
    # A score and its parts are the same music twice.
    scores = [[each] for each in element.findall("score")] or [element.findall("parts/part")]
    if not scores[0] and any(each.tag in ("section", "measure", "include") for each in element):
        scores = [[element]]
    for sources in filter(None, scores):
        named = credits | {"movement-title": ": ".join(labels)}
        yield Movement(sources, named, _other_notation(sources[0]))
    for child in element:
        if child.tag in ("mei", "music", "group", "body", "mdiv"):
            yield from _movements(child, credits, labels)


def _credits(header: Element) -> dict[str, str]:
    paths = ("fileDesc/titleStmt", "workList/work", "workDesc/work/titleStmt")
    homes = [home for path in paths if (home := header.find(path)) is not None]
    found = {
        "work-title": next(filter(None, map(_title, homes)), ""),
        "composer": next(filter(None, map(_composer, homes)), ""),
    }
    return {name: text for name, text in found.items() if text}


def _title(home: Element) -> str:
    titles = sorted(home.findall("title"), key=lambda each: each.get("type", "main") != "main")
    for title in titles:
        parts = title.findall("titlePart")
        own = [title.text or ""]
        for child in title:
            own += ["" if child in parts else "".join(child.itertext()), child.tail or ""]
        if text := " ".join("".join(own).split()) or text_of(title.find("titlePart")):
            return text
    return ""


def _composer(home: Element) -> str:
    for path in ("composer/persName", "composer", "*/*[@role='composer']", "*/*[@role='creator']"):
        if names := [name for each in home.findall(path) if (name := _name(each))]:
            return ", ".join(names)
    return ""


def _name(person: Element) -> str:
    return " ".join(" ".join(person.itertext()).split()).replace(" ,", ",")


def _other_notation(source: Element) -> str:
    """Neumes have no lengths, and those of mensural notes depend on their neighbours."""
    if any(source.find(f".//{tag}") is not None for tag in ("neume", "uneume", "syllable")):
        return "neume"
    if any(note.get("dur") in _MENSURAL_VALUES for note in source.iter("note")):
        return "mensural"
    if source.find(".//measure") is not None:
        return ""
    kinds = {each.get("notationtype", "").partition(".")[0] for each in source.iter("staffDef")}
    return min(kinds & {"mensural", "neume"}, default="")
