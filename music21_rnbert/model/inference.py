"""Run a network over pieces of any length: devices, overlapping windows and batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from math import ceil
from typing import TypeVar

import torch
from torch import Tensor

from music21_rnbert.core.errors import ModelError, OptionError
from music21_rnbert.model.threads import side_by_side

Piece = TypeVar("Piece")
Result = TypeVar("Result")
Window = TypeVar("Window", bound=Sized)

# A CPU gains nothing from batches that outgrow its cache.
CPU_BATCH_ROWS = 1024
GPU_BATCH_ROWS = 65536


def choose_device(name: str | torch.device = "auto") -> torch.device:
    """`auto` takes CUDA, else MPS, else the CPU. A device that is absent is an error."""
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *present] if torch.cuda.is_available() else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    wanted = str(name).strip().lower()
    if wanted == "auto" or wanted in present:
        return torch.device(present[0] if wanted == "auto" else wanted)
    known = wanted.partition(":")[0] in ("cuda", "mps")
    problem = "is not available on this machine" if known else "is unknown"
    raise OptionError(f"the device {name!r} {problem}; expected one of auto, {', '.join(present)}")


@contextmanager
def inferring(device: torch.device) -> Iterator[None]:
    """No gradients, and fp16 on a GPU, in this thread only. Do not yield from inside it.

    fp16 has three more bits than bf16, and so keeps closer to the CPU's labels.
    """
    on_gpu = device.type != "cpu"
    with torch.inference_mode(), torch.autocast(device.type, torch.float16, enabled=on_gpu):
        yield


def infer_each(
    function: Callable[[Piece], Result], items: Sequence[Piece], device: torch.device
) -> list[Result]:
    """`map` under `inferring`. On a CPU the items share the cores, and each keeps to one."""

    def infer(item: Piece) -> Result:
        with inferring(device):
            return function(item)

    return side_by_side(infer, items) if device.type == "cpu" else [*map(infer, items)]


def window_spans(length: int, size: int, overlap: int) -> list[slice]:
    """Equal windows of about `size` rows that cover a piece, each sharing `overlap` with the next.

    They grow by up to a quarter of their hop where that saves a window, and else shrink to fit.
    """
    count = max(ceil((length - overlap) / (size - overlap) - 1 / 4), 1)
    rows = ceil((length - overlap) / count) + overlap
    starts = ((length - rows) * index // max(count - 1, 1) for index in range(count))
    return [slice(start, start + rows) for start in starts]


def cross_fade(spans: Sequence[slice], outputs: Iterable[Tensor]) -> Tensor:
    """Join the (rows, classes) outputs of windows, trusting each most at its centre."""
    total = weights = torch.empty(0)
    for span, output in zip(spans, outputs, strict=True):
        if span.start == 0:
            total = output.new_zeros(spans[-1].stop, output.shape[1], dtype=torch.float32)
            weights = total.new_zeros(len(total), 1)
        rising = torch.arange(1, len(output) + 1, dtype=torch.float32, device=output.device)
        fade = torch.minimum(rising, rising.flip(0))[:, None]
        total[span].addcmul_(output, fade)
        weights[span] += fade
    return total.div_(weights)


def encode_pieces(
    pieces: Iterable[tuple[Piece, Sequence[Window]]],
    encode: Callable[[list[Window]], Sequence[Tensor]],
    device: torch.device,
    *,
    batch_rows: int | None = None,
) -> Iterator[tuple[Piece, list[Tensor]]]:
    """Each piece, in order, with what `encode` gives for each of its windows.

    `encode` takes a batch of windows, the longest first, and runs under `inferring`. On a GPU,
    batches mix pieces, so `encode` must pad. On a CPU they never do, so that a piece's result does
    not depend on its neighbours. Pieces are read only as needed, and memory stays flat.
    """
    on_gpu = device.type != "cpu"
    batcher = _Batcher(batch_rows or (GPU_BATCH_ROWS if on_gpu else CPU_BATCH_ROWS), device)
    least_rows = 4 * batcher.rows if on_gpu else 0
    for group in groups(pieces, lambda piece: sum(map(len, piece[1])), least_rows):
        outputs = iter(batcher.run([each for _, windows in group for each in windows], encode))
        for piece, windows in group:
            yield piece, [next(outputs) for _ in windows]


def is_out_of_memory(error: RuntimeError) -> bool:
    """MPS and the CPU raise a plain RuntimeError."""
    signs = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


def groups(
    pieces: Iterable[Piece], rows_of: Callable[[Piece], int], least_rows: int
) -> Iterator[list[Piece]]:
    """The pieces in order, as few at a time as have so many rows."""
    group, rows = [], 0
    for piece in pieces:
        group.append(piece)
        rows += rows_of(piece)
        if rows >= least_rows:
            yield group
            group, rows = [], 0
    if group:
        yield group


class _Batcher:
    """Batches windows of like length, and halves the batch for good when memory runs out."""

    def __init__(self, rows: int, device: torch.device) -> None:
        self.rows, self.device = rows, device

    def run(
        self, windows: list[Window], encode: Callable[[list[Window]], Sequence[Tensor]]
    ) -> list[Tensor]:
        waiting = sorted(range(len(windows)), key=lambda index: -len(windows[index]))
        outputs: dict[int, Tensor] = {}
        while waiting:
            longest = len(windows[waiting[0]])
            batch = waiting[: max(self.rows // longest, 1)]
            try:
                with inferring(self.device):
                    outputs.update(zip(batch, encode([windows[i] for i in batch]), strict=True))
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise ModelError(
                        f"{self.device} has too little free memory for one window of this model; "
                        "free some, or choose another device"
                    ) from error
                self.rows = len(batch) // 2 * longest
            else:
                del waiting[: len(batch)]
        return [outputs[index] for index in range(len(windows))]
