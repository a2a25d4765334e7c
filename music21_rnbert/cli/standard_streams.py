"""Standard output and error: UTF-8 on every system, and an `OutputError` if they fail."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any, TextIO

from music21_rnbert.core.errors import OutputError


class _Checked:
    """Given an OSError for a closed pipe, typer and rich would exit with 1 and say nothing."""

    def __init__(self, stream: TextIO | None, name: str) -> None:
        if isinstance(stream, io.TextIOWrapper):
            # A file's name need not be valid Unicode.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        self._stream, self._name = stream or io.StringIO(), name
        self._failure = None if stream else "it is closed"

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if text and self._failure:
            raise self._error()
        with self._checking():
            return self._stream.write(text)

    def flush(self) -> None:
        with self._checking():
            self._stream.flush()

    @contextmanager
    def _checking(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            with suppress(OSError):
                self._stream.close()  # or Python would try again at exit, and complain
            self._stream, self._failure = io.StringIO(), error.strerror or str(error)
            raise self._error() from error

    def _error(self) -> OutputError:
        return OutputError(f"{self._name} cannot be written: {self._failure}")


@contextmanager
def standard_streams() -> Iterator[None]:
    output: Any = _Checked(sys.stdout, "standard output")
    # Whoever closes standard error wants no messages.
    errors: Any = _Checked(sys.stderr or io.StringIO(), "standard error")
    with redirect_stdout(output), redirect_stderr(errors):
        yield
