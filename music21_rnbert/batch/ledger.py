"""The record of what runs have written to a folder, and from what.

A record is added before its files are written, and files are recognised by their content. So
wherever a run is killed, the next one can tell its own outputs from the user's.
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from music21_rnbert.batch.job import file_digest
from music21_rnbert.core.errors import OutputError
from music21_rnbert.core.files import DRAFT_PREFIX

STATE_FOLDER = ".rnbert"
_LEDGER = f"{STATE_FOLDER}/ledger.jsonl"
_VERSION = 1


@dataclass(frozen=True, slots=True)
class Record:
    """One score's outputs. `folder` is the input folder as seen from the output folder.

    `outputs` gives the digest of each file by its name, and `replaced` those of other people's
    files that `overwrite` gave up.
    """

    folder: str
    score_digest: str
    fingerprint: str
    target: str
    pieces: int
    outputs: dict[str, str]
    replaced: dict[str, str]
    warnings: list[str]


class Found(NamedTuple):
    """What stands under an output's name; `record` made it, if it is `ours`."""

    state: Literal["absent", "ours", "edited", "foreign"]
    digest: str = ""
    record: Record | None = None


class Ledger:
    def __init__(self, output: Path) -> None:
        self.output = output
        self._by_output: dict[str, list[Record]] = defaultdict(list)
        self._by_target: dict[str, list[Record]] = defaultdict(list)
        for record in _read(output / _LEDGER):
            self._index(record)

    def add(self, record: Record) -> None:
        with (self.output / _LEDGER).open("a", encoding="utf-8") as file:
            # The line end comes first, in case the last line was cut off.
            file.write("\n" + json.dumps({"version": _VERSION, **asdict(record)}))
        self._index(record)

    def records(self, target: str) -> list[Record]:
        """The latest first."""
        return self._by_target.get(target, [])[::-1]

    def look_at(self, name: str) -> Found:
        path = self.output / name
        if not path.exists() or (path.is_file() and not path.stat().st_size):
            return Found("absent")
        digest = file_digest(path) if path.is_file() else ""
        records = self._by_output.get(name, [])
        for record in reversed(records):
            if record.outputs[name] == digest:
                return Found("ours", digest, record)
        was_foreign = any(record.replaced.get(name) == digest for record in records)
        return Found("edited" if digest and records and not was_foreign else "foreign", digest)

    def clear_drafts(self) -> None:
        """Remove what killed runs left of recorded files, and no other program's drafts."""
        paths = {self.output / name for name in self._by_output}
        for folder in {path.parent for path in paths}:
            for draft in folder.glob(f"{DRAFT_PREFIX}*"):
                with suppress(OSError):
                    if all(folder / each.name in paths for each in draft.iterdir()):
                        shutil.rmtree(draft)

    def _index(self, record: Record) -> None:
        self._by_target[record.target].append(record)
        for name in record.outputs:
            self._by_output[name].append(record)


def recorded_outputs(output: Path) -> set[Path]:
    real = output.resolve()
    return {real / name for record in _read(output / _LEDGER) for name in record.outputs}


def _read(path: Path) -> Iterator[Record]:
    """A damaged line is passed over, which makes its files someone else's, and so safe."""
    try:
        lines = path.read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        raise OutputError(f"{path}: cannot be read: {error.strerror}") from error
    for line in lines:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            fields = json.loads(line)
            if fields.pop("version") > _VERSION:
                raise OutputError(
                    f"{path} was written by a newer release; upgrade music21-rnbert, or choose "
                    "another output folder"
                )
            record = Record(**fields)
            if not any(Path(name).anchor or ".." in Path(name).parts for name in record.outputs):
                yield record
