"""The errors and warnings that a caller may want to catch."""

from collections.abc import Sequence


class RnbertError(Exception):
    """Root of all our errors. The message is complete and meant for the user.

    Examples
    --------
    >>> try:
    ...     music21_rnbert.Key.parse("Q")
    ... except RnbertError as error:
    ...     print(error)
    'Q' is not a key; expected one such as Bb (major) or f# (minor)
    """


class ScoreError(RnbertError):
    """A score or MIDI file cannot be read, or holds nothing to analyse."""


class NoNotesError(ScoreError):
    """A score has bars, but nothing pitched in them."""


class FormatError(RnbertError):
    """An analysis file, or a label in it, cannot be read or written."""


class AnalysisError(RnbertError):
    """An analysis is inconsistent, or was asked for something that it does not hold."""


class AlignmentError(AnalysisError):
    """An analysis does not fit its score, or another analysis."""


class ModelError(RnbertError):
    """A model cannot be found, loaded, trained or run."""


class OptionError(RnbertError):
    """An option is unknown, or its value is not one of those allowed."""


class OutputError(RnbertError):
    """A file cannot be written, or is already there."""


class RnbertWarning(UserWarning):
    """The job was done, but something was corrected or left out on the way.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True) as caught:
    ...     warnings.simplefilter("always", RnbertWarning)
    ...     _ = music21_rnbert.read("pickup-numbered-1.rntxt", score="pickup-numbered-1.musicxml")
    >>> print(caught[0].message)
    pickup-numbered-1.rntxt: to fit the score, moved bars 0-3 to bars 1-4
    """


def missing_extra(what: str, extra: str) -> RnbertError:
    return RnbertError(
        f"this needs {what}, which is not installed; in the project's folder, "
        f'run: pip install ".[{extra}]"'
    )


def listed(items: Sequence[object], most: int = 3, separator: str = ", ") -> str:
    """The first few of many things, for a message."""
    more = f" and {len(items) - most} more" * (len(items) > most)
    return separator.join(map(str, items[:most])) + more
