"""File-to-file jobs. Each checks its output first, and returns the text if it has no file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeGuard

from music21_rnbert.converters.base import Format
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError
from music21_rnbert.core.files import write_text
from music21_rnbert.labelled_scores.export import MUSICXML_SUFFIXES, write_musicxml
from music21_rnbert.pipeline.analyze import analyze_pieces
from music21_rnbert.pipeline.annotate import analyze_stream, insert
from music21_rnbert.pipeline.convert import annotator_names, find_format, read_all, to_text
from music21_rnbert.pipeline.outputs import SCORE_FORMATS, check_output, piece_paths
from music21_rnbert.pipeline.scores import load_pieces, naming, open_notation, pieces_of


def analyze_file(
    score: Path,
    output: Path | None,
    *,
    format: str | None = None,
    overwrite: bool = False,
    beats: Path | None = None,
    variants: bool = False,
    marks: Sequence[str] = (),
    keep_edits: bool = True,
    **options: Any,
) -> str:
    """Several pieces in one file go to `name-1.ext`, `name-2.ext` and so on.

    `marks` names the options of `analyze_stream` that add to the printed score.
    """
    if _wants_musicxml(output, format):
        check_output(output, overwrite, [score])
        music = open_notation(score, beats)
        paths = piece_paths(output, len(pieces_of(music)), overwrite)
        options.update(dict.fromkeys(marks, True))
        with naming(score):
            analyze_stream(music, keep_edits=keep_edits, **options)
        for piece, path in zip(pieces_of(music), paths, strict=True):
            write_musicxml(piece, path, overwrite=overwrite)
        return ""

    if marks:
        raise OptionError(
            f"--{marks[0].replace('_', '-')} marks the score, so it needs a .musicxml output"
        )
    chosen = _checked_format(output, format, overwrite, sources=[score, beats])
    pieces = load_pieces(score, beats, keep_edits=keep_edits)
    paths = piece_paths(output, len(pieces), overwrite) if output else []
    analyses = analyze_pieces(pieces, keep_edits=keep_edits, **options)
    if not (output or format or pieces[0][1].metred):
        return f"{analyses[0]}\n"  # RomanText needs bars
    texts = [to_text(analysis, chosen, variants=variants) for analysis in analyses]
    for text, path in zip(texts, paths, strict=False):
        write_text(path, text, overwrite=overwrite)
    return "" if output else "\n".join(texts)


def convert_file(
    source: Path,
    output: Path | None,
    *,
    score: Path | None = None,
    annotator: str | None = None,
    beats: Path | None = None,
    format: str | None = None,
    overwrite: bool = False,
) -> str:
    if _wants_musicxml(output, format):
        if score is None:
            raise OptionError("MusicXML needs the notes; give the score with --score")
        check_output(output, overwrite, [score])
        music = open_notation(score, beats)
        with naming(score):
            for analysis in read_all(source, annotator=annotator):
                insert(analysis, music)
        write_musicxml(music, output, overwrite=overwrite)
        return ""

    chosen = _checked_format(output, format, overwrite, sources=[source, score, beats])
    analyses = read_all(source, score=score, annotator=annotator, beats=beats)
    _check_room(analyses, chosen, source)
    text = to_text(analyses, chosen)
    if output is None:
        return text
    write_text(output, text, overwrite=overwrite)
    return ""


def _wants_musicxml(output: Path | None, format: str | None) -> TypeGuard[Path]:
    is_named_so = output is not None and output.suffix.lower() in MUSICXML_SUFFIXES
    is_asked = format is not None and format.lower() in SCORE_FORMATS
    if is_asked and not is_named_so:
        raise OptionError("MusicXML needs an output file that ends in .musicxml or .mxl")
    return is_asked or (format is None and is_named_so)


def _checked_format(
    output: Path | None, name: str | None, overwrite: bool, sources: Sequence[Path | None]
) -> Format:
    if output is None:
        return find_format(None, name or "romantext", "write")
    check_output(output, overwrite, sources)
    return find_format(output, name, "write")


def _check_room(analyses: Sequence[Analysis], format: Format, source: Path) -> None:
    if len(analyses) > 1 and not format.several:
        raise OptionError(
            f"{source} holds analyses by {annotator_names(analyses)}, and a {format.name} file "
            "holds one; choose it with --annotator"
        )
