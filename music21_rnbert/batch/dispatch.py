"""Keep the workers busy, and run the model here when there is only one of it, as on a GPU."""

import time
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar, cast

from music21_rnbert.batch.job import Job
from music21_rnbert.batch.pools import Pool
from music21_rnbert.batch.tasks import Work, noting_warnings, with_loaded_model
from music21_rnbert.core.errors import RnbertError
from music21_rnbert.pipeline.file_to_file import analysed, attempt
from music21_rnbert.pipeline.options import ModelChoice, Options

if TYPE_CHECKING:
    from music21_rnbert.model.compact.model import CompactModel

Tag = TypeVar("Tag")

_SCORES_PER_SLOT = 3
_SCORES_PER_BATCH = 64
_SECONDS_PER_BATCH = 10.0
_SECONDS_PER_LOOK = 1.0


def dispatch(
    scores: Iterable[tuple[Tag, Work]], job: Job, model: ModelChoice, pool: Pool
) -> Iterator[tuple[Tag, Work]]:
    """Each score's finished work, as it comes. Scores are drawn only as there is room for them."""
    waiting = iter(scores)
    running: dict[Future[Work], tuple[Tag, Work]] = {}
    parsed: list[tuple[Tag, Work]] = []
    own_options = cache(lambda: with_loaded_model(job, model))
    room, looked, batched = 0, -_SECONDS_PER_LOOK, time.monotonic()
    while True:
        if not room or time.monotonic() - looked > _SECONDS_PER_LOOK:
            room, looked = _SCORES_PER_SLOT * max(pool.slots(), 1), time.monotonic()
        for tag, work in islice(waiting, max(room - len(running), 0)):
            running[pool.submit(work)] = tag, work
        is_due = len(parsed) >= _SCORES_PER_BATCH or time.monotonic() - batched > _SECONDS_PER_BATCH
        if parsed and (is_due or not running):
            works = [work for _, work in parsed]
            (_run_network if works[0].handover else _analyse_together)(works, own_options())
            running |= {pool.submit(work): (tag, work) for tag, work in parsed}
            parsed, batched = [], time.monotonic()
        if not running:
            return
        for future in wait(running, _SECONDS_PER_LOOK, FIRST_COMPLETED).done:
            tag, sent = running.pop(future)
            work = pool.result(future, sent)
            if work.awaits_model:
                parsed.append((tag, replace(work, data=sent.data)))
            else:
                yield tag, work


def _run_network(works: list[Work], options: Options) -> None:
    """If the batch fails, each score goes alone."""
    inputs = [each for work in works if work.handover for each in work.handover.inputs]
    model = cast("CompactModel", options.model)
    outputs = attempt(lambda: [*model.run(inputs, style=options.style)])
    answers = iter(() if isinstance(outputs, RnbertError) else outputs)
    for work in works:
        assert work.handover
        if not isinstance(outputs, RnbertError):
            work.handover = work.handover.answered([next(answers) for _ in work.handover.inputs])
        elif len(works) > 1:
            _run_network([work], options)
        else:
            work.pieces, work.handover = [outputs], None


def _analyse_together(works: list[Work], options: Options) -> None:
    """A batch does not say which score a warning is about, so then each goes alone."""
    together = Work("", b"", [piece for work in works for piece in work.pieces])
    with noting_warnings(together):
        answers = iter(analysed(together.pieces, options))
    for work in works:
        with noting_warnings(work):
            is_alone = bool(together.warnings)
            pieces = work.pieces
            work.pieces = analysed(pieces, options) if is_alone else [next(answers) for _ in pieces]
