"""Train a model from nothing, or fine-tune one on your own analyses.

See docs/guide/training.md.
"""

from music21_rnbert.training.run import TrainingReport, train

__all__ = ["TrainingReport", "train"]
