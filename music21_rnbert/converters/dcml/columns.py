"""The columns that our tables have beyond DCML's own."""

VERSION = 1
VERSION_COLUMN = "rnbert_version"

KIND_COLUMN = "rnbert_kind"
"""Says that an `@none` stands for `GAP` or `UNKNOWN`, for which DCML has no label."""
GAP = "gap"
UNKNOWN = "unknown"
