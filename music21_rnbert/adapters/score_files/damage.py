"""One clear error for a score file that cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager

from music21_rnbert.core.errors import RnbertError, RnbertWarning, ScoreError


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ScoreError(f"cannot be read: {error.strerror or error}") from error
    except (RnbertError, RnbertWarning):
        raise
    except Exception as error:  # parsers fail on bad input in every possible way
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise ScoreError(
            f"cannot be read as {kind}; it may be damaged or cut off ({reason})"
        ) from error
