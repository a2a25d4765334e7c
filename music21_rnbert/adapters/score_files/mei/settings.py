"""Clefs, signatures and defaults, which MEI gives as attributes or as elements."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.attributes import (
    ALTERS,
    MICROTONES,
    STEPS,
    key_number,
    step_of,
    text_of,
    unexpected,
    whole,
)
from music21_rnbert.core.limits import MAX_METRE, MAX_STAVES

SIGNS = ("clef", "clefGrp", "keySig", "meterSig", "meterSigGrp")
CHANGES = (*SIGNS, "staffDef", "scoreDef")  # that may stand among the notes of a layer
_ORDER_OF_SHARPS = (3, 0, 4, 1, 5, 2, 6)
_USUAL_LINES = {"G": 2, "F": 4, "C": 3}
_LUTE = (67, 62, 57, 53, 48, 43)
_BAROQUE_LUTE = (65, 62, 57, 53, 50, 45)
_TUNINGS = {
    "guitar.standard": (64, 59, 55, 50, 45, 40),
    "guitar.drop.D": (64, 59, 55, 50, 45, 38),
    "guitar.open.D": (62, 57, 54, 50, 45, 38),
    "guitar.open.G": (62, 59, 55, 50, 43, 38),
    "guitar.open.A": (64, 61, 57, 52, 45, 40),
    "lute.renaissance.6": _LUTE,
    "lute.baroque.d.minor": _BAROQUE_LUTE,
    "lute.baroque.d.major": (66, *_BAROQUE_LUTE[1:3], 54, *_BAROQUE_LUTE[4:]),
}


class ClefSign(NamedTuple):
    shape: str = "G"
    line: int = 2
    octaves: int = 0


class KeySign(NamedTuple):
    """`alters` is for C to B. An irregular signature has no `fifths`."""

    alters: tuple[float, ...] = (0,) * 7
    fifths: int | None = 0
    mode: str = ""


class MetreSign(NamedTuple):
    counts: tuple[int, ...]
    unit: int
    symbol: str = ""

    @property
    def length(self) -> Fraction:
        return Fraction(4 * sum(self.counts), self.unit)


@dataclass(frozen=True, slots=True)
class Setting:
    """What is in force on a staff. There are several `metres` where they take turns."""

    clef: ClefSign | None = None
    key: KeySign | None = None
    metres: tuple[MetreSign, ...] = ()
    semitones: int = 0
    steps: int = 0
    name: str = ""
    short_name: str = ""
    strings: tuple[tuple[int, int], ...] = ()  # of tablature: each number and its MIDI pitch
    defaults: tuple[tuple[tuple[str, str], str], ...] = ()  # (layer or "", attribute), value

    @property
    def bar_length(self) -> Fraction | None:
        return self.metres[0].length if self.metres else None

    @property
    def stamp_unit(self) -> Fraction:
        """What a time stamp counts."""
        return Fraction(4, self.metres[0].unit if self.metres else 4)

    def defaults_of(self, layer: str) -> dict[str, str]:
        return {
            name: value
            for wanted in ("", layer)
            for (owner, name), value in self.defaults
            if owner == wanted
        }

    def after(self, element: Element) -> "Setting":
        """With the changes of a <scoreDef>, a <staffDef> or one of `SIGNS`."""
        if element.tag in SIGNS:
            return replace(self, **_sign(element, self))
        changes = _clef(element, "clef.") | _key(element) | _metre(element, "meter.", self)
        changes |= _transposition(element) | _defaults(element, self)
        if element.tag == "staffDef":
            changes |= _names(element) | _strings(element)
        setting = replace(self, **changes)
        for child in element:
            setting = setting.after(child) if child.tag in SIGNS else setting
        return setting


class StaffSettings:
    """The setting of each staff, as the definitions of a score go by."""

    def __init__(self) -> None:
        self.common = Setting()
        self.staves: dict[str, Setting] = {}

    def of(self, staff: str) -> Setting:
        if staff not in self.staves:
            MAX_STAVES.check(len(self.staves) + 1)
        return self.staves.setdefault(staff, self.common)

    def define(self, element: Element, staff: str = "") -> None:
        if element.tag == "scoreDef":
            before, self.common = self.common, self.common.after(element)
            self.staves = {
                name: _in_its_own_key(each.after(element), each, before.key)
                for name, each in self.staves.items()
            }
        for place, definition in enumerate(element.iter("staffDef"), 1):
            name = definition.get("n") or staff or str(place)
            self.staves[name] = self.of(name).after(definition)


def _in_its_own_key(new: Setting, old: Setting, common: KeySign | None) -> Setting:
    """A signature for all staves is at concert pitch, if a transposing staff had its own."""
    if not (old.semitones % 12 and old.key and new.key and common and new.key is not old.key):
        return new
    own, shared, coming = old.key.fifths, common.fifths, new.key.fifths
    if own is None or shared is None or coming is None or own == shared:
        return new
    follows = (own - shared + 7 * old.semitones) % 12 == 0  # horns often have no signature at all
    return replace(new, key=_regular_key(own + (coming - shared) * follows, new.key.mode))


def _regular_key(fifths: int, mode: str) -> KeySign:
    alters = tuple((fifths - _ORDER_OF_SHARPS.index(step) + 6) // 7 for step in range(7))
    return KeySign(alters, fifths, mode)


def _sign(element: Element, before: Setting) -> dict[str, Any]:
    if element.tag in ("clef", "clefGrp"):
        return _clef(next(element.iter("clef"), element), "")
    if element.tag == "keySig":
        return _key(element)
    if element.tag == "meterSig":
        return _metre(element, "", before)
    metres = [
        metre for each in element.iter("meterSig") for metre in _metre(each, "").get("metres", ())
    ]
    if element.get("func") == "mixed" and metres:
        unit = max(each.unit for each in metres)
        metres = [MetreSign(tuple(int(each.length * unit / 4) for each in metres), unit)]
        MAX_METRE.check(sum(metres[0].counts))
    return {"metres": tuple(metres)}


def _clef(element: Element, prefix: str) -> dict[str, Any]:
    if not (shape := element.get(f"{prefix}shape")):
        return {}
    octaves = (whole(element, f"{prefix}dis", 0, 22) or 0) // 7
    octaves *= 1 if element.get(f"{prefix}dis.place") == "above" else -1
    if shape == "GG":
        shape, octaves = "G", -1
    line = whole(element, f"{prefix}line", 0, 20) or _USUAL_LINES.get(shape, 3)
    return {"clef": ClefSign(shape, line, octaves)}


def _key(element: Element) -> dict[str, Any]:
    prefix = "" if element.tag == "keySig" else "key."
    name = "keysig" if "keysig" in element.attrib else f"{prefix}sig"
    sign, mode = element.get(name, "").strip(), element.get(f"{prefix}mode", "")
    listed = re.findall(r"([a-g])\d?([a-z]+)", element.get(f"{prefix}sig.mixed", "")) + [
        (each.get("pname", ""), each.get("accid", "")) for each in element.findall("keyAccid")
    ]
    if listed and not re.fullmatch(r"\d+[sf]", sign):
        given = {step: (ALTERS | MICROTONES).get(accid, 0) for step, accid in listed}
        return {"key": KeySign(tuple(given.get(step, 0) for step in STEPS), None)}
    if not sign:
        return {}
    if not (found := re.fullmatch(r"0[sf]?|(\d|1[0-4])([sf])", sign)):
        raise unexpected(element, name, "a signature such as 0, 2s or 3f, or its <keyAccid>s")
    fifths = int(found[1] or 0) * (-1 if found[2] == "f" else 1)
    return {"key": _regular_key(fifths, mode)}


def _metre(element: Element, prefix: str, before: Setting | None = None) -> dict[str, Any]:
    symbol, count = element.get(f"{prefix}sym", ""), element.get(f"{prefix}count", "")
    unit = whole(element, f"{prefix}unit", 1)
    if not count:
        by_symbol = {"common": (MetreSign((4,), 4, symbol),), "cut": (MetreSign((2,), 2, symbol),)}
        return {"metres": by_symbol.get(symbol, ())} if symbol else {}
    if not re.fullmatch(r"\s*0*[1-9]\d{0,11}(\s*\+\s*\d{1,12})*\s*", count):
        raise unexpected(element, f"{prefix}count", "a number of beats such as 3 or 3+2")
    counts = tuple(map(int, count.split("+")))
    unit = unit or (before.metres[0].unit if before and before.metres else 4)
    MAX_METRE.check(max(sum(counts), unit))
    return {"metres": (MetreSign(counts, unit, symbol),)}


def _transposition(element: Element) -> dict[str, Any]:
    semitones, steps = whole(element, "trans.semi", -60, 60), whole(element, "trans.diat", -35, 35)
    if semitones is None:
        return {} if steps is None else {"semitones": round(steps * 12 / 7), "steps": steps}
    usual = round(semitones * 7 / 12)
    # Files converted from MusicXML often count the octaves in the semitones alone.
    steps = usual if steps is None else steps + 7 * round((usual - steps) / 7)
    return {"semitones": semitones, "steps": steps if abs(steps - usual) <= 1 else usual}


def _defaults(element: Element, before: Setting) -> dict[str, Any]:
    names = ("dur.default", "oct.default", "octave.default", "num.default", "numbase.default")
    owners = [("", element), *((each.get("n", "1"), each) for each in element.findall("layerDef"))]
    given = {
        (layer, name.replace("octave", "oct")): value
        for layer, owner in owners
        for name in (*names, "ppq")
        if (value := owner.get(name))
    }
    return {"defaults": tuple((dict(before.defaults) | given).items())} if given else {}


def _names(element: Element) -> dict[str, Any]:
    names = {
        "name": element.get("label") or text_of(element.find("label")),
        "short_name": element.get("label.abbr") or text_of(element.find("labelAbbr")),
    }
    return {field: name for field, name in names.items() if name}


def _strings(element: Element) -> dict[str, Any]:
    # `tab.strings` is at written pitch, which the staff's transposition then corrects.
    listed = re.findall(r"([a-g])(\d)([a-z]*)", element.get("tab.strings", ""))
    pitches = [key_number(STEPS.index(s) + 7 * int(o)) + ALTERS.get(a, 0) for s, o, a in listed]
    strings = {number: int(pitch) for number, pitch in enumerate(pitches, 1)}
    for tuning in element.findall("tuning"):
        strings |= enumerate(_TUNINGS.get(tuning.get("tuning.standard", ""), ()), 1)
        for place, course in enumerate(tuning.findall("course"), 1):
            step, octave = step_of(course, "pname"), whole(course, "oct", 0, 9)
            if step is not None and octave is not None:
                pitch = key_number(step + 7 * octave) + ALTERS.get(course.get("accid", ""), 0)
                strings[whole(course, "n") or place] = int(pitch)
    return {"strings": tuple(strings.items())} if strings else {}
