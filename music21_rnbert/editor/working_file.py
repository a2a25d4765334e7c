"""The RomanText file that holds the work, and that another program may change at any time."""

from pathlib import Path

from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.files import atomic_path, file_errors, write_bytes


class WorkingFile:
    """`known` is the content that the editor last read or wrote."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.known = b""
        self._original: bytes | None = None

    @file_errors(OutputError)
    def on_disk(self) -> bytes:
        return self.path.read_bytes() if self.path.exists() else b""

    def keep_original(self) -> Path:
        """Have the next save leave a copy of the file as it now is. Returns the copy's name."""
        self._original = self.known
        return self._free_name()

    def save(self, content: bytes) -> None:
        if self._original is not None:
            write_bytes(self._free_name(), self._original, overwrite=False)
            self._original = None
        with atomic_path(self.path, overwrite=True) as draft:
            draft.write_bytes(content)
            if self.on_disk() not in (self.known, b""):
                raise OutputError(f"{self.path.name} has just changed on disk; try again")
        self.known = content

    def _free_name(self) -> Path:
        name, number = self.path.with_name(f"{self.path.name}.orig"), 1
        while name.exists():
            name = name.with_name(f"{self.path.name}.orig{(number := number + 1)}")
        return name
