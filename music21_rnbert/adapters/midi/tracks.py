"""Follow the tracks of a MIDI file together, as a synthesiser would. Times are in ticks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import mido
import numpy as np

from music21_rnbert.adapters.midi.channels import MidiPort, retunes_keys, standard_set_by
from music21_rnbert.adapters.midi.keys import ChannelHistory
from music21_rnbert.adapters.midi.tidying import time_signature
from music21_rnbert.core.harmony import Key
from music21_rnbert.core.limits import MAX_NOTES, Refusal
from music21_rnbert.core.notes import Ints
from music21_rnbert.core.pitch import parse_note
from music21_rnbert.core.timeline import Metre

FINEST_UNIT = 64
_UNENDED = "a note is never ended, so it lasts until its key is struck again or the file ends"
_RETUNED = "a tuning table moves single keys to other notes, and is not followed"
_DOUBTFUL_BANK = (
    "bank 126 or 127 is read as pitched; if it holds XG drums, the file needs an XG reset"
)
_RESET, _SETTING, _NOTE = range(3)  # their order within a tick, whatever their tracks

_Address = tuple[int, int]  # port and channel


class MergedTracks:
    """The events that matter. Notes are filed by track, address and key."""

    def __init__(self, tracks: Sequence[mido.MidiTrack], quarter: float) -> None:
        self.tempos: dict[int, float] = {}
        self.metres: dict[int, Metre] = {}
        self.impossible_metres: list[int] = []
        self.signatures: dict[int, int] = {}
        self.remarks: defaultdict[str, list[int]] = defaultdict(list)
        self.has_notes = self.has_drums = False
        self._last_tick = 0
        self._standard: str | None = None
        self._devices: dict[str, int] = {}
        self._players: set[tuple[int, _Address]] = set()
        self._ports: defaultdict[int, MidiPort] = defaultdict(MidiPort)
        self._histories: defaultdict[_Address, ChannelHistory]
        self._histories = defaultdict(lambda: ChannelHistory(quarter))
        self._strikes: defaultdict[tuple[int, _Address, int], list[tuple[int, bool]]]
        self._strikes = defaultdict(list)
        self._lifts: defaultdict[tuple[int, _Address, int], list[int]] = defaultdict(list)
        timed = [each for pair in enumerate(tracks) for each in self._messages(*pair)]
        timed.sort(key=lambda each: each[:2])
        for tick, rank, track, port, message in timed:
            if rank == _NOTE:
                self._add_note(tick, track, (port, message.channel), message)
            elif message.type == "sysex":
                self._add_exclusive(tick, port, message)
            else:
                self._add_setting(tick, track, (port, message.channel), message)

    def _messages(
        self, number: int, track: mido.MidiTrack
    ) -> Iterator[tuple[int, int, int, int, mido.Message]]:
        """Tick, rank, track, port and message. Meta events are dealt with on the way."""
        tick = port = 0
        for message in track:
            tick += message.time
            kind = message.type
            if kind in ("note_on", "note_off"):
                self._players.add((number, (port, message.channel)))
                yield tick, _NOTE, number, port, message
            elif kind in ("control_change", "program_change", "pitchwheel", "sysex"):
                is_reset = kind == "sysex" and standard_set_by(message)
                yield tick, _RESET if is_reset else _SETTING, number, port, message
            elif kind == "midi_port":
                port = message.port
            elif kind == "device_name":
                port = self._devices.setdefault(message.name, len(self._devices)) % 256
            else:
                self._add_meta(tick, message)
        self._last_tick = max(self._last_tick, tick)

    def _add_meta(self, tick: int, event: mido.MetaMessage) -> None:
        if event.type == "set_tempo" and event.tempo:
            self.tempos[tick] = mido.tempo2bpm(event.tempo)
        elif written := time_signature(event):
            if written[0] and written[1] <= FINEST_UNIT:
                self.metres[tick] = Metre(*written)
            else:
                self.impossible_metres.append(tick)
        elif event.type == "key_signature":
            key = Key(parse_note(event.key.removesuffix("m")), minor=event.key.endswith("m"))
            # Transposing instruments in later tracks may give their own signatures.
            self.signatures.setdefault(tick, key.signature)

    def _add_note(self, tick: int, track: int, address: _Address, message: mido.Message) -> None:
        if message.type == "note_off" or not message.velocity:
            self._lifts[track, address, message.note].append(tick)
            return
        channel = self._ports[address[0]].channels[address[1]]
        is_pitched = channel.is_pitched(track)
        self._strikes[track, address, message.note].append((tick, is_pitched))
        self.has_notes |= is_pitched
        self.has_drums |= not is_pitched
        if is_pitched and channel.has_doubtful_bank:
            self.remarks[_DOUBTFUL_BANK].append(tick)
            channel.has_doubtful_bank = False

    def _add_setting(self, tick: int, track: int, address: _Address, message: mido.Message) -> None:
        port, history = self._ports[address[0]], self._histories[address]
        channel = port.channels[message.channel]
        if message.type == "program_change":
            player = track if (track, address) in self._players else None
            channel.choose(message.program, player, self._standard)
        elif message.type == "pitchwheel":
            port.bend(message)
        else:
            channel.control(message.control, message.value)
            history.control(tick, message.control, message.value)
        history.shift(tick, port.shift(message.channel))

    def _add_exclusive(self, tick: int, port: int, message: mido.Message) -> None:
        if standard := standard_set_by(message):
            self._ports[port] = MidiPort()
            # Files that reset several makes of synthesiser use the banks of the richest.
            self._standard = max(standard, self._standard or "", key=["", "GM", "GS", "XG"].index)
        elif retunes_keys(message):
            self.remarks[_RETUNED].append(tick)
        else:
            self._ports[port].receive(message)
        for channel in range(16):
            self._histories[port, channel].shift(tick, self._ports[port].shift(channel))

    def notes(self, refusal: Refusal) -> Ints:
        """Five rows: onset, release, damping, sounding pitch and part."""
        strays: dict[tuple[_Address, int], list[int]] = defaultdict(list)
        for (track, address, key), lifts in self._lifts.items():
            if (track, address, key) not in self._strikes:
                strays[address, key] += lifts
        parts: dict[tuple[int, _Address], int] = {}
        rows: list[list[int]] = []
        for (track, address, key), strikes in sorted(self._strikes.items()):
            onset, is_pitched = (np.array(each) for each in zip(*strikes, strict=True))
            if not is_pitched.any():
                continue
            history, part = self._histories[address], parts.setdefault((track, address), len(parts))
            lifts = self._lifts[track, address, key] or strays.pop((address, key), [])
            release, damped, unended = history.ends(onset, sorted(lifts), self._last_tick)
            self.remarks[_UNENDED] += onset[unended & is_pitched].tolist()
            for start, end, silence in np.array([onset, release, damped]).T[is_pitched].tolist():
                if len(history.shifts) == 1:
                    rows.append([start, end, silence, key, part])
                else:
                    rows += ([*each, part] for each in history.bent(start, end, silence, key))
                    MAX_NOTES.check(len(rows), refusal)
        table = np.array(rows).T
        return table[:, np.argsort(table[0], kind="stable")]
