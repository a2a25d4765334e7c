"""One plain text from an edition: copies written out, and one reading wherever there are two."""

from collections.abc import Iterator
from itertools import count
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import XML_ID, id_in, ids_in
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_NOTES, MAX_XML_ELEMENTS

OMITTED = "omitted"  # the tag left in the place of music that is not read; its text says why
TAKE_TIME = frozenset(
    {"note", "chord", "rest", "space", "mRest", "mSpace", "multiRest", "tabGrp"}
    | {"beatRpt", "halfmRpt", "mRpt", "mRpt2", "multiRpt"}
)
_WRAPPERS = frozenset(
    {"abbr", "add", "corr", "damage", "expan", "lem", "orig", "rdg", "rdgGrp", "reg", "restore"}
    | {"sic", "subst", "supplied", "unclear"}
)
_EDITORIAL = _WRAPPERS | {"app", "choice", "ossia", "del", "gap"}
_MAY_BE_THE_SAME = TAKE_TIME | {"beam", "tuplet", "bTrem", "fTrem", "layer", "staff", "measure"}
_REFERENCES = ("startid", "endid", "plist")


def holds_music(element: Element) -> bool:
    return any(each.tag in TAKE_TIME or each.tag == "accid" for each in element.iter())


def _omitted(why: str) -> Element:
    mark = Element(OMITTED)
    mark.text = why
    return mark


def write_out_copies(root: Element) -> None:
    """Give each element with `copyof`, or an empty one with `sameas`, its model's content."""
    copies = [each for each in root.iter() if _model_id(each)]
    if not copies:
        return
    by_id = {each.get(XML_ID): each for each in root.iter()}
    models = {each: by_id[_model_id(each)] for each in copies if _model_id(each) in by_id}
    elements, notes = _size(root, models, {})
    MAX_NOTES.check(notes)
    MAX_XML_ELEMENTS.check(elements)
    serials = count()

    def fill(copy: Element) -> None:
        if (model := models.pop(copy, None)) is None:
            return
        for each in list(model.iter()):
            fill(each)
        own = (XML_ID, "n") if copy.tag == "measure" else (XML_ID,)
        copy.attrib = {k: v for k, v in model.items() if k not in own} | copy.attrib
        if not len(copy):
            names = {name for each in model.iter() if (name := each.get(XML_ID))}
            suffix = f"/{next(serials)}"
            copy.text = copy.text or model.text
            copy.extend([_renamed(child, names, suffix) for child in model])

    for copy in copies:
        if copy not in models and _model_id(copy) not in by_id and _lacks_content(copy):
            copy.append(_omitted(f"<{copy.tag}> copies something that is not in the file"))
    for copy in copies:
        fill(copy)


def _lacks_content(copy: Element) -> bool:
    is_music = copy.tag in _MAY_BE_THE_SAME or copy.tag in ("section", "ending", "mdiv", "score")
    return is_music and not (len(copy) or copy.get("pname"))


def _model_id(element: Element) -> str:
    if "copyof" in element.attrib:
        return id_in(element, "copyof")
    if "sameas" in element.attrib and element.tag in _MAY_BE_THE_SAME and not len(element):
        is_whole = element.get("pname") or (element.tag != "note" and element.get("dur"))
        return "" if is_whole else next(iter(ids_in(element, "sameas")), "")
    return ""


def _size(
    element: Element, models: dict[Element, Element], known: dict[Element, tuple[int, int] | None]
) -> tuple[int, int]:
    """The elements and the notes that there will be. Copies of copies double at each step."""
    if element in known:
        if (size := known[element]) is None:
            raise ScoreError(f"a <{element.tag}> is a copy of itself; expected a copy of another")
        return size
    known[element] = None
    sizes = [(1, int(element.tag == "note")), *(_size(each, models, known) for each in element)]
    if element in models:
        of_model = _size(models[element], models, known)
        sizes = sizes if len(element) else [of_model]
    size = known[element] = sum(each[0] for each in sizes), sum(each[1] for each in sizes)
    return size


def _renamed(model: Element, names: set[str], suffix: str) -> Element:
    """A copy in which ties and slurs join the new notes."""
    copy = Element(model.tag, model.attrib)
    copy.text, copy.tail = model.text, model.tail
    for name in (XML_ID, *_REFERENCES):
        if name in copy.attrib:
            ids = (each + suffix if each in names else each for each in ids_in(copy, name))
            copy.set(name, " ".join(ids))
    copy.extend([_renamed(child, names, suffix) for child in model])
    return copy


def choose_readings(root: Element) -> None:
    """Put the edited text in the place of all editorial markup."""
    sources: list[str] = []
    for parent in root.iter():
        if any(child.tag in _EDITORIAL for child in parent):
            parent[:] = [each for child in parent for each in _read(child, sources)]


def _read(element: Element, sources: list[str], restored: bool = False) -> Iterator[Element]:
    tag = element.tag
    if tag not in _EDITORIAL:
        yield element
        return
    if tag == "gap":
        yield _omitted("the source has a <gap>")
    elif tag == "del" and not restored and element.find("restore") is None:
        if holds_music(element):
            yield _omitted("music in <del> is left out")
    else:
        options = list(_options(element))
        chosen = _chosen(element, options, sources)
        yield _words(element.text)
        for child in options:
            if child in chosen:
                yield from _read(child, sources, restored or tag == "restore")
            elif holds_music(child):
                other = "an <ossia>" if tag == "ossia" else f"the other reading in <{child.tag}>"
                yield _omitted(f"{other} is left out")
    yield _words(element.tail)


def _words(text: str | None) -> Element:
    """Markup may also stand in the middle of a title or a syllable."""
    words = Element("rend")
    words.text = text
    return words


def _options(element: Element) -> Iterator[Element]:
    for child in element:
        yield from _options(child) if child.tag == "rdgGrp" else [child]


def _chosen(element: Element, options: list[Element], sources: list[str]) -> set[Element]:
    if element.tag == "app":
        readings = [each for each in options if each.tag in ("lem", "rdg")]
        # Without a lemma, keep to one source throughout.
        readings.sort(key=lambda e: (e.tag != "lem", not set(sources) & set(ids_in(e, "source"))))
        if readings and readings[0].tag == "rdg" and not sources:
            sources += ids_in(readings[0], "source")[:1]
        return set(readings[:1])
    if element.tag == "choice":
        return set(sorted(options, key=lambda each: each.tag not in ("corr", "reg", "expan"))[:1])
    if element.tag == "ossia":
        # MEI 3 has no <oStaff> or <oLayer>: there the alternative lacks a number, or comes second.
        regular = [each for each in options if each.tag not in ("oStaff", "oLayer")]
        numbered = [each for each in regular if each.get("n")] or regular
        if len(regular) == len(options):
            return set(numbered[:1])
        return set(regular)
    return set(options)
