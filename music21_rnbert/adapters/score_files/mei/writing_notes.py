"""An event as MusicXML <note> elements."""

from fractions import Fraction
from xml.etree.ElementTree import Element, SubElement

from music21_rnbert.adapters.score_files.mei.attributes import STEPS, VALUES
from music21_rnbert.adapters.score_files.mei.pitches import accidental_of
from music21_rnbert.adapters.score_files.mei.values import Event, Head

_NAMES = ["maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th"]
_NAMES += ["128th", "256th", "512th", "1024th"]
NOTE_TYPES: dict[Fraction, str] = dict(zip(VALUES.values(), _NAMES, strict=False))
_ACCIDENTALS = {0: "natural", 1: "sharp", -1: "flat", 2: "double-sharp", -2: "flat-flat"}
_SHAPES = {"x": "x", "slash": "slash", "diamond": "diamond", "+": "cross"}


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: str) -> Element:
    child = SubElement(parent, tag, attributes)
    child.text = text
    return child


def notes_of(
    layer: list[Event], index: int, voice: int, ticks: int, in_full_bar: bool
) -> list[Element]:
    """For the event at `index`, which lasts `ticks` divisions."""
    event = layer[index]
    heads: list[Head | None] = [*event.heads]
    if not event.is_cue:
        heads = [each for each in event.heads if each.element.get("cue") != "true"] or [None]
    if event.is_grace and not event.heads:
        return []
    notes = []
    for place, head in enumerate(heads or [None]):
        note = Element("note")
        if event.is_grace:
            add(note, "grace", slash="no" if event.element.get("grace") == "acc" else "yes")
        if event.is_cue:
            add(note, "cue")
        if place:
            add(note, "chord")
        _write_pitch(note, event, head, in_full_bar)
        if not event.is_grace:
            add(note, "duration", str(ticks))
        ties = _ties(event, head)
        for kind in ties:
            add(note, "tie", type=kind)
        add(note, "voice", str(voice))
        _write_shape(note, event, head)
        if not place and event.beam is not None:
            _write_beams(note, layer, index)
        _write_notations(note, event, ties, is_first=not place)
        notes.append(note)
    return notes


def _write_pitch(note: Element, event: Event, head: Head | None, in_full_bar: bool) -> None:
    is_space = head is None and event.element.tag not in ("rest", "mRest", "multiRest")
    if is_space or (head.element if head else event.element).get("visible") == "false":
        note.set("print-object", "no")
    if head is None:
        add(note, "rest", **({"measure": "yes"} if event.fills_bar and in_full_bar else {}))
        return
    pitch, prefix = (
        (add(note, "pitch"), "") if head.is_pitched else (add(note, "unpitched"), "display-")
    )
    if head.step is not None:
        add(pitch, f"{prefix}step", STEPS[head.step % 7].upper())
        if head.alter:
            add(pitch, "alter", f"{head.alter:g}")
        add(pitch, f"{prefix}octave", str(min(max(head.step // 7, 0), 9)))


def _ties(event: Event, head: Head | None) -> list[str]:
    """A repeat sign repeats only the ties that lie wholly within its model."""
    ends = (("stop", head.tied_from), ("start", head.tied_to)) if head else ()
    return [
        kind for kind, other in ends if other and (event.repeats is None or other in event.repeats)
    ]


def _write_shape(note: Element, event: Event, head: Head | None) -> None:
    if name := NOTE_TYPES.get(event.value):
        add(note, "type", name)
        for _ in range(event.dots):
            add(note, "dot")
    if head and accidental_of(head.element) is not None and head.alter in _ACCIDENTALS:
        add(note, "accidental", _ACCIDENTALS[int(head.alter)])
    if name and event.ratio[0] != event.ratio[1]:
        tuplet = add(note, "time-modification")
        add(tuplet, "actual-notes", str(event.ratio[0]))
        add(tuplet, "normal-notes", str(event.ratio[1]))
    if head and (stem := event.element.get("stem.dir")) in ("up", "down"):
        add(note, "stem", stem)
    if head and (shape := _SHAPES.get(head.element.get("head.shape", ""))):
        add(note, "notehead", shape)


def _flags(event: Event) -> int:
    return event.value.denominator.bit_length() - 1 if event.heads else 0


def _write_beams(note: Element, layer: list[Event], index: int) -> None:
    event = layer[index]
    neighbours = []
    for places in (range(index - 1, -1, -1), range(index + 1, len(layer))):
        others = (layer[place] for place in places)
        other = next((e for e in others if e.heads and e.is_grace == event.is_grace), None)
        neighbours.append(_flags(other) if other and other.beam is event.beam else 0)
    before, after = neighbours
    for level in range(1, _flags(event) + 1 if before or after else 0):
        hook = "backward hook" if before else "forward hook"
        kinds = ((hook, "begin"), ("end", "continue"))
        add(note, "beam", kinds[before >= level][after >= level], number=str(level))


def _write_notations(note: Element, event: Event, ties: list[str], *, is_first: bool) -> None:
    if not (ties or (is_first and (event.bracket or event.tremolo or event.marks))):
        return
    notations = Element("notations")
    for kind in ties:
        add(notations, "tied", type=kind)
    lyrics = []
    if is_first:
        if event.bracket and event.value and event.ratio[0] != event.ratio[1]:
            add(notations, "tuplet", type=event.bracket)
        if event.tremolo:
            kind, strokes = event.tremolo
            add(add(notations, "ornaments"), "tremolo", str(min(strokes, 8)), type=kind)
        notations.extend([sign for each in event.marks if each.tag == "notations" for sign in each])
        lyrics = [each for each in event.marks if each.tag == "lyric"]
    note.extend([notations, *lyrics] if len(notations) else lyrics)
