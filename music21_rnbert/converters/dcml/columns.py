"""The columns that our tables have beyond DCML's own."""

VERSION = 2
VERSION_COLUMN = "rnbert_version"

KIND_COLUMN = "rnbert_kind"
"""Says that an `@none` stands for `GAP` or `UNKNOWN`, for which DCML has no label."""
GAP = "gap"
UNKNOWN = "unknown"

AUTHOR_COLUMN = "rnbert_author"
"""Shows that a row is as our model wrote it; see `authors.py`."""
