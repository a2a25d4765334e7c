"""Place an analysis on its score, with bars that are out of step as findings, and proofread it."""

from bisect import bisect_right
from collections.abc import Sequence

from music21_rnbert.core.analysis import Analysis
from music21_rnbert.core.errors import AlignmentError
from music21_rnbert.core.notation.figures import write_figure
from music21_rnbert.core.timeline import Timeline
from music21_rnbert.numerics.alignment import by_number, survey
from music21_rnbert.numerics.alignment.changes import Move
from music21_rnbert.numerics.prediction import Prediction
from music21_rnbert.proofreading.findings import Finding, Proofreading
from music21_rnbert.proofreading.labels import THRESHOLD, find_slips
from music21_rnbert.proofreading.wording import Dialect

# An analysis that seems to be of another piece may only be in the wrong key. It is, if naming the
# right keys leaves no more findings than this for each label, or one for each key.
MOST_SLIPS = 0.25


def proofread(
    analysis: Analysis,
    prediction: Prediction,
    threshold: float = THRESHOLD,
    dialect: Dialect = write_figure,
) -> Proofreading:
    """Raises `AlignmentError` only if the analysis is of another piece."""
    notes = prediction.slices.notes
    found = survey(analysis, notes)
    placed, moves = found.analysis, found.moves
    findings = find_slips(placed.labels, prediction, dialect)

    # Labels in the wrong key fit the notes as badly as misplaced ones, and may have been moved.
    if found.moves or found.other_piece:
        unmoved = by_number(analysis, notes)
        slips = find_slips(unmoved.labels, prediction, dialect)
        allowed = max(MOST_SLIPS * len(unmoved), len(unmoved.key_changes))
        if found.other_piece and (len(slips) > allowed or not _under_keys(slips)):
            name = analysis.source or "the analysis"
            raise AlignmentError(f"{name} does not fit the score: {found.other_piece}")
        is_simpler = len(slips) < len(moves) + len(findings)
        if found.other_piece or (is_simpler and _under_keys(slips) > _under_keys(findings)):
            placed, moves, findings = unmoved, (), slips

    # Where the labels belong was decided at the usual threshold, whatever is to be listed.
    if threshold != THRESHOLD:
        findings = find_slips(placed.labels, prediction, dialect, threshold)
    steps = [_out_of_step(move, placed, notes.timeline) for move in moves if not move.harmless]
    remarks = tuple(move.text for move in moves if move.harmless)
    return Proofreading(_in_order([*steps, *findings]), placed, remarks)


def proofread_in_place(
    analysis: Analysis,
    prediction: Prediction,
    threshold: float = THRESHOLD,
    dialect: Dialect = write_figure,
) -> Proofreading:
    """For numerals that stand in the score, and so can be neither misplaced nor of other music."""
    slips = find_slips(analysis.labels, prediction, dialect, threshold)
    return Proofreading(_in_order(slips), analysis)


def _in_order(findings: Sequence[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda each: each.position[1:]))


def _under_keys(findings: Sequence[Finding]) -> int:
    return sum(len(finding.labels) for finding in findings if finding.kind == "key")


def _out_of_step(move: Move, placed: Analysis, timeline: Timeline) -> Finding:
    following = bisect_right(placed.labels, move.start, key=lambda label: label.end)
    line = placed[min(following, len(placed) - 1)].line if placed else None
    start = move.start if move.start < timeline.end else timeline.measures[-1].start
    message = (
        f"the bars are out of step: the check {move.text}; "
        "compare bar numbers, repeats and time signatures with the score"
    )
    return Finding("bars", timeline.locate(start), message, line=line)
