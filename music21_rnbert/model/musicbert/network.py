"""The MusicBERT encoder, its masked-prediction head, and RNBert's tagging heads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from music21_rnbert.numerics.octuple import ID_COUNT, PAD, Field

FIRST_ROW = 2  # The position embedding's entry for `<s>`; padding has the one before.


@dataclass(frozen=True, slots=True)
class Size:
    """The shape of a network. The defaults are those of MusicBERT base and RNBert."""

    layers: int = 12
    width: int = 768
    heads: int = 12
    feed_forward: int = 3072
    positions: int = 8194
    key_width: int = 256
    key_ids: int = 33
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if self.heads < 1 or self.width % self.heads:
            raise ValueError(f"a width of {self.width} cannot be shared by {self.heads} heads")

    @property
    def longest_window(self) -> int:
        """In notes, without the two boundary rows."""
        return self.positions - FIRST_ROW - 2


class Layer(nn.Module):
    """A post-norm transformer layer."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.query_key_value = nn.Linear(size.width, 3 * size.width)
        self.attention_out = nn.Linear(size.width, size.width)
        self.attention_norm = nn.LayerNorm(size.width)
        self.expand = nn.Linear(size.width, size.feed_forward)
        self.contract = nn.Linear(size.feed_forward, size.width)
        self.final_norm = nn.LayerNorm(size.width)
        self.dropout = nn.Dropout(size.dropout)

    def forward(self, rows: Tensor, visible: Tensor | None) -> Tensor:
        projected = self.query_key_value(rows).unflatten(-1, (3, self.heads, -1))
        query, key, value = (each.transpose(1, 2) for each in projected.unbind(2))
        attended = functional.scaled_dot_product_attention(
            query, key, value, visible, dropout_p=self.dropout.p if self.training else 0.0
        )
        attended = self.attention_out(attended.transpose(1, 2).flatten(2))
        rows = self.attention_norm(rows + self.dropout(attended))
        fed = self.contract(functional.gelu(self.expand(rows)))
        return self.final_norm(rows + self.dropout(fed))


class Encoder(nn.Module):
    """From ids (windows, rows, 8) to one vector a row."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.ids = nn.Embedding(ID_COUNT, size.width, padding_idx=PAD)
        self.downsampling = nn.Linear(len(Field) * size.width, size.width)
        self.positions = nn.Embedding(size.positions, size.width, padding_idx=PAD)
        self.norm = nn.LayerNorm(size.width)
        self.dropout = nn.Dropout(size.dropout)
        self.layers = nn.ModuleList(Layer(size) for _ in range(size.layers))

    def forward(self, ids: Tensor) -> Tensor:
        real = ids[..., 0] != PAD
        place = torch.where(real, FIRST_ROW + torch.arange(ids.shape[1], device=ids.device), PAD)
        rows = self.downsampling(self.ids(ids).flatten(2)) + self.positions(place)
        rows = self.dropout(self.norm(rows)) * real[..., None]
        # The fastest attention kernels take no mask.
        visible = None if real.all() else real[:, None, None]
        for layer in self.layers:
            rows = layer(rows, visible)
        return rows


class MaskedHead(nn.Module):
    """Predicts the ids that pre-training hides."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.upsampling = nn.Linear(size.width, len(Field) * size.width)
        self.dense = nn.Linear(size.width, size.width)
        self.norm = nn.LayerNorm(size.width)
        self.out = nn.Linear(size.width, ID_COUNT)

    def forward(self, rows: Tensor, chosen: Tensor) -> Tensor:
        """The logits of the ids that are `chosen` (windows, rows, 8)."""
        fields = self.upsampling(rows).unflatten(-1, (len(Field), -1))[chosen]
        return self.out(self.norm(functional.gelu(self.dense(fields))))


class OutputHead(nn.Module):
    """Labels each row for one task."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.dense = nn.Linear(width, width)
        self.out = nn.Linear(width, classes)

    def forward(self, rows: Tensor) -> Tensor:
        return self.out(torch.tanh(self.dense(rows)))


class KeyEncoder(nn.Module):
    """Appends a vector for its key to each row."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        width = size.key_width
        self.embedding = nn.Embedding(size.key_ids, width)
        self.layers = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Linear(width, width),
                    nn.Dropout(size.dropout),
                    nn.LayerNorm(width),
                    nn.GELU(),
                )
                for _ in range(2)
            )
        )

    def forward(self, rows: Tensor, keys: Tensor) -> Tensor:
        return torch.cat([rows, self.layers(self.embedding(keys)).to(rows.dtype)], dim=-1)


class Network(nn.Module):
    """An encoder with the heads of one or more of RNBert's models.

    `classes` gives, for each model (`key`, `conditioned`, `unconditioned` or `onset`), the number
    of outputs of each task, special classes included.
    """

    def __init__(
        self, size: Size, classes: Mapping[str, Mapping[str, int]], *, masked_head: bool = True
    ) -> None:
        super().__init__()
        self.size, self.classes = size, classes
        self.encoder = Encoder(size)
        self.masked_head = MaskedHead(size) if masked_head else None
        self.key_encoder = KeyEncoder(size) if "conditioned" in classes else None
        self.heads = nn.ModuleDict(
            {
                f"{role}_{task}": OutputHead(
                    size.width + size.key_width * (role == "conditioned"), count
                )
                for role, tasks in classes.items()
                for task, count in tasks.items()
            }
        )

    def tag(
        self, role: str, rows: Tensor, keys: Tensor | None = None, *, tasks: Iterable[str] = ()
    ) -> dict[str, Tensor]:
        """One model's logits for encoded rows, by task. `conditioned` needs each row's key id."""
        if role == "conditioned" and self.key_encoder:
            rows = self.key_encoder(rows, keys)
        return {task: self.heads[f"{role}_{task}"](rows) for task in tasks or self.classes[role]}
