"""<transpose>, of which music21 follows only one for each measure of a whole part."""

from copy import deepcopy
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    TimedMeasure,
    number_of,
    staff_of,
)

STEPS = "CDEFGAB"
SEMITONES = dict(zip(STEPS, (0, 2, 4, 5, 7, 9, 11), strict=True))


def interval_of(transpose: Element) -> tuple[int, int]:
    """From written to sounding pitch, in steps and in semitones."""
    semitones = round(number_of(transpose.findtext("chromatic")))
    given = transpose.findtext("diatonic")
    steps = round(semitones * 7 / 12 if given is None else number_of(given))
    octaves = round(number_of(transpose.findtext("octave-change")))
    if abs(7 * semitones - 12 * steps) > 42:  # some programs count the octave in only one of them
        steps += 7 * round((7 * semitones - 12 * steps) / 84)
    return steps + 7 * octaves, semitones + 12 * octaves


def simplify_transpositions(measures: list[TimedMeasure]) -> None:
    """Leave only whole measures of the whole part transposed, or else none of it."""
    found = [(m, onset, each) for m in measures for onset, each in m.settings("transpose")]
    if not found:
        return
    if any(onset or "number" in t.attrib or t.find("double") is not None for _, onset, t in found):
        _to_sounding_pitch(measures)
        return
    for _, _, transpose in found:
        _set_interval(transpose, *interval_of(transpose))
    if found[0][0] is not measures[0]:  # or music21 would go by the instrument's name until then
        _set_interval(SubElement(first := Element("attributes"), "transpose"), 0, 0)
        measures[0].element.insert(0, first)
        measures[0].changed()


def _set_interval(transpose: Element, steps: int, semitones: int) -> None:
    transpose.clear()
    SubElement(transpose, "diatonic").text = str(steps)
    SubElement(transpose, "chromatic").text = str(semitones)


def _to_sounding_pitch(measures: list[TimedMeasure]) -> None:
    in_force: dict[str, Element] = {}
    for measure in measures:
        doubles: dict[Element, Element] = {}
        for _, _, child in sorted(measure.children, key=_settings_first):
            if child.tag == "attributes":
                in_force = _take_transpositions(child, in_force)
                continue
            transpose = in_force.get(staff_of(child), in_force.get("", Element("transpose")))
            for name in (*child.findall("root"), *child.findall("bass")):
                _move_name(name, f"{name.tag}-", *interval_of(transpose))
            if child.find("pitch") is not None:
                _move(child, *interval_of(transpose))
                if (double := transpose.find("double")) is not None:
                    doubles[child] = _doubled(child, 1 if double.get("above") == "yes" else -1)
        pairs = ((child, doubles.get(child)) for child in measure.element)
        measure.element[:] = [each for pair in pairs for each in pair if each is not None]
        measure.changed()


def _settings_first(timed: tuple[Ticks, Ticks, Element]) -> tuple[Ticks, bool]:
    return timed[0], timed[2].tag != "attributes"


def _take_transpositions(attributes: Element, in_force: dict[str, Element]) -> dict[str, Element]:
    for transpose in attributes.findall("transpose"):
        staff = transpose.get("number", "")
        in_force = (in_force if staff else {}) | {staff: transpose}
        attributes.remove(transpose)
    for key in attributes.iterfind("key"):
        transpose = in_force.get(key.get("number", "1"), in_force.get("", Element("transpose")))
        steps, semitones = interval_of(transpose)
        for fifths in key.iterfind("fifths"):
            fifths.text = str(number_of(fifths.text) + 7 * semitones - 12 * steps)
    return in_force


def _doubled(note: Element, octaves: int) -> Element:
    double = deepcopy(note)
    double[:] = [Element("chord"), *(each for each in double if each.tag not in ("chord", "lyric"))]
    _move(double, 7 * octaves, 12 * octaves)
    return double


def _move(note: Element, steps: int, semitones: int) -> None:
    pitch = note.findall("pitch")[0]
    octave = int(pitch.findtext("octave", "4")) + _move_name(pitch, "", steps, semitones)
    SubElement(pitch, "octave").text = str(octave)
    note[:] = [each for each in note if each.tag != "accidental"]


def _move_name(name: Element, prefix: str, steps: int, semitones: int) -> int:
    """Leave only the new step and alteration in an element, and give the octaves passed."""
    step = name.find(f"{prefix}step")
    letter = "" if step is None else (step.text or "").strip().upper()
    if step is None or letter not in SEMITONES:
        return 0
    octaves, place = divmod(STEPS.index(letter) + steps, 7)
    plain = SEMITONES[STEPS[place]] + 12 * octaves - SEMITONES[letter]
    alter = number_of(name.findtext(f"{prefix}alter")) + semitones - plain
    step.text, name[:] = STEPS[place], [step]
    SubElement(name, f"{prefix}alter").text = f"{float(alter):g}"
    return octaves
