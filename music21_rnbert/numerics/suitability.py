"""Tell when a piece is not one that Roman numerals, or a model of them, can describe."""

import numpy as np

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.notes import Notes
from music21_rnbert.numerics.slicing import slice_notes

# Of mean confidence. Chosen on the `valid` split, where only a Bartók bagatelle is lower than this.
_LOST = 0.33
# A single line that is read more surely than this spells out its chords.
_SURE = 0.8
_CHROMATIC_PITCH_CLASSES = 10
_SINGLE_LINE_SHARE = 0.9
# A line beyond both of these, such as a cello suite, has room to be its own bass.
_TUNE_SEMITONES, _TUNE_NOTES = 24, 250


def out_of_depth(analysis: Analysis, notes: Notes) -> str | None:
    """A sentence for the user if a piece is hardly tonal, or too thin to show its harmony.

    Parameters
    ----------
    analysis
        A model's analysis. A label without a confidence is a person's, and counts as certain.
    notes
        The notes that it was made from.

    Examples
    --------
    >>> from music21_rnbert import analyze
    >>> from music21_rnbert.pipeline.scores import load_score
    >>> hymn = "corpus:bach/bwv66.6"
    >>> out_of_depth(analyze(hymn), load_score(hymn)) is None
    True
    """
    if not len(analysis):
        return None
    confidence = np.average(
        [1 if label.confidence is None else label.confidence for label in analysis],
        weights=[float(label.span.length) for label in analysis],
    )
    if confidence >= _SURE:
        return None
    if confidence < _LOST and len(np.unique(notes.pitch % 12)) >= _CHROMATIC_PITCH_CLASSES:
        return (
            "This piece is hardly tonal, so its keys and numerals may mean little "
            f"(mean confidence {confidence:.0%})."
        )
    if _is_bare_tune(notes):
        return (
            "This piece is a single line, too thin to show its harmony, so its numerals are only "
            "one way to harmonise it."
        )
    if confidence < _LOST:
        return (
            "This piece shows too little of its harmony, so its keys and numerals are guesses "
            f"(mean confidence {confidence:.0%})."
        )
    return None


def _is_bare_tune(notes: Notes) -> bool:
    """Doubling at the octave adds nothing to a tune."""
    # Slicing costs more than all the rest, and this clears nearly every score.
    if np.ptp(notes.pitch) > _TUNE_SEMITONES and len(np.unique(notes.onset)) > _TUNE_NOTES:
        return False
    slices = slice_notes(notes)
    sounding = np.zeros((len(slices), 12), dtype=bool)
    sounding[slices.slice, slices.notes.pitch[slices.note] % 12] = True
    return bool(np.average(sounding.sum(1) == 1, weights=slices.length) >= _SINGLE_LINE_SHARE)
