"""One part of a mended score: its notes, and the settings that change as it goes."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from math import floor
from xml.etree.ElementTree import Element

from music21_rnbert.adapters.score_files.musicxml.silent_notes import is_silent
from music21_rnbert.adapters.score_files.musicxml.timing import (
    Ticks,
    TimedMeasure,
    metre_of,
    number_of,
    quarters,
    quarters_of_type,
    whole_ticks,
)
from music21_rnbert.adapters.score_files.musicxml.transposing import SEMITONES, interval_of
from music21_rnbert.adapters.streams.bars import SENZA_MISURA, StaffBars
from music21_rnbert.adapters.streams.notes import sounding_pitch
from music21_rnbert.adapters.streams.sounding import Shift
from music21_rnbert.adapters.streams.staff import Placed, SettingChanges
from music21_rnbert.adapters.streams.stated_key import key_in_mode
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.notes import UNSPELLED, Note, to_ticks
from music21_rnbert.core.pitch import parse_note

_DRUM_PROGRAMS = ("114", "116", "117", "118")  # agogô, woodblock, taiko and tom
_ACCIDENTALS = {
    "sharp": "1",
    "flat": "-1",
    "double-sharp": "2",
    "sharp-sharp": "2",
    "flat-flat": "-2",
}


class WalkedPart:
    """`starts` says where each measure lies in the piece; lining the parts up may correct it."""

    def __init__(self, element: Element, measures: list[TimedMeasure], listed: Element) -> None:
        self.measures = measures
        self._element, self._listed = element, listed
        self.staves = staves_in(element)
        self._lengths = [quarters(measure.length) for measure in measures]
        self.starts = list(accumulate(self._lengths[:-1], initial=Fraction(0)))

    def staff_bars(self) -> Iterator[StaffBars]:
        for staff in self.staves:
            given = ((time, metre_of(each)) for time, each in self._settings("time", staff))
            metres = SettingChanges(Placed(time, metre or SENZA_MISURA) for time, metre in given)
            ends = partial(self.notes_end, staff=staff if len(self.staves) > 1 else "")
            yield StaffBars(self._lengths, list(map(metres.at, self.starts)), ends)

    def notes_end(self, index: int, staff: str = "") -> Fraction:
        notes = self.measures[index].notes(staff)
        ends = (onset + length for onset, length, note in notes if note.find("rest") is None)
        return quarters(max(ends, default=0))

    def timed(self, tag: str) -> Iterator[tuple[Fraction, Element]]:
        """The children of its measures that have a tag, at their times in the piece."""
        for start, measure in zip(self.starts, self.measures, strict=True):
            for onset, child in measure.markings(tag):
                yield start + quarters(onset), child

    def _settings(self, tag: str, staff: str, default: str = "") -> list[tuple[Fraction, Element]]:
        """A setting without a staff number is for the `default` staff, or else for all."""
        found = [
            (start + quarters(onset), each)
            for start, measure in zip(self.starts, self.measures, strict=True)
            for onset, each in measure.settings(tag)
            if len(self.staves) == 1 or each.get("number", default or staff) == staff
        ]
        return sorted(found, key=lambda pair: pair[0])

    def keys(self, staff: str) -> SettingChanges:
        """The written sharps, or None for a signature that has no such number."""
        texts = ((time, key.findtext("fifths")) for time, key in self._settings("key", staff))
        return SettingChanges(Placed(time, int(text) if text else None) for time, text in texts)

    def stated_key(self) -> Key | None:
        """At sounding pitch, if an opening signature has a mode."""
        for time, key in (each for staff in self.staves for each in self._settings("key", staff)):
            sharps = key.findtext("fifths") if time <= self.starts[0] else None
            if sharps and (found := key_in_mode(int(sharps), key.findtext("mode"))):
                return found.transposed(self.shift(time).fifths)
        return None

    @cached_property
    def _shifts(self) -> SettingChanges:
        return SettingChanges(
            Placed(time, Shift.of(*interval_of(each)))
            for time, each in self._settings("transpose", "1")
        )

    def shift(self, time: Fraction) -> Shift:
        """From written to sounding pitch."""
        return self._shifts.at(time) or Shift()

    def tempos(self) -> Iterator[tuple[Fraction, float]]:
        """In quarter notes a minute. A metronome mark goes before what is said for playback."""
        for start, measure in zip(self.starts, self.measures, strict=True):
            for onset, child in measure.markings("direction", "sound"):
                if tempo := _tempo_of(child):
                    yield start + quarters(onset), tempo

    def rows(self, first_staff: int) -> list[Note]:
        """Its notes, with its staves numbered from `first_staff`."""
        if _is_drums(self._listed):
            return []
        places = {staff: first_staff + place for place, staff in enumerate(self.staves)}
        drum_clefs = self._drum_clefs()
        stretched = self._tremolos()
        rows = []
        for start, measure in zip(self.starts, self.measures, strict=True):
            origin, end, shift = to_ticks(start), measure.end, self.shift(start)
            staff, gained = "1", None
            for onset, length, note in measure.children:
                if note.tag != "note":
                    continue
                if note.find("chord") is None:
                    staff, gained = note.findtext("staff", "1"), stretched.get(note)
                pitch = note.find("pitch")
                if pitch is None or not length or _is_unplayed(note):
                    continue
                if staff in drum_clefs and drum_clefs[staff].at(start + quarters(onset)):
                    continue
                begin, duration = origin + whole_ticks(onset), whole_ticks(min(length, end - onset))
                if gained:
                    begin, duration = max(begin - gained[0], 0), duration + sum(gained)
                midi, tpc = _pitch_of(note, pitch, shift, measure)
                rows.append(
                    Note(begin, duration, midi, tpc, _is_tied(note), places.get(staff, first_staff))
                )
        return rows

    def _drum_clefs(self) -> dict[str, SettingChanges]:
        """For each staff that ever has a percussion clef, whether it has one."""
        found = {
            staff: SettingChanges(
                Placed(time, clef.findtext("sign", "").strip().lower() == "percussion")
                for time, clef in self._settings("clef", staff, default="1")
            )
            for staff in self.staves
        }
        return {staff: clefs for staff, clefs in found.items() if any(is_so for _, is_so in clefs)}

    def _tremolos(self) -> dict[Element, tuple[int, int]]:
        """Two alternating chords both sound throughout: the time gained before and after each."""
        signs = {each for each in self._element.iter("tremolo") if each.get("type") == "start"}
        stretched = {}
        for measure in self.measures if signs else ():
            started: dict[str, tuple[Element, Ticks]] = {}
            head = measure.element
            for _, length, note in measure.notes():
                head = note if note.find("chord") is None else head
                voice = head.findtext("voice", "")
                kinds = {each.get("type") for each in note.iter("tremolo")} if length else ()
                if "start" in kinds:
                    started[voice] = head, length
                elif "stop" in kinds and voice in started:
                    first, first_length = started.pop(voice)
                    stretched[first] = 0, whole_ticks(length)
                    stretched[head] = whole_ticks(first_length), 0
        return stretched


def staves_in(part: Element) -> list[str]:
    counts = (int(each.text or 1) for each in part.iterfind("measure/attributes/staves"))
    return [str(number) for number in range(1, max(1, *counts, 1) + 1)]


def _is_drums(listed: Element) -> bool:
    midi = listed.find("midi-instrument")
    if midi is None:
        return False
    program = midi.findtext("midi-program", "").strip()
    return bool(midi.findtext("midi-unpitched")) or program in _DRUM_PROGRAMS


def _is_unplayed(note: Element) -> bool:
    return note.findtext("notehead") == "slash" or is_silent(note)


def _is_tied(note: Element) -> bool:
    ties = note.findall("tie")
    return bool(ties) and any(each.get("type") in ("stop", "continue") for each in ties)


def _pitch_of(
    note: Element, pitch: Element, shift: Shift, measure: TimedMeasure
) -> tuple[int, int]:
    alter = pitch.findtext("alter") or _ACCIDENTALS.get(note.findtext("accidental", ""))
    try:
        return _sounding(pitch.findtext("step", ""), alter, pitch.findtext("octave", "4"), shift)
    except (KeyError, ValueError, OverflowError) as error:
        raise ScoreError(
            f"bar {measure.number}: a note has an impossible pitch; expected a step from A to G, "
            "and numbers for its alteration and octave"
        ) from error


@lru_cache(maxsize=1 << 12)
def _sounding(step: str, alter: str | None, octave: str, shift: Shift) -> tuple[int, int]:
    step, alteration = step.strip().upper(), number_of(alter)
    midi = 12 * (int(octave) + 1) + SEMITONES[step] + floor(alteration + Fraction(1, 2))
    tpc = UNSPELLED if alteration % 1 else parse_note(step) + 7 * int(alteration)
    return sounding_pitch(midi, tpc, shift)


def _tempo_of(marking: Element) -> float:
    mark = next(marking.iter("metronome"), None)
    if mark is None:
        given = (each.get("tempo") for each in marking.iter("sound") if "tempo" in each.attrib)
        return _speed(next(given, None))
    units = mark.findall("beat-unit")
    if len(units) != 1:
        return 0
    unit = quarters_of_type(units[0].text, len(mark.findall("beat-unit-dot")))
    return _speed(mark.findtext("per-minute")) * float(unit)


def _speed(text: str | None) -> float:
    """0 for words such as `c. 60`."""
    return float(text or 0) if re.fullmatch(r"\s*\d{1,6}(\.\d*)?\s*", text or "") else 0
