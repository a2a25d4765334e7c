"""From the files that the user names to a session and its engraving."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from music21_rnbert.annotate.figures import check_readable
from music21_rnbert.converters import romantext
from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import OptionError, ScoreError
from music21_rnbert.core.files import check_writable, file_errors
from music21_rnbert.core.label import Author
from music21_rnbert.editor.following import Follower
from music21_rnbert.editor.score_view import ScoreView
from music21_rnbert.editor.session import Session
from music21_rnbert.editor.working_file import WorkingFile
from music21_rnbert.pipeline.options import Options
from music21_rnbert.pipeline.report_rows import gather, place
from music21_rnbert.pipeline.scores import CORPUS_PREFIX, naming, open_piece, score_path


@dataclass(frozen=True)
class Editor:
    """All that the server answers from."""

    score: Path
    session: Session
    view: ScoreView


@file_errors()
def open_editor(score: Path, analyses: Sequence[Path], options: Options) -> Editor:
    """The first of `analyses` is edited. The others, and the score's own, are shown beside it."""
    path = score_path(score)
    file = WorkingFile(_working_path(score, analyses))
    check_writable(file.path, overwrite=True)
    given = [list(gather([each])) if each != file.path else [] for each in analyses]
    piece = open_piece(score, options.beats)
    if not piece.notes.metred:
        with naming(score):
            raise ScoreError("a performance has no bars for numerals; give a file with `beats=`")
    follower = Follower(piece, options)
    view = ScoreView(follower.notes, path)  # Verovio reads the score while the model does
    others = [place(each, follower.notes, options).analysis for some in given for each in some]
    standing, draft = piece.analyses(), None
    if not file.on_disk():
        draft = others.pop(0) if given and len(given[0]) == 1 else piece.draft()
    shown = [each.labels for each in (*others, draft) if each]
    others += [each for each in standing if _has_persons_work(each) and each.labels not in shown]
    session = Session(file, follower, draft and _editable(draft), others)
    return Editor(path, session, view)


def _working_path(score: Path, analyses: Sequence[Path]) -> Path:
    """A RomanText file is edited in place. For anything else, the work is saved beside it."""
    if analyses and analyses[0].suffix.lower() in romantext.FORMAT.suffixes:
        return analyses[0]
    if not analyses and score.as_posix().startswith(CORPUS_PREFIX):
        return Path(score_path(score).name).with_suffix(".rntxt")
    return (analyses[0] if analyses else score_path(score)).with_suffix(".rntxt")


def _has_persons_work(analysis: Analysis) -> bool:
    return any(label.author is Author.PERSON for label in analysis)


def _editable(analysis: Analysis) -> Analysis:
    if any(label.chord and not label.key for label in analysis):
        raise OptionError(
            f"{analysis.source} has chords without keys; to see it beside your own analysis, name "
            "a .rntxt file first, which may be new"
        )
    return replace(check_readable(analysis), source="")
