"""Find probable slips in a person's analysis. See docs/guide/proofreading.md."""

from music21_rnbert.proofreading.bars import proofread, proofread_in_place
from music21_rnbert.proofreading.findings import Finding, Proofreading

__all__ = ["Finding", "Proofreading", "proofread", "proofread_in_place"]
