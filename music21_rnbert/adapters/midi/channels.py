"""The settings of a synthesiser that decide whether a key has a pitch, and which.

They follow General MIDI 1 and 2, Roland's GS and Yamaha's XG.
"""

import math
import re
from dataclasses import dataclass, field

import mido

RESET_CONTROLLERS = 121
_DRUM_CHANNEL = 9
_FIRST_UNPITCHED_PROGRAM = 115  # from the wood block on, General MIDI has drums and noises
_BANK, _DATA, _FINE_DATA, _INCREMENT, _DECREMENT = 0, 6, 38, 96, 97
_UNREGISTERED, _PARAMETER_LOW, _PARAMETER_HIGH = (98, 99), 100, 101
_BEND_RANGE, _FINE_TUNING, _COARSE_TUNING, _NO_PARAMETER = (0, 0), (0, 1), (0, 2), (127, 127)
_GM2_DRUMS, _GM2_MELODY, _XG_NOISES, _XG_DRUMS = 120, 121, 64, (126, 127)
_CENTRE, _WIDE_CENTRE = 64, 8192  # of values with seven and fourteen bits

_RESETS = {
    "GM": re.compile(rb"\x7e.\x09[\x01\x03]", re.DOTALL),
    "GS": re.compile(rb"\x41.\x42\x12[\x00\x40]\x00\x7f", re.DOTALL),
    "XG": re.compile(rb"\x43.\x4c\x00\x00[\x7e\x7f]", re.DOTALL),
}
# Master fine tuning is passed over: at A = 415, a piece in C is still in C.
_MASTER_TUNING = re.compile(rb"\x7f.\x04\x04.(.)", re.DOTALL)
_MAKERS_SHIFT = re.compile(rb"(?:\x41.\x42\x12\x40\x00\x05|\x43.\x4c\x00\x00\x06)(.)", re.DOTALL)
_GS_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])([\x15\x16])(.)", re.DOTALL)
_GS_CHANNELS = (9, *range(9), *range(10, 16))  # GS counts the drums first
_XG_PART = re.compile(rb"\x43.\x4c\x08([\x00-\x0f])([\x07\x08])(.)", re.DOTALL)
_PART_MODES = (b"\x15", b"\x07")
_KEY_TUNING = re.compile(rb"[\x7e\x7f].\x08(?:\x02..|\x07...)(.*)", re.DOTALL)
_TUNING_TABLE = re.compile(rb"\x7e.\x08(?:\x01|\x04.).{17}(.{384})", re.DOTALL)
_UNCHANGED = b"\x7f\x7f\x7f"


@dataclass
class MidiChannel:
    """`own_programs` is for tracks that share the channel, though each has its instrument."""

    is_drums: bool
    bank: int = 0
    has_drum_bank: bool = False
    has_doubtful_bank: bool = False
    program: int = 0
    own_programs: dict[int, int] = field(default_factory=dict)
    bend: float = 0  # from -1 to 1
    key_shift: int = 0
    parameter: tuple[int, int] = _NO_PARAMETER
    values: dict[tuple[int, int], tuple[int, int]] = field(default_factory=dict)

    def is_pitched(self, track: int) -> bool:
        program = self.own_programs.get(track, self.program)
        return not (self.is_drums or self.has_drum_bank) and program < _FIRST_UNPITCHED_PROGRAM

    @property
    def semitones(self) -> float:
        reach, cents = self.values.get(_BEND_RANGE, (2, 0))
        coarse, _ = self.values.get(_COARSE_TUNING, (_CENTRE, 0))
        fine = _fine_tuning(*self.values.get(_FINE_TUNING, (_CENTRE, 0)))
        return self.bend * (reach + cents / 100) + coarse - _CENTRE + fine + self.key_shift

    def control(self, number: int, value: int) -> None:
        coarse, _ = self.values.get(
            self.parameter, (2 if self.parameter == _BEND_RANGE else _CENTRE, 0)
        )
        if number == _BANK:
            self.bank = value
        elif number == _PARAMETER_HIGH:
            self.parameter = value, self.parameter[1]
        elif number == _PARAMETER_LOW:
            self.parameter = self.parameter[0], value
        elif number in _UNREGISTERED:
            self.parameter = _NO_PARAMETER
        elif number in (_DATA, _FINE_DATA):
            self.values[self.parameter] = (value, 0) if number == _DATA else (coarse, value)
        elif number in (_INCREMENT, _DECREMENT) and self.parameter == _COARSE_TUNING:
            self.values[self.parameter] = coarse + (1 if number == _INCREMENT else -1), 0
        elif number == RESET_CONTROLLERS:
            self.bend, self.parameter = 0, _NO_PARAMETER

    def choose(self, program: int, player: int | None, standard: str | None) -> None:
        """The bank acts only now. `player` is the track, if that has notes on this channel."""
        self.program = program
        if player is None:
            self.own_programs.clear()
        else:
            self.own_programs[player] = program
        self.is_drums &= self.bank != _GM2_MELODY
        is_xg_kit = standard == "XG" and self.bank in (_XG_NOISES, *_XG_DRUMS)
        self.has_drum_bank = self.bank == _GM2_DRUMS or is_xg_kit
        self.has_doubtful_bank = self.bank in _XG_DRUMS and standard not in ("GS", "XG")


class MidiPort:
    """Sixteen channels, and the tuning that they share."""

    def __init__(self) -> None:
        self.channels = [MidiChannel(is_drums=number == _DRUM_CHANNEL) for number in range(16)]
        self._coarse = 0

    def shift(self, channel: int) -> int:
        """How many semitones above its keys a channel sounds."""
        return _whole(self._coarse + self.channels[channel].semitones)

    def receive(self, message: mido.Message) -> None:
        """Follow a system-exclusive message."""
        data = bytes(message.data)
        if found := _MASTER_TUNING.match(data) or _MAKERS_SHIFT.match(data):
            self._coarse = ord(found[1]) - _CENTRE
        elif found := _GS_PART.match(data) or _XG_PART.match(data):
            part = ord(found[1])
            channel = self.channels[_GS_CHANNELS[part % 16] if found.re is _GS_PART else part]
            if found[2] in _PART_MODES:
                channel.is_drums, channel.has_drum_bank = bool(ord(found[3])), False
            else:
                channel.key_shift = ord(found[3]) - _CENTRE

    def bend(self, message: mido.Message) -> None:
        self.channels[message.channel].bend = message.pitch / _WIDE_CENTRE


def standard_set_by(message: mido.Message) -> str | None:
    """GM, GS or XG, for a system-exclusive message that resets the synthesiser to one."""
    data = bytes(message.data)
    return next((name for name, reset in _RESETS.items() if reset.match(data)), None)


def retunes_keys(message: mido.Message) -> bool:
    """Whether a message of the MIDI Tuning Standard does more than set a temperament."""
    data = bytes(message.data)
    if found := _KEY_TUNING.match(data):
        keys = [(found[1][i], found[1][i + 1 : i + 4]) for i in range(0, len(found[1]) - 3, 4)]
    elif found := _TUNING_TABLE.match(data):
        keys = [(key, found[1][3 * key : 3 * key + 3]) for key in range(128)]
    else:
        return False
    return any(_whole(to[0] + to[1] / 128 - key) for key, to in keys if to != _UNCHANGED)


def _fine_tuning(high: int, low: int) -> float:
    return (128 * high + low) / _WIDE_CENTRE - 1


def _whole(semitones: float) -> int:
    """The nearest semitone. A quarter tone stays with its key."""
    return int(semitones + math.copysign(0.45, semitones))
