"""Check a stream that music21 parsed against our own reading of its file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from music21 import converter, stream

from music21_rnbert.adapters.reading_warnings import warn_of_bars
from music21_rnbert.adapters.score_files import NOTATION_SUFFIXES, parse_notation, walk_notation
from music21_rnbert.adapters.score_files.musicxml import MUSICXML_SUFFIXES, MendedScore, read_root
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.adapters.streams.origins import relatives, versions
from music21_rnbert.adapters.streams.sounding import MIXED_BY_CHORDIFY, chordified_from
from music21_rnbert.adapters.streams.staff import staves_of
from music21_rnbert.core.errors import RnbertWarning, ScoreError
from music21_rnbert.core.notes import Bools, Ints, Notes, to_quarters, to_ticks


class _File(NamedTuple):
    """The time and size tell a cached reading from that of a newer file."""

    path: Path
    modified: int
    size: int


class _Reading(NamedTuple):
    """Pieces by their ABC number, or else by their place from 0. None needs no checking."""

    pieces: dict[str, Notes | None]
    remarks: list[str]
    transposes: bool = False


def checked_against_source(layout: Layout, notes: Notes) -> Notes:
    """The notes of a stream, or those of its file where music21's own parse has spoilt them.

    The file's are taken only if the stream still has the notes that music21 gave it, in the right
    bars. Otherwise a warning names the bars that music21 misread.
    """
    related = list(relatives(layout.music, *(staff.part for staff in layout.staves)))
    if (file := _file_of(related)) is None:
        return notes
    reading, name = _our_reading(file), _name_of(related, file)
    for remark in reading.remarks:
        warnings.warn(remark, RnbertWarning, stacklevel=2)
    if reading.transposes:
        _check_chordified(layout, notes, file)
    if (ours := reading.pieces.get(name)) is None:
        return notes
    if len(reading.pieces) > 1 and file.path.suffix.lower() == ".mei":
        message = f"music21 reads the {len(reading.pieces)} pieces of {file.path.name} as one"
        warnings.warn(f"{message}; {_advice(file)}", RnbertWarning, stacklevel=2)
    if not _differing_bars(notes, ours) or (theirs := _music21_reading(file, name)) is None:
        return notes
    ours, theirs = _on_the_same_staves(layout, related, ours, theirs)
    if not (misread := _differing_bars(theirs, ours)):
        return notes
    if _bars(notes) == _bars(ours) and not _differing_bars(notes, theirs):
        return replace(ours, timeline=notes.timeline, title=notes.title, composer=notes.composer)
    unmended = set(_differing_bars(notes, ours))
    warn_of_bars(
        [bar for bar in misread if bar in unmended],
        f"music21 has misread {file.path.name}, so the analysis may be wrong; {_advice(file)}",
    )
    return notes


@contextmanager
def explaining_lost_notes(music: stream.Stream) -> Iterator[None]:
    """If a stream is refused, and music21 finds no notes in its file where we do, say so."""
    try:
        yield
    except ScoreError as error:
        related = list(relatives(music))
        if file := _file_of(related):
            name = _name_of(related, file)
            has_notes = _our_reading(file).pieces.get(name) is not None
            if has_notes and _music21_reading(file, name) is None and not music.recurse().notes:
                error.args = (f"music21 has lost the notes of {file.path.name}; {_advice(file)}",)
        raise


def _advice(file: _File) -> str:
    return f"music21_rnbert.analyze({str(file.path)!r}) reads the file itself"


def _file_of(related: list[stream.Stream]) -> _File | None:
    for each in related:
        if each.metadata and each.metadata.filePath:
            path = Path(str(each.metadata.filePath))
            if path.suffix.lower() in NOTATION_SUFFIXES and path.is_file():
                return _File(path, path.stat().st_mtime_ns, path.stat().st_size)
    return None


def _name_of(related: list[stream.Stream], file: _File) -> str:
    if file.path.suffix.lower() == ".abc":
        return next((_tune_number(each) for each in related if _tune_number(each)), "")
    members = set(map(id, related))
    books = (each for each in related if isinstance(each, stream.Opus))
    return next((str(i) for b in books for i, s in enumerate(b.scores) if id(s) in members), "0")


def _tune_number(music: stream.Stream) -> str:
    return str(music.metadata.number or "").strip().lstrip("0") if music.metadata else ""


@contextmanager
def _quietly() -> Iterator[list[warnings.WarningMessage]]:
    """A file that cannot be read again proves nothing about the stream."""
    with warnings.catch_warnings(record=True) as caught, suppress(Exception):
        warnings.simplefilter("always")
        yield caught


@lru_cache(maxsize=4)
def _our_reading(file: _File) -> _Reading:
    suffix, transposes = file.path.suffix.lower(), False
    pieces: dict[str, Notes | None] = {}
    with _quietly() as caught:
        mended = MendedScore(read_root(file.path)) if suffix in MUSICXML_SUFFIXES else None
        transposes = bool(mended and mended.root.find("*/*/attributes/transpose") is not None)
        if mended and not mended.is_changed:
            mended.warn()
        elif walked := walk_notation(file.path):
            pieces = {str(place): each.notes() for place, each in enumerate(walked)}
        else:
            music = parse_notation(file.path, notes_only=True)
            for place, piece in enumerate(_pieces(music)):
                with suppress(ScoreError):
                    name = _tune_number(piece) if suffix == ".abc" else str(place)
                    pieces[name] = None if name in pieces else notes_of(Layout(piece))
    remarks = [str(each.message) for each in caught if each.category is RnbertWarning]
    return _Reading(pieces, remarks if len(pieces) < 2 else [], transposes)


@lru_cache(maxsize=4)
def _music21_reading(file: _File, name: str) -> Notes | None:
    is_abc = file.path.suffix.lower() == ".abc"
    with _quietly():
        number = int(name) if is_abc and len(_our_reading(file).pieces) > 1 else None
        music = converter.parse(file.path, number=number, forceSource=True)
        return notes_of(Layout(_pieces(music)[0 if is_abc else int(name)]))
    return None


def _pieces(music: stream.Stream) -> list[stream.Stream]:
    return list(music.scores) if isinstance(music, stream.Opus) else [music]


def _check_chordified(layout: Layout, notes: Notes, file: _File) -> None:
    """`chordify` does not keep its score alive, and then only the file knows the instruments."""
    origins = chordified_from(layout.guide.part)
    if origins and not any(isinstance(each, stream.Score) for each in origins):
        score = converter.parse(file.path, forceSource=True)
        sounding = notes_of(Layout(score))
        for part in score.getElementsByClass(stream.Part):
            part.atSoundingPitch = True
        if _differing_bars(notes, sounding) and not _differing_bars(notes, notes_of(Layout(score))):
            raise ScoreError(MIXED_BY_CHORDIFY)


def _on_the_same_staves(
    layout: Layout, related: list[stream.Stream], ours: Notes, theirs: Notes
) -> tuple[Notes, Notes]:
    """Both readings, less the staves that the user has left out."""
    scores = (staves_of(each) for each in related if isinstance(each, stream.Score))
    whole = max(scores, key=len, default=[])
    taken = {id(each) for staff in layout.staves for each in versions(staff.part)}
    places = [place for place, staff in enumerate(whole) if id(staff.part) in taken]
    is_in_step = ours.part.max() <= theirs.part.max() < len(whole)
    if not (is_in_step and len(layout.staves) == len(places) < len(whole)):
        return ours, theirs
    return ours.where(np.isin(ours.part, places)), theirs.where(np.isin(theirs.part, places))


def _bars(notes: Notes) -> list[tuple[int, int, str]]:
    """The start, downbeat and metre of each measure."""
    return [
        (to_ticks(each.start), to_ticks(each.start - each.lead), str(each.metre))
        for each in notes.timeline.measures
    ]


def _differing_bars(one: Notes, other: Notes) -> list[str]:
    """The bars of the first in which other pitches sound, or whose beats fall elsewhere."""
    lines = np.array([bar[0] for bar in _bars(one)])
    both = [one.onset, one.release, other.onset, other.release]
    cuts = np.unique(np.concatenate([lines, *both]))
    differs = np.zeros(len(cuts), dtype=bool)
    for pitch in {*one.pitch.tolist(), *other.pitch.tolist()}:
        differs |= _sounds(one, pitch, cuts) != _sounds(other, pitch, cuts)
    for start, *beats in _bars(one):
        there = other.timeline.locate(to_quarters(start)).measure
        if beats != [to_ticks(there.start - there.lead), str(there.metre)]:
            differs[np.searchsorted(cuts, start)] = True
    places = np.unique(np.searchsorted(lines, cuts[differs], side="right") - 1)
    return list(dict.fromkeys(one.timeline.measures[place].name for place in places))


def _sounds(notes: Notes, pitch: int, times: Ints) -> Bools:
    chosen = notes.pitch == pitch
    begun = np.searchsorted(notes.onset[chosen], times, side="right")
    return begun > np.searchsorted(np.sort(notes.release[chosen]), times, side="right")
