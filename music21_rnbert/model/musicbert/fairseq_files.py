"""Read the checkpoints that fairseq writes, without fairseq and without running their code."""

import pickle
import re
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from music21_rnbert.core.errors import ModelError
from music21_rnbert.model.checkpoints import check_finite
from music21_rnbert.model.musicbert.network import Size

# Besides tensors, the files hold settings and statistics made of these. We need none of them, so
# each is replaced by a class that does nothing. Any other name is refused.
_IGNORED_NAMES = (
    "argparse.Namespace",
    "builtins.dict",
    "builtins.list",
    "builtins.int",
    "collections.defaultdict",
    "typing.Any",
    "numpy.dtype",
    "numpy.core.multiarray.scalar",
    "numpy._core.multiarray.scalar",
    "omegaconf.base.ContainerMetadata",
    "omegaconf.base.Metadata",
    "omegaconf.dictconfig.DictConfig",
    "omegaconf.listconfig.ListConfig",
    *(f"omegaconf.nodes.{kind}Node" for kind in ("Any", "Boolean", "Float", "Integer", "String")),
)
_OTHER_MODELS = ("sequence_multitask_conditional_tagging_head", "combine_projection")
_HEAD_WIDTH = 64  # in every published size

# From fairseq's names to those of `Network`, in this order.
_RENAMINGS = (
    (r"^encoder\.sentence_encoder\.upsampling\.0\.", "masked_head.upsampling."),
    (r"^encoder\.sentence_encoder\.", "encoder."),
    (r"^encoder\.lm_head\.dense\.", "masked_head.dense."),
    (r"^encoder\.lm_head\.layer_norm\.", "masked_head.norm."),
    (r"^encoder\.lm_head\.", "masked_head.out."),
    (r"^encoder\.z_encoder\.", "key_encoder."),
    (r"\.embed_tokens\.", ".ids."),
    (r"\.embed_positions\.", ".positions."),
    (r"\.downsampling\.0\.", ".downsampling."),
    (r"\.emb_layer_norm\.", ".norm."),
    (r"\.self_attn\.out_proj\.", ".attention_out."),
    (r"\.self_attn_layer_norm\.", ".attention_norm."),
    (r"\.fc1\.", ".expand."),
    (r"\.fc2\.", ".contract."),
    (r"\.final_layer_norm\.", ".final_norm."),
    (r"\.out_proj\.", ".out."),
    (r"^classification_heads\.sequence_tagging_head\.", "heads.0."),
    (r"^classification_heads\.sequence_multita(sk|rget)_tagging_head\.multi_tag_sub_", ""),
)


class _Ignored:
    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        pass


def read_network(path: Path) -> tuple[Size, dict[str, Tensor]]:
    """A checkpoint's size, and its tensors under our names; heads are `heads.0`, `heads.1` ..."""
    tensors = _read_tensors(path)
    if any(other in name for name in tensors for other in _OTHER_MODELS):
        raise ModelError(
            f"{path}: this is a variant of RNBert with chained or combined heads, which is not "
            "supported; expected the key, key-conditioned or chord-onset model"
        )
    try:
        tensors = _join_projections({_rename(name): each for name, each in tensors.items()})
        return _size(tensors), tensors
    except (KeyError, RuntimeError, ValueError) as error:
        raise ModelError(
            f"{path}: this is the checkpoint of some other network; expected MusicBERT or RNBert"
        ) from error


def _read_tensors(path: Path) -> dict[str, Tensor]:
    stand_ins: Any = [(type("Ignored", (_Ignored,), {}), name) for name in _IGNORED_NAMES]
    try:
        with torch.serialization.safe_globals(stand_ins), warnings.catch_warnings(action="ignore"):
            # Mapping the file leaves the optimiser's state unread, and unpacks nothing.
            saved = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        if named := re.search(r"GLOBAL ([\w.]+)", str(error)):
            raise ModelError(
                f"{path}: refused, because loading it would run {named[1]}; nothing was run. "
                "Expected a checkpoint of tensors and plain settings"
            ) from error
        raise _damaged(path) from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise ModelError(f"{path}: cannot be read: {error.strerror}") from error
    except Exception as error:  # Unpickling arbitrary bytes can fail in any way.
        raise _damaged(path) from error
    tensors = saved.get("model") if isinstance(saved, dict) else None
    if not isinstance(tensors, dict):
        raise ModelError(f"{path}: this holds no `model`; expected a checkpoint written by fairseq")
    tensors = {str(name): each for name, each in tensors.items() if isinstance(each, Tensor)}
    if not all(map(_is_stored, tensors.values())):
        raise _damaged(path)
    check_finite(path, tensors)
    return tensors


def _is_stored(tensor: Tensor) -> bool:
    """False for a sparse or repeating tensor, by which a tiny file could claim a vast network."""
    if tensor.layout != torch.strided or tensor.is_meta or tensor.is_quantized:
        return False
    return tensor.nbytes <= tensor.untyped_storage().nbytes()


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path}: this is not a checkpoint, or it is cut off; download it again")


def _rename(name: str) -> str:
    for pattern, replacement in _RENAMINGS:
        name = re.sub(pattern, replacement, name)
    return name


def _join_projections(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """One matrix product gives queries, keys and values."""
    for name in [name for name in tensors if ".self_attn.q_proj." in name]:
        parts = [tensors.pop(name.replace("q_proj", f"{letter}_proj")) for letter in "qkv"]
        tensors[name.replace("self_attn.q_proj", "query_key_value")] = torch.cat(parts)
    return tensors


def _size(tensors: Mapping[str, Tensor]) -> Size:
    positions, width = tensors["encoder.positions.weight"].shape
    keys = tensors.get("key_encoder.embedding.weight")
    key_ids, key_width = (Size().key_ids, Size().key_width) if keys is None else keys.shape
    return Size(
        layers=sum(name.endswith(".expand.weight") for name in tensors),
        width=width,
        heads=max(width // _HEAD_WIDTH, 1),
        feed_forward=len(tensors["encoder.layers.0.expand.weight"]),
        positions=positions,
        key_width=key_width,
        key_ids=key_ids,
    )
