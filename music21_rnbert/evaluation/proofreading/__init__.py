"""Find probable slips in a person's analysis. See docs/proofreading.md."""

from music21_rnbert.evaluation.proofreading.bars import proofread
from music21_rnbert.evaluation.proofreading.findings import Finding, Proofreading

__all__ = ["Finding", "Proofreading", "proofread"]
