"""One analysis being edited: its history, and the file that always matches it."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from music21_rnbert.core.analysis import CAUTION, Analysis
from music21_rnbert.core.errors import RnbertError, RnbertWarning
from music21_rnbert.editor.following import Follower, persons_part
from music21_rnbert.editor.working_file import WorkingFile
from music21_rnbert.numerics.alignment import by_number
from music21_rnbert.pipeline.convert import read
from music21_rnbert.pipeline.outputs import OutputFormat
from music21_rnbert.pipeline.report_rows import place


class Step(NamedTuple):
    """The analysis and the file after an edit, and where that edit was made."""

    analysis: Analysis
    content: bytes
    time: Fraction | None = None


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """When the block ends, the list has what it warned of."""
    messages: list[str] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RnbertWarning)
        yield messages
    messages += [str(each.message) for each in caught if each.category is RnbertWarning]


class Session:
    """Starts from the file if that has anything in it, and otherwise from `draft`.

    `revision` counts the changes, and `notices` is what the user should know about the last one.
    While the file cannot be read, `problem` says why, and nothing is saved.
    """

    def __init__(
        self,
        file: WorkingFile,
        follower: Follower,
        draft: Analysis | None = None,
        others: Sequence[Analysis] = (),
    ) -> None:
        self.file, self.follower, self.others = file, follower, others
        self.revision, self.problem = 0, ""
        self.notices: list[str] = []
        self._losses: list[str] = []
        self._undone: list[Step] = []
        if content := file.on_disk():
            self._steps = [self._load(content)]
        else:
            analysis = follower.follow(draft) if draft else follower.unaided
            self._steps = [self._save(analysis)]
        self._seen = file.known
        self.notices += filter(None, [self.analysis.metadata.get(CAUTION)])

    @property
    def analysis(self) -> Analysis:
        return self._steps[-1].analysis

    @property
    def can_undo(self) -> bool:
        return len(self._steps) > 1

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    def commit(self, edited: Analysis, time: Fraction) -> None:
        """Let the model follow an edit, and save. If that fails, nothing has changed."""
        self.notices = []
        if edited.labels != self.analysis.labels or edited.marks != self.analysis.marks:
            edited = self.follower.follow(edited)
        if edited != self.analysis:
            self._push(self._save(edited, time))

    def undo(self) -> Fraction | None:
        """Returns the place of the edit that was undone."""
        if not self.can_undo:
            raise RnbertError("There is nothing to undo.")
        self._restore(self._steps[-2])
        self._undone.append(self._steps.pop())
        return self._undone[-1].time

    def redo(self) -> Fraction | None:
        if not self.can_redo:
            raise RnbertError("There is nothing to redo.")
        self._restore(self._undone[-1])
        self._steps.append(self._undone.pop())
        return self._steps[-1].time

    def notice_changes(self) -> None:
        """Take up what another program has written, as a step that can be undone."""
        content = self.file.on_disk()
        if self._seen and not content:
            self.notices = [f"{self.file.path.name} is gone or empty; any change saves it again."]
            self.revision += 1
        if not content or content == self.file.known:
            self.revision += bool(self.problem)
            self.problem, self._seen = "", content
        elif content != self._seen:
            self._seen, name = content, self.file.path.name
            try:
                self._push(self._load(content))
            except RnbertError as error:
                self.problem = (
                    f"{name} has changed on disk and cannot be read, so editing waits until you "
                    f"mend it: {error}"
                )
                self.revision += 1
            else:
                self.problem = ""
                self.notices.insert(0, f"{name} changed on disk, and is shown as it now is.")

    def _push(self, step: Step) -> None:
        self._steps.append(step)
        self._undone.clear()
        self.revision += 1

    def _restore(self, step: Step) -> None:
        self.file.save(step.content)
        self.notices = []
        self.revision += 1

    def _save(self, analysis: Analysis, time: Fraction | None = None) -> Step:
        with collected_warnings() as losses:
            content = self._text(analysis)
        self.file.save(content)
        self.notices = [each for each in losses if each not in self._losses]
        self._losses = losses
        return Step(analysis, content, time)

    def _text(self, analysis: Analysis) -> bytes:
        options = self.follower.options
        return OutputFormat("romantext").render(persons_part(analysis), None, options)

    def _load(self, content: bytes) -> Step:
        with collected_warnings() as remarks:
            written = read(self.file.path, format="romantext")
            saved = _counted_as(written, self._placed(written))
        analysis = self.follower.resume(replace(saved, source=""))
        self.file.known, self.notices = content, remarks
        if remarks or self._would_reword(analysis, content):
            copy = self.file.keep_original().name
            remarks.append(f"Your first change rewrites the file, and keeps your own as {copy}.")
        return Step(analysis, content)

    def _would_reword(self, analysis: Analysis, content: bytes) -> bool:
        """Whether saving a person's file would change more than its spacing."""
        if analysis.annotator.is_our_model:
            return False
        with collected_warnings():
            return self._text(analysis).split() != content.split()

    def _placed(self, saved: Analysis) -> Analysis:
        """A draft with the score's own bars stays put, however its chords have been changed."""
        notes = self.follower.notes
        assert saved.timeline
        if (
            saved.annotator.is_our_model
            and saved.timeline.bars.keys() == notes.timeline.bars.keys()
        ):
            return by_number(saved, notes)
        return place(saved, notes, self.follower.options).analysis


def _counted_as(written: Analysis, placed: Analysis) -> Analysis:
    """The score's bars with the analyst's beats: three in `slow 3/8`, where a score has one."""
    assert written.timeline
    assert placed.timeline
    slow = {str(x.metre): x.metre for x in written.timeline.measures if x.metre.slow}
    if not slow:
        return placed
    measures = (replace(x, metre=slow.get(str(x.metre), x.metre)) for x in placed.timeline.measures)
    return replace(placed, timeline=replace(placed.timeline, measures=tuple(measures)))
