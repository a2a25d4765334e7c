"""From a path or a stream to notes."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from os import PathLike
from pathlib import Path

from music21 import corpus, exceptions21, stream

from music21_rnbert.adapters.score_files import NOTATION_SUFFIXES, parse_notation
from music21_rnbert.adapters.score_files.musicxml import read_root
from music21_rnbert.adapters.score_files.musicxml.files import MUSICXML_SUFFIXES
from music21_rnbert.adapters.source_check import checked_against_source
from music21_rnbert.adapters.streams import Layout, notes_of
from music21_rnbert.core.errors import OptionError, ScoreError
from music21_rnbert.core.files import file_errors
from music21_rnbert.core.garbage import without_collecting
from music21_rnbert.core.notes import Notes
from music21_rnbert.labelled_scores.words import has_labels

PathName = str | PathLike[str]
ScoreSource = PathName | stream.Stream
MIDI_SUFFIXES = (".mid", ".midi")
CORPUS_PREFIX = "corpus:"


def is_score_file(path: Path) -> bool:
    return path.suffix.lower() in NOTATION_SUFFIXES + MIDI_SUFFIXES


def is_midi(source: ScoreSource) -> bool:
    return (
        not isinstance(source, stream.Stream) and score_path(source).suffix.lower() in MIDI_SUFFIXES
    )


def open_stream(source: ScoreSource, *, notes_only: bool = False) -> stream.Stream:
    """Parse a notation file; a stream is returned as it is."""
    if isinstance(source, stream.Stream):
        return source
    with naming(source), without_collecting():
        return parse_notation(score_path(source), notes_only=notes_only)


def open_for_analysis(source: ScoreSource, *, keep_edits: bool) -> stream.Stream:
    """The quick import drops all text, so a file with our labels is imported again in full."""
    music = open_stream(source, notes_only=True)
    if keep_edits and music is not source and _was_written_by_music21(music):
        path = score_path(source)
        if path.suffix.lower() in MUSICXML_SUFFIXES and has_labels(read_root(path)):
            return open_stream(source)
    return music


def _was_written_by_music21(music: stream.Stream) -> bool:
    """No other file has our labels. music21 lists itself first, and then what the file names."""
    programs = music.metadata.software[1:] if music.metadata else ()
    return any(name.startswith("music21") for name in programs)


def open_notation(score: Path, beats: PathName | None = None) -> stream.Stream:
    """A score that labels can be put into."""
    if is_midi(score):
        raise OptionError(
            f"{score}: MIDI has no notation to write as MusicXML; choose .rntxt, .tsv, .jams or "
            ".csv, or import the file into a notation program and analyse its MusicXML"
        )
    _refuse_beats(beats)
    return open_stream(score)


def pieces_of(music: stream.Stream) -> list[stream.Stream]:
    """The scores of an Opus, or the stream alone."""
    return (list(music.scores) if isinstance(music, stream.Opus) else []) or [music]


def read_pieces(music: stream.Stream) -> list[tuple[Layout, Notes]]:
    pieces = pieces_of(music)
    read = []
    for number, piece in enumerate(pieces, 1):
        prefix = f"piece {number} of {len(pieces)}: " if len(pieces) > 1 else ""
        with _prefixed(prefix), without_collecting():
            layout = Layout(piece)
            read.append((layout, checked_against_source(layout, notes_of(layout))))
    return read


def load_pieces(
    source: ScoreSource, beats: PathName | None = None, *, keep_edits: bool = True
) -> list[tuple[Layout | None, Notes]]:
    """Each piece in a file or stream, to be analysed. `beats` is a beat file for played MIDI."""
    if is_midi(source):
        from music21_rnbert.adapters.midi import read_midi

        return [(None, read_midi(score_path(source), None if beats is None else Path(beats)))]
    _refuse_beats(beats)
    with without_collecting():
        music = open_for_analysis(source, keep_edits=keep_edits)
        with naming(source):
            return [*read_pieces(music)]


def load_piece(
    source: ScoreSource, beats: PathName | None = None, *, keep_edits: bool = True
) -> tuple[Layout | None, Notes]:
    pieces = load_pieces(source, beats, keep_edits=keep_edits)
    if len(pieces) > 1:
        with naming(source):
            raise ScoreError(f"the score holds {len(pieces)} pieces; expected one")
    return pieces[0]


def load_scores(source: ScoreSource, beats: PathName | None = None) -> list[Notes]:
    """The notes of each piece in a file or stream."""
    return [notes for _, notes in load_pieces(source, beats, keep_edits=False)]


def load_score(source: ScoreSource, beats: PathName | None = None) -> Notes:
    """The notes of a file or stream that holds one piece."""
    return load_piece(source, beats, keep_edits=False)[1]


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
