"""Tell whether the built-in models saw a score in training. The table holds hashes, no notes."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from music21_rnbert.core.files import atomic_path
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.fingerprint import Hashes, fingerprint, resemblance

TABLE = Path(__file__).parent / "weights" / "training_scores.safetensors"
SAME_WORK = 0.5
_TENSOR = "fingerprints.v1"


def was_trained_on(notes: Notes) -> bool:
    """Whether the notes are those of a training score, in any edition or key."""
    return bool(resemblance(notes, _fingerprints()).max() >= SAME_WORK)


def write_table(scores: Iterable[Notes], path: Path, *, overwrite: bool) -> None:
    rows = np.unique([fingerprint(notes) for notes in scores], axis=0)
    with atomic_path(path, overwrite=overwrite) as draft:
        save_file({_TENSOR: rows}, draft)


@cache
def _fingerprints() -> Hashes:
    return load_file(TABLE)[_TENSOR]
