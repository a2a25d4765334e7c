"""MusicXML's <note> elements for one chord or rest, at concert pitch."""

from fractions import Fraction
from math import prod
from typing import NamedTuple
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.mei.writing_notes import add
from music21_rnbert.adapters.score_files.musescore.values import (
    fifths_of,
    plain_text,
    step_and_alter,
)
from music21_rnbert.adapters.score_files.musescore.walk import (
    NOTE_VALUES,
    TimedElement,
    tuplet_ratio,
    written_length,
)
from music21_rnbert.core.pitch import pitch_class

_ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
_TREMOLOS = ("Tremolo", "TremoloSingleChord", "TremoloTwoChord")
_STROKES = {"8": 1, "16": 2, "32": 3, "64": 4}


class NoteSetting(NamedTuple):
    """What a chord cannot tell by itself. `before` and `after` are chords or rests with length."""

    ticks: int
    voice: int
    staff: int
    octaves: int
    on_drums: bool
    spelling: str  # the tag of the one to follow
    before: TimedElement | None
    after: TimedElement | None


def notes_for(event: TimedElement, setting: NoteSetting) -> list[Element]:
    source = event.element
    heads = sorted(source.findall("Note"), key=lambda head: _is_cue(head, source))
    notes = [_note(event, head, setting, place > 0) for place, head in enumerate(heads)]
    notes = notes or [_note(event, None, setting, False)]
    if event.duration:
        if signs := _tuplet_signs(event, setting) + _tremolo_signs(source, setting.before):
            add(notes[0], "notations").extend(signs)
        notes[0].extend(_lyric(each) for each in source.findall("Lyrics"))
    return notes


def _is_cue(head: Element, chord: Element) -> bool:
    """A silent note of full size is music: its sound is often written out in hidden notes."""
    return head.findtext("play") == "0" and (
        "1" in (head.findtext("small"), chord.findtext("small")) or head.findtext("visible") == "0"
    )


def _note(event: TimedElement, head: Element | None, setting: NoteSetting, joins: bool) -> Element:
    source, note = event.element, Element("note")
    if (source if head is None else head).findtext("visible") == "0":
        note.set("print-object", "no")
    if not event.duration:
        add(note, "grace", slash="no" if source.find("acciaccatura") is None else "yes")
    if is_cue := head is not None and _is_cue(head, source):
        add(note, "cue")
    if joins:
        add(note, "chord")
    accidental = _add_pitch(note, source, head, setting)
    if event.duration:
        add(note, "duration", str(setting.ticks))
    ties = [] if head is None else _ties(head)
    note.extend(Element("tie", type=kind) for kind in ties if not is_cue)
    add(note, "voice", str(setting.voice))
    _add_value(note, event, accidental)
    if head is not None and head.findtext("head") == "slash":
        add(note, "notehead", "slash")
    add(note, "staff", str(setting.staff))
    if ties:
        add(note, "notations").extend(Element("tied", type=kind) for kind in ties)
    return note


def _add_pitch(note: Element, source: Element, head: Element | None, setting: NoteSetting) -> str:
    """Gives the accidental to print, if any."""
    if head is None:
        is_whole_bar = source.findtext("durationType") not in NOTE_VALUES
        add(note, "rest").attrib.update({"measure": "yes"} if is_whole_bar else {})
        return ""
    if setting.on_drums:
        add(note, "unpitched")
        return ""
    midi = int(head.findtext("pitch", "none"))
    if not 0 <= midi <= 127:
        raise ValueError(f"no note has the pitch {midi}")
    fifths = fifths_of(head.findtext(setting.spelling) or head.findtext("tpc", "14"))
    if pitch_class(fifths) != midi % 12:  # MuseScore trusts the pitch, and spells it again
        fifths = (midi * 7 + 3) % 12 - 3
    step, alter = step_and_alter(fifths)
    pitch = add(note, "pitch")
    add(pitch, "step", step)
    if alter:
        add(pitch, "alter", str(alter))
    add(pitch, "octave", str(min(max((midi - alter) // 12 - 1 + setting.octaves, 0), 9)))
    return "" if head.find("Accidental") is None else _ACCIDENTALS.get(alter, "")


def _ties(head: Element) -> list[str]:
    found = [each for each in head.findall("Spanner") if each.get("type") == "Tie"]
    ends = {end.tag for tie in found for end in tie}
    return [kind for kind, end in (("stop", "prev"), ("start", "next")) if end in ends]


def _add_value(note: Element, event: TimedElement, accidental: str) -> None:
    """Tuplets, two-note tremolos and local time signatures all change a value's length."""
    value, dots = event.element.findtext("durationType", ""), event.element.findtext("dots", "0")
    if value not in NOTE_VALUES:
        return
    written = written_length(value, dots)
    add(note, "type", value)
    note.extend(Element("dot") for _ in range(int(dots)))
    if accidental:
        add(note, "accidental", accidental)
    if event.duration and written != event.duration:
        ratios = [tuplet_ratio(each) for each in event.tuplets]
        actual, normal = prod(each[0] for each in ratios), prod(each[1] for each in ratios)
        if Fraction(actual, normal) != written / event.duration:
            actual, normal = (written / event.duration).as_integer_ratio()
        change = add(note, "time-modification")
        add(change, "actual-notes", str(actual))
        add(change, "normal-notes", str(normal))


def _tuplet_signs(event: TimedElement, setting: NoteSetting) -> list[Element]:
    signs = []
    for level, tuplet in enumerate(event.tuplets, 1):
        if not (setting.before and tuplet in setting.before.tuplets):
            signs.append(start := Element("tuplet", type="start", number=str(level)))
            if tuplet.findtext("visible") == "0" or tuplet.findtext("numberType") == "2":
                start.attrib |= {"bracket": "no", "show-number": "none"}
            for tag, count in zip(("actual", "normal"), tuplet_ratio(tuplet), strict=True):
                add(side := add(start, f"tuplet-{tag}"), "tuplet-number", str(count))
                if (value := tuplet.findtext("baseNote")) in NOTE_VALUES:
                    add(side, "tuplet-type", value)
        if not (setting.after and tuplet in setting.after.tuplets):
            signs.append(Element("tuplet", type="stop", number=str(level)))
    return signs


def _tremolo_signs(chord: Element, before: TimedElement | None) -> list[Element]:
    """`r16` repeats one chord, and `c16` alternates it with the next."""
    own, earlier = _tremolo(chord), _tremolo(before.element) if before else ""
    if earlier.startswith("c"):
        kind, name = "stop", earlier
    else:
        kind, name = "start" if own.startswith("c") else "single", own
    if name[1:] not in _STROKES:
        return []
    add(ornaments := Element("ornaments"), "tremolo", str(_STROKES[name[1:]]), type=kind)
    return [ornaments]


def _tremolo(chord: Element) -> str:
    return next((each.findtext("subtype", "") for each in chord if each.tag in _TREMOLOS), "")


def _lyric(source: Element) -> Element:
    lyric = Element("lyric", number=str(int(source.findtext("no", "0")) + 1))
    add(lyric, "syllabic", source.findtext("syllabic", "single"))
    add(lyric, "text", plain_text(source.find("text")))
    return lyric
