"""What moves a voice's notes: its clef, `octave=` and transpositions."""

import re
from dataclasses import dataclass, replace

_CLEF = re.compile(
    r"(?:(?:^|\s|clef=)(bass|perc|treble|alto|tenor|baritone|soprano|mezzo)[a-z]*|clef=([A-Za-z]+))"
    r"[,']*\d?(?:\s?([-+])(8|15))?(?![\w=])|(?:^|\s)([-+])(8)(?:va)?\b",
    re.IGNORECASE,
)
_CLEF_LETTERS = {"f": "bass", "p": "perc"}
_MIDI = re.compile(r"MIDI[\s=]+(r?transpose|channel)\s+([-+]?\d{1,2})\b")
_DRUM_CHANNEL = 10
NOT_FOLLOWED = re.compile(r"\b(sound|shift|instrument)=[_^=]*[A-Ga-g](?![h-z])")


@dataclass(frozen=True)
class Register:
    """`stated_octaves` is None until `octave=` is given."""

    clef: str = ""
    clef_octaves: int = 0
    stated_octaves: int | None = None
    stated_semitones: int = 0
    midi_semitones: int = 0
    on_drum_channel: bool = False

    @property
    def octaves(self) -> int:
        return self.clef_octaves + (self.stated_octaves or 0)

    @property
    def semitones(self) -> int:
        """Files for older players repeat a `-8` clef as `%%MIDI transpose -12`, or even `-8`."""
        repeats_clef = self.midi_semitones in (12 * self.clef_octaves, 8 * self.clef_octaves)
        return self.stated_semitones + (0 if repeats_clef else self.midi_semitones)

    @property
    def is_drums(self) -> bool:
        return self.clef == "perc" or self.on_drum_channel

    def after(self, settings: str) -> "Register":
        """With the settings of a K:, V: or I: field, from which quoted text has been taken."""
        new = self
        for clef in _CLEF.finditer(settings):
            name = (clef[1] or clef[2] or new.clef).lower()
            sign, steps = clef[3] or clef[5] or "+", int(clef[4] or clef[6] or 0)
            octaves = int(f"{sign}{steps // 7}")
            new = replace(new, clef=_CLEF_LETTERS.get(name, name), clef_octaves=octaves)
        if moved := re.search(r"\boctave\s*[= ]\s*([-+]?\d)\b", settings):
            new = replace(new, stated_octaves=int(moved[1]))
        if moved := re.search(r"\bt(?:ranspose)?\s*=\s*([-+]?\d{1,2})\b", settings):
            new = replace(new, stated_semitones=int(moved[1]))
        if midi := _MIDI.match(settings):
            number = int(midi[2])
            if midi[1] == "channel":
                return replace(new, on_drum_channel=number == _DRUM_CHANNEL)
            start = new.midi_semitones if midi[1] == "rtranspose" else 0
            return replace(new, midi_semitones=start + number)
        return new
