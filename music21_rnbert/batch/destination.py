"""The output folder: which scores still need doing, and which files may be replaced."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from music21_rnbert.batch.job import digest
from music21_rnbert.batch.ledger import STATE_FOLDER, Found, Ledger, Record
from music21_rnbert.batch.plan import PlannedScore
from music21_rnbert.batch.summary import Outcome, Status
from music21_rnbert.batch.tasks import Work
from music21_rnbert.core.errors import OutputError, RnbertError
from music21_rnbert.core.files import atomic_path


@contextmanager
def locked(output: Path) -> Iterator[None]:
    """Make the folder, and keep other runs out. The system lifts the lock of a killed run."""
    lock = FileLock(output / STATE_FOLDER / "lock", blocking=False)
    try:
        (output / STATE_FOLDER).mkdir(parents=True, exist_ok=True)
        with lock:
            yield
    except Timeout as error:
        raise OutputError(f"another run is writing to {output}; wait for it to end") from error
    except OSError as error:
        raise OutputError(f"{output}: cannot be written: {error.strerror or error}") from error


class Destination:
    def __init__(
        self,
        folder: Path,
        output: Path,
        entries: Sequence[PlannedScore],
        fingerprint: str,
        *,
        overwrite: bool,
    ) -> None:
        self._output, self._fingerprint, self._overwrite = output, fingerprint, overwrite
        source, home = folder.resolve(), output.resolve()
        is_near = source.anchor == home.anchor
        self._folder = Path(os.path.relpath(source, home) if is_near else source).as_posix()
        self._inputs = {Path(os.path.realpath(entry.score)) for entry in entries}
        self._owners = {entry.target.casefold(): entry.score for entry in entries}
        self._ledger = Ledger(output)
        self._ledger.clear_drafts()

    def settled(self, entry: PlannedScore, score_digest: str) -> Outcome | None:
        """The outcome, if analysing the score could not change it."""
        for record in self._ledger.records(entry.target):
            names = entry.outputs(record.pieces)
            made_from = record.score_digest, record.fingerprint, list(record.outputs)
            if made_from == (score_digest, self._fingerprint, names):
                found = [self._ledger.look_at(name) for name in names]
                if all(
                    each.state == "edited" or each.digest == record.outputs[name]
                    for name, each in zip(names, found, strict=True)
                ):
                    is_edited = any(each.state == "edited" for each in found)
                    status: Status = "kept" if is_edited else "unchanged"
                    return self._outcome(entry, status, names, [], record.warnings)
        present = self._ledger.look_at(entry.target)
        if present.state == "edited":
            return self._outcome(entry, "kept", [entry.target], [], [])
        if obstacle := self._obstacle(entry, entry.target, present, score_digest):
            return self._outcome(entry, "failed", [], [obstacle], [])
        return None

    def publish(self, entry: PlannedScore, score_digest: str, work: Work) -> Outcome:
        names = entry.outputs(len(work.pieces))
        found = {name: self._ledger.look_at(name) for name in names}
        errors, contents = [], {}
        for number, (name, piece) in enumerate(zip(names, work.pieces, strict=True), 1):
            if isinstance(piece, RnbertError):
                which = f"piece {number} of {len(names)}: " if len(names) > 1 else ""
                errors.append(which + str(piece).removeprefix(which))
            elif obstacle := self._obstacle(entry, name, found[name], score_digest):
                errors.append(obstacle)
            else:
                assert isinstance(piece, bytes)
                contents[name] = piece
        if not contents:
            return self._outcome(entry, "failed", [], errors, work.warnings)

        record = Record(
            self._folder,
            score_digest,
            self._fingerprint,
            entry.target,
            len(names),
            outputs={name: digest(data) for name, data in contents.items()},
            replaced={n: found[n].digest for n in contents if found[n].state == "foreign"},
            warnings=work.warnings,
        )
        self._ledger.add(record)
        is_edited = [self._write(entry, name, data) for name, data in contents.items()]
        self._remove_outdated(record)
        status: Status = "failed" if errors else "kept" if any(is_edited) else "written"
        return self._outcome(entry, status, list(contents), errors, work.warnings)

    def _obstacle(
        self, entry: PlannedScore, name: str, found: Found, score_digest: str
    ) -> str | None:
        path = self._output / name
        if Path(os.path.realpath(path)) in self._inputs:
            return f"{path} is also an input; choose another output folder"
        if (owner := self._owners.get(name.casefold(), entry.score)) != entry.score:
            return f"{path} is the output of {owner}; rename one of the two scores"
        if self._overwrite or found.state in ("absent", "edited"):
            return None
        advice = "choose another output folder, or replace it with `overwrite=True`"
        if found.record is None:
            return f"{path} already exists; {advice}"
        if found.record.folder != self._folder and found.record.score_digest != score_digest:
            return f"{path} was made from a score in another folder; {advice}"
        return None

    def _write(self, entry: PlannedScore, name: str, data: bytes) -> bool:
        """Says whether the file is left as the user edited it."""
        self._owners[name.casefold()] = entry.score
        found = self._ledger.look_at(name)
        if found.state != "edited" and found.digest != digest(data):
            path = self._output / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_path(path, overwrite=found.state != "absent") as draft:
                draft.write_bytes(data)
        return found.state == "edited"

    def _remove_outdated(self, latest: Record) -> None:
        """Untouched outputs of pieces that the score no longer holds."""
        for record in self._ledger.records(latest.target):
            if record.folder == self._folder:
                for name in record.outputs.keys() - latest.outputs.keys():
                    if self._ledger.look_at(name).record is record:
                        (self._output / name).unlink()

    def _outcome(
        self,
        entry: PlannedScore,
        status: Status,
        names: list[str],
        errors: list[str],
        warnings: list[str],
    ) -> Outcome:
        outputs = tuple(self._output / name for name in names)
        return Outcome(entry.score, status, outputs, "\n".join(errors) or None, tuple(warnings))
