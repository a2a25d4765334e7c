"""Open what the model can give numerals to: a score, or lists of timed chords."""

from os import PathLike
from pathlib import Path

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AnalysisError, OptionError, RnbertError
from music21_rnbert.labelled_scores.pieces import ScorePiece
from music21_rnbert.lead_sheets.chord_lists import sheet_of_list
from music21_rnbert.lead_sheets.sheet import LeadSheet, lead_sheet
from music21_rnbert.pipeline.convert import read_all
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.scores import ScoreSource, open_pieces

CHORD_LIST_SUFFIXES = (".lab", ".jams", ".jamz")


def is_chord_list(source: object) -> bool:
    is_path = isinstance(source, str | PathLike)
    return is_path and Path(source).suffix.lower() in CHORD_LIST_SUFFIXES  # type: ignore[arg-type]


def open_to_analyze(
    source: ScoreSource | Analysis, options: Options, *, notation: bool = False
) -> list[ScorePiece | RnbertError]:
    """Each piece of a score, or each annotator's list of chords, or why it cannot be analysed."""
    if not (isinstance(source, Analysis) or is_chord_list(source)):
        return open_pieces(source, options.beats, notation=notation, charts=options.chord_symbols)
    for name in sorted(options.given.keys() & {"pins", "beats", "chord_symbols"}):
        value = False if name == "chord_symbols" else ""
        raise OptionError(f"`{name}={value}` goes with a score, and this is a list of timed chords")
    lists = [source] if isinstance(source, Analysis) else read_all(source)  # type: ignore[arg-type]
    pieces = list[ScorePiece | RnbertError]()
    for listed in lists:
        try:
            sheet = sheet_of_list(listed)
            pieces.append(ScorePiece(sheet.notes, len(lists), listed_chords=sheet))
        except AnalysisError as error:
            pieces.append(error)
    return pieces


def sheet_of(piece: ScorePiece, options: Options) -> LeadSheet | None:
    """The chords that the piece's analysis is to keep, if any."""
    if piece.listed_chords or not options.chord_symbols:
        return piece.listed_chords
    return lead_sheet(piece.chord_symbols(), piece.notes)
