"""Analyse every score in a folder, on all cores or on a cluster."""

from music21_rnbert.batch.run import analyze_folder
from music21_rnbert.batch.summary import Outcome, Summary

__all__ = ["Outcome", "Summary", "analyze_folder"]
