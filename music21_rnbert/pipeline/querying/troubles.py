"""Keep the errors and warnings of many files, and tell them briefly at the end."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from music21_rnbert.core.errors import (
    FormatError,
    ModelError,
    OptionError,
    RnbertError,
    RnbertWarning,
)
from music21_rnbert.core.files import file_errors
from music21_rnbert.pipeline.options import PathName

_MOST_FAILURES, _MOST_WARNINGS = 10, 3


class Troubles:
    """`failed` has the reason for each file that was left out."""

    def __init__(self, *, verbose: bool) -> None:
        self.failed: dict[str, str] = {}
        self.errors: list[RnbertError] = []
        self._warnings: list[tuple[str, str]] = []
        self._verbose = verbose

    @contextmanager
    def reading(self, path: PathName, *, needed: bool = True) -> Iterator[None]:
        """Keep this file's warnings and its error for the end. A bad option is not its fault."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RnbertWarning)
            try:
                with file_errors(FormatError):
                    yield
            except (ModelError, OptionError):
                raise
            except RnbertError as error:
                if needed:
                    self.fail(path, error)
                else:
                    self._warnings.append((str(path), str(error)))
        ours = (each for each in caught if issubclass(each.category, RnbertWarning))
        self._warnings += [(str(path), _naming(path, each.message)) for each in ours]

    def fail(self, path: PathName, error: RnbertError) -> None:
        self.errors.append(error)
        self.failed[str(path)] = _naming(path, error)

    def warn(self) -> None:
        messages = [message for _, message in self._warnings]
        failures = [f"left out {reason}" for reason in self.failed.values()]
        if len(messages) > _MOST_WARNINGS and not self._verbose:
            files = len({file for file, _ in self._warnings})
            messages = [
                f"{len(messages)} warnings about {files} of the files that were read; "
                f"`verbose=True` shows them all. The first: {messages[0]}"
            ]
        if len(failures) > _MOST_FAILURES and not self._verbose:
            more = len(failures) - _MOST_FAILURES
            failures[_MOST_FAILURES:] = [f"left out {more} more; `verbose=True` names them all"]
        for message in messages + failures:
            warnings.warn(message, RnbertWarning, stacklevel=5)


def _naming(path: PathName, message: object) -> str:
    return str(message) if str(path) in str(message) else f"{path}: {message}"
