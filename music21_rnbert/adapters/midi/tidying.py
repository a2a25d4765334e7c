"""Take out of a MIDI file what mido would stumble on, and we do not need.

mido refuses a whole file for a foreign chunk or one impossible meta event, such as a key of twelve
sharps. It also loses the delay before a meta event that it does not know, which moves later notes.
"""

import re
from contextlib import suppress
from pathlib import Path

import mido

from music21_rnbert.adapters.reading_warnings import warn_of_places
from music21_rnbert.core.errors import ScoreError
from music21_rnbert.core.limits import MAX_NOTES, in_file

_META, _TEXT, _SYSTEM_EXCLUSIVE = 0xFF, 0x01, (0xF0, 0xF7)
_TIME_SIGNATURE, _MARKER, _END_OF_TRACK = 0x58, 0x06, b"\xff\x2f\x00"
# A tempo, a port or device, a possible key signature, or the end of the track.
_WANTED = re.compile(rb"\x51\x03|\x21\x01|\x09|\x59\x02[\x00-\x07\xf9-\xff][\x00\x01]|\x2f")
_NOTE_ON = 0x9
_ONE_DATA_BYTE = (0xC, 0xD)


def unwrapped(content: bytes) -> bytes:
    """The MIDI file inside a RIFF wrapper; anything else as it is."""
    start = 12 if content[:4] == b"RIFF" and content[8:12] == b"RMID" else len(content)
    while start < len(content):
        size = int.from_bytes(content[start + 4 : start + 8], "little")
        if content[start : start + 4] == b"data":
            return content[start + 8 : start + 8 + size]
        start += 8 + size + size % 2
    return content


def tidied(content: bytes, path: Path) -> bytes:
    """Time signatures become markers, and unwanted meta events text. Damage is left for mido."""
    foreign = []
    kept, start, notes, tracks = bytearray(), 0, 0, 0
    while start < len(content):
        end = start + 8 + int.from_bytes(content[start + 4 : start + 8])
        chunk = bytearray(content[start:end])
        if chunk.startswith(b"MTrk"):
            MAX_NOTES.check(notes := notes + _tidy_track(chunk), in_file(path, ScoreError))
            tracks += 1
        elif start and _holds_notes(chunk):
            foreign.append(f"{chunk[:4].decode('latin-1')!a} at byte {start}")
        if chunk.startswith((b"MThd", b"MTrk")) or end >= len(content):
            kept += chunk
        start = end
    if int.from_bytes(kept[10:12]) < tracks < 1 << 15:  # mido would stop at the header's count
        kept[10:12] = tracks.to_bytes(2)
    if tracks >= int.from_bytes(kept[10:12]):  # otherwise the file is refused
        warn_of_places("chunk", foreign, "this is no track, so its notes are left out", path)
    return bytes(kept)


def time_signature(event: mido.MetaMessage) -> tuple[int, int] | None:
    """The two numbers, possible or not, if this event of a tidied file was a time signature."""
    if event.type != "marker":
        return None
    return (ord(event.text[0]), 2 ** ord(event.text[1])) if len(event.text) > 1 else (0, 0)


def _holds_notes(chunk: bytearray) -> bool:
    """Foreign chunks are for lyrics, credits and the like, unless one is a damaged track."""
    with suppress(ValueError):
        return b"MTrk" in chunk or (chunk.endswith(_END_OF_TRACK) and _tidy_track(chunk[:]) > 0)
    return False


def _tidy_track(track: bytearray) -> int:
    """Change it in place, and count its notes."""
    place, kind, notes = 8, 0, 0
    with suppress(IndexError):  # the end of the track
        while True:
            _, place = _number(track, place)
            status = track[place]
            if status == _META or status in _SYSTEM_EXCLUSIVE:
                if status == _META and not _WANTED.match(track, place + 1):
                    track[place + 1] = _MARKER if track[place + 1] == _TIME_SIGNATURE else _TEXT
                length, place = _number(track, place + 1 + (status == _META))
                place += length
                continue
            if status & 0x80:  # otherwise the last status runs on
                kind, place = status >> 4, place + 1
            notes += kind == _NOTE_ON and track[place + 1] > 0
            place += 1 if kind in _ONE_DATA_BYTE else 2
    return notes


def _number(track: bytearray, start: int) -> tuple[int, int]:
    """A number of up to four bytes with seven bits each, and the place after it."""
    value = 0
    for place in range(start, start + 4):
        value = value << 7 | track[place] & 0x7F
        if track[place] < 0x80:
            return value, place + 1
    raise ValueError("a time or length has more than four bytes")
