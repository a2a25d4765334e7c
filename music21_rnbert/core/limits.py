"""Sizes far above any real piece. Input past them is refused before time is spent on it."""

MAX_SCORE_BYTES = 200_000_000
MAX_BARS = 50_000
MAX_NOTES = 1_000_000
