"""Small checkpoints with random weights, laid out as RNBert's published files are."""

import argparse
import collections
import sys
import types
import typing
from unittest import mock

import numpy as np
import torch

WIDTH, LAYERS, FEED_FORWARD, KEY_WIDTH = 128, 2, 48, 16
ENCODER = "encoder.sentence_encoder"
SINGLE = "classification_heads.sequence_tagging_head"
MULTIPLE = "classification_heads.sequence_multitask_tagging_head.multi_tag_sub_heads"

KEYS = [f"{tonic * 7 % 12}.0{mode}" for tonic in range(12) for mode in "mM"]
DEGREES = ["_V_I", "_I_I", "_IV_I", "_II_I", "_V_V"]
QUALITIES = ["Mm7", "m7", "o7"]
INVERSIONS = ["1.0", "0.0", "3.0", "2.0"]
ONSETS = ["na", "yes"]
LABEL_FILES = {
    "key_vocab_39958320.txt": KEYS,
    "rn_conditioned_degree_vocab_40356401.txt": DEGREES,
    "rn_conditioned_quality_vocab_40356401.txt": QUALITIES,
    "rn_conditioned_inversion_vocab_40356401.txt": INVERSIONS,
    "onset_vocab_46548034.txt": ONSETS,
}
KEY_FILE = "key_checkpoint_39958320.pt"
CONDITIONED_FILE = "rn_conditioned_checkpoint_40356401.pt"
ONSET_FILE = "onset_checkpoint_46548034.pt"


def musicbert_tensors(seed=0, heads=(), conditioned=False):
    """`heads` has the number of classes of each head."""
    shapes = {
        f"{ENCODER}.embed_tokens": (1237, WIDTH),
        f"{ENCODER}.embed_positions": (1026, WIDTH),
        f"{ENCODER}.downsampling.0": (WIDTH, 8 * WIDTH),
        f"{ENCODER}.upsampling.0": (8 * WIDTH, WIDTH),
        f"{ENCODER}.emb_layer_norm": (WIDTH,),
        "encoder.lm_head": (1237, WIDTH),
        "encoder.lm_head.dense": (WIDTH, WIDTH),
        "encoder.lm_head.layer_norm": (WIDTH,),
    }
    for layer in (f"{ENCODER}.layers.{index}" for index in range(LAYERS)):
        shapes |= {f"{layer}.self_attn.{x}_proj": (WIDTH, WIDTH) for x in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.{x}_layer_norm": (WIDTH,) for x in ("self_attn", "final")}
        shapes |= {f"{layer}.fc1": (FEED_FORWARD, WIDTH), f"{layer}.fc2": (WIDTH, FEED_FORWARD)}
    if conditioned:
        shapes["encoder.z_encoder.embedding"] = (33, KEY_WIDTH)
        for block in (f"encoder.z_encoder.layers.{index}" for index in range(2)):
            shapes |= {f"{block}.0": (KEY_WIDTH, KEY_WIDTH), f"{block}.2": (KEY_WIDTH,)}
    width = WIDTH + KEY_WIDTH * conditioned
    for index, classes in enumerate(heads):
        head = f"{MULTIPLE}.{index}" if conditioned else SINGLE
        shapes |= {f"{head}.dense": (width, width), f"{head}.out_proj": (4 + classes, width)}

    generator, tensors = torch.Generator().manual_seed(seed), collections.OrderedDict()
    for name, shape in shapes.items():
        noise = torch.randn(shape, generator=generator)
        weight = 1 + noise / 10 if len(shape) == 1 else noise / shape[1] ** 0.5
        weight = 10 * weight if "embed" in name else weight
        decisive = name.startswith("classification") and name.endswith("out_proj")
        tensors[f"{name}.weight"] = (8 * weight if decisive else weight).half()
        if "embed" not in name:
            tensors[f"{name}.bias"] = (torch.randn(shape[0], generator=generator) / 50).half()
    # Ids that every note has would only make all rows, and so all labels, alike.
    for shared in (slice(388, 517), slice(901, None)):
        tensors[f"{ENCODER}.embed_tokens.weight"][shared] /= 10
    return tensors


def conditioned_tensors():
    seven = (9, 2, 2, 13, len(DEGREES), len(INVERSIONS), len(QUALITIES))
    return musicbert_tensors(2, seven, conditioned=True)


def save_as_fairseq(tensors, path, **options):
    """With the settings and statistics that fairseq pickles beside the weights."""
    modules = {"omegaconf": types.ModuleType("omegaconf")}

    def omegaconf(module, name, **state):
        module = modules.setdefault(f"omegaconf.{module}", types.ModuleType(module))
        setattr(module, name, type(name, (), {"__module__": f"omegaconf.{module.__name__}"}))
        instance = getattr(module, name)()
        vars(instance).update(state)
        return instance

    settings = argparse.Namespace(arch="musicbert_base", lr=[2.5e-4])
    metadata = omegaconf(
        "base",
        "ContainerMetadata",
        ref_type=typing.Any,
        object_type=dict,
        key_type=int,
        resolver_cache=collections.defaultdict(dict),
    )
    content = {
        "model": omegaconf("nodes", "AnyNode", _val=settings),
        "lr": omegaconf("listconfig", "ListConfig", _content=[], object_type=list),
    }
    saved = {
        "args": None,
        "cfg": omegaconf("dictconfig", "DictConfig", _metadata=metadata, _content=content),
        "model": tensors,
        "optimizer_history": [{"num_updates": 25000}],
        "extra_state": {"best": np.float64(0.8)},
    }
    with mock.patch.dict(sys.modules, modules):
        torch.save(saved, path, **options)


def write_published(folder):
    for name, labels in LABEL_FILES.items():
        lines = [f"{label} {99 - n}" for n, label in enumerate([*labels, "madeupword0000"])]
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    save_as_fairseq(musicbert_tensors(1, [len(KEYS)]), folder / KEY_FILE)
    save_as_fairseq(conditioned_tensors(), folder / CONDITIONED_FILE)
    save_as_fairseq(musicbert_tensors(3, [len(ONSETS)]), folder / ONSET_FILE)
    return folder
