"""The one way to open a score."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TypeVar

from music21 import corpus, exceptions21, stream

from music21_rnbert.adapters.score_files import (
    NOTATION_SUFFIXES,
    musicxml,
    parse_notation,
    walk_notation,
)
from music21_rnbert.adapters.source_check import checked_against_source, explaining_lost_notes
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.adapters.streams.chord_symbols import chord_symbols_of
from music21_rnbert.adapters.streams.notes import credits_of
from music21_rnbert.adapters.streams.staff import staves_of
from music21_rnbert.core.chord_symbol import ChordSymbol
from music21_rnbert.core.errors import (
    NoNotesError,
    OptionError,
    RnbertError,
    RnbertWarning,
    ScoreError,
)
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.files import LabelledFile, format_of
from music21_rnbert.labelled_scores.pieces import ScorePiece
from music21_rnbert.pipeline.options import PathName

ScoreSource = PathName | stream.Stream
Written = stream.Stream | musicxml.WalkedScore
Result = TypeVar("Result")
MIDI_SUFFIXES = (".mid", ".midi")
CORPUS_PREFIX = "corpus:"


def open_pieces(
    source: ScoreSource,
    beats: PathName | None = None,
    *,
    notation: bool = False,
    charts: bool = False,
) -> list[ScorePiece | RnbertError]:
    """Each piece of a file or stream, or the reason why it cannot be read.

    With `notation`, each has a stream that can be labelled and printed. `beats` is a beat file for
    played MIDI. With `charts`, a piece may have chord symbols in place of notes.
    """
    if is_midi(source):
        from music21_rnbert.adapters.midi import read_midi

        if notation:
            raise OptionError(
                f"{source}: MIDI has no notation to label or engrave; import the file into a "
                "notation program and give its score, or write an analysis such as .rntxt"
            )
        return [ScorePiece(read_midi(score_path(source), None if beats is None else Path(beats)))]
    _refuse_beats(beats)
    with without_collecting():
        with naming(source):
            written, file = _open(source, notation)
        pieces, first_measure = list[ScorePiece | RnbertError](), 0
        for number, each in enumerate(written, 1):
            which = f"piece {number} of {len(written)}: " if len(written) > 1 else ""
            explaining: AbstractContextManager[None] = nullcontext()
            if isinstance(source, stream.Stream) and isinstance(each, stream.Stream):
                explaining = explaining_lost_notes(each)
            try:
                with naming(source), _prefixed(which), explaining:
                    notes, layout, symbols = _read(each, charts)
                pieces.append(ScorePiece(notes, len(written), layout, file, first_measure, symbols))
            except ScoreError as error:
                pieces.append(error)
            first_measure += _measure_count(each) if file and len(written) > 1 else 0
    return pieces


def readable(pieces: Sequence[Result | RnbertError], *, all_or_none: bool = False) -> list[Result]:
    """Those that did not fail, with a warning for each that did. If all did, that is an error."""
    failures = [each for each in pieces if isinstance(each, RnbertError)]
    if failures and (all_or_none or len(failures) == len(pieces)):
        raise failures[0]
    for failure in failures:
        warnings.warn(f"{failure}; that piece is left out", RnbertWarning, stacklevel=3)
    return [each for each in pieces if not isinstance(each, RnbertError)]


def open_piece(
    source: ScoreSource,
    beats: PathName | None = None,
    *,
    notation: bool = False,
    charts: bool = False,
) -> ScorePiece:
    """For a job that takes one piece."""
    pieces = open_pieces(source, beats, notation=notation, charts=charts)
    if len(pieces) > 1:
        with naming(source):
            raise ScoreError(
                f"the score holds {len(pieces)} pieces; expected one: save it as a file of its own "
                "or, in Python, take it from the Opus's .scores"
            )
    return readable(pieces)[0]


def load_score(source: ScoreSource, beats: PathName | None = None) -> Notes:
    """Read the notes of a score that holds one piece, at sounding pitch.

    Parameters
    ----------
    source
        A music21 stream, or the path of a score or a MIDI file.
    beats
        For played MIDI: a file with the time of each beat.

    Examples
    --------
    >>> len(load_score("voltas.musicxml").timeline.measures)
    5
    """
    return open_piece(source, beats).notes


def load_scores(source: ScoreSource, beats: PathName | None = None) -> list[Notes]:
    """The notes of each piece in a file or stream."""
    return [each.notes for each in readable(open_pieces(source, beats), all_or_none=True)]


def is_score_file(path: Path) -> bool:
    return path.suffix.lower() in NOTATION_SUFFIXES + MIDI_SUFFIXES


def is_midi(source: ScoreSource) -> bool:
    return (
        not isinstance(source, stream.Stream) and score_path(source).suffix.lower() in MIDI_SUFFIXES
    )


def pieces_of(music: stream.Stream) -> list[stream.Stream]:
    """The scores of an Opus, or the stream alone."""
    return (list(music.scores) if isinstance(music, stream.Opus) else []) or [music]


def _open(source: ScoreSource, notation: bool) -> tuple[Sequence[Written], LabelledFile | None]:
    """The pieces, as streams only where that is asked for or cannot be helped."""
    if isinstance(source, stream.Stream):
        return pieces_of(source), None
    path = score_path(source)
    walked = [] if notation else walk_notation(path)
    may_have_draft = notation or any(musicxml.may_have_draft(each.root) for each in walked[:1])
    file = LabelledFile(path, may_have_draft) if format_of(path.suffix) else None
    return walked or pieces_of(parse_notation(path, notes_only=not notation)), file


def _read(
    piece: Written, charts: bool
) -> tuple[Notes, Layout | None, Callable[[], list[ChordSymbol]]]:
    """Its notes and layout, and a way to its chord symbols."""
    read = piece if isinstance(piece, musicxml.WalkedScore) else Layout(piece)
    layout = read if isinstance(read, Layout) else None
    symbols = partial(chord_symbols_of, read) if isinstance(read, Layout) else read.chord_symbols
    try:
        if isinstance(read, Layout):
            return checked_against_source(read, notes_of(read)), layout, symbols
        return read.notes(), layout, symbols
    except NoNotesError:
        found = symbols() if charts else []
        if not any(each.chord for each in found):
            raise
    title, composer = credits_of(read.music) if isinstance(read, Layout) else read.credits
    return Notes.from_rows([], read.timeline, title=title, composer=composer), layout, found.copy


def _measure_count(piece: Written) -> int:
    if isinstance(piece, musicxml.WalkedScore):
        return len(piece.root.findall("part[1]/measure"))
    return len(staves_of(piece)[0].measures)


def _refuse_beats(beats: PathName | None) -> None:
    if beats is not None:
        raise OptionError("a beat file goes with a MIDI file; notation has its own beats")


def naming(source: ScoreSource) -> AbstractContextManager[None]:
    """Put the file's name before any complaint about its score."""
    return _prefixed("" if isinstance(source, stream.Stream) else f"{source}: ")


