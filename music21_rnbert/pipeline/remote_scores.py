"""Follow When in Rome's `remote.json` to a score in music21's corpus. Nothing is downloaded."""

import json
import warnings
from pathlib import Path

from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.core.files import read_text
from music21_rnbert.pipeline.discovery import FOLDERS_ANALYSIS, PieceFiles
from music21_rnbert.pipeline.scores import CORPUS_PREFIX, score_path


def score_of(piece: PieceFiles) -> Path | None:
    """The piece's own score, or else the work that its folder's `remote.json` names."""
    analyses = (*piece.analyses, *piece.automatic)
    own = next((each for each in analyses if FOLDERS_ANALYSIS.match(each.stem)), None)
    if piece.score or own is None or not (remote := own.with_name("remote.json")).is_file():
        return piece.score
    try:
        entries = json.loads(read_text(remote))
        work = entries.get("remote_score_music21") if isinstance(entries, dict) else None
        return score_path(f"{CORPUS_PREFIX}{work}") if work else None
    except (RnbertError, ValueError, RecursionError) as error:
        reason = str(error).removeprefix(f"{remote}: ")
        warnings.warn(f"{remote} is not followed: {reason}", RnbertWarning, stacklevel=2)
        return None
