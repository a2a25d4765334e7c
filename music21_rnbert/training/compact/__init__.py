"""Train the compact network."""

from music21_rnbert.training.compact.objective import CompactObjective as build
from music21_rnbert.training.compact.settings import Settings

__all__ = ["Settings", "build"]