@contextmanager
def _prefixed(prefix: str) -> Iterator[None]:
    try:
        yield
    except ScoreError as error:
        error.args = (prefix + str(error),)
        raise


@file_errors(ScoreError)
def score_path(source: object) -> Path:
    if not isinstance(source, str | PathLike):
        raise ScoreError(f"expected a path or a music21 stream, got {type(source).__name__}")
    path = Path(source).expanduser()
    if path.as_posix().startswith(CORPUS_PREFIX):
        path = _in_music21_corpus(path.as_posix().removeprefix(CORPUS_PREFIX))
    if not path.is_file():
        raise ScoreError(
            f"{path} is a folder; expected a score" if path.is_dir() else f"{path}: no such file"
        )
    if not is_score_file(path):
        suffixes = " ".join(NOTATION_SUFFIXES + MIDI_SUFFIXES)
        raise ScoreError(
            f"{path}: this is not a score that can be read; expected one of {suffixes}"
        )
    return path


def _in_music21_corpus(name: str) -> Path:
    try:
        found = corpus.getWork(name)
    except exceptions21.CorpusException as error:
        raise ScoreError(
            f"music21's corpus has no work {name!r}; expected a name such as bach/bwv66.6"
        ) from error
    paths = sorted(found if isinstance(found, list) else [found], key=lambda path: len(str(path)))
    if len(paths) > 1 and not paths[0].with_suffix("").as_posix().endswith(name):
        raise ScoreError(f"{len(paths)} works in music21's corpus match {name!r}; name one in full")
    return paths[0]
