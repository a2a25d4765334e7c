import pytest
import torch
from torch.nn import functional

from music21_rnbert.model.musicbert.network import Network, Size
from music21_rnbert.model.musicbert.published import load_pretrained
from music21_rnbert.training.musicbert.finetuning import freeze
from tests import fairseq_mocks as mocks

# The paper's conditioned heads have 243 outputs in all; only that sum bears on the counts.
SEVEN_HEADS = {f"task{n}": outputs for n, outputs in enumerate([20, 6, 6, 17, 170, 9, 15])}
BERT_NAMES = {
    "attention.self.query": "self_attn.q_proj",
    "attention.self.key": "self_attn.k_proj",
    "attention.self.value": "self_attn.v_proj",
    "attention.output.dense": "self_attn.out_proj",
    "attention.output.LayerNorm": "self_attn_layer_norm",
    "intermediate.dense": "fc1",
    "output.dense": "fc2",
    "output.LayerNorm": "final_layer_norm",
}


@pytest.mark.parametrize(
    ("classes", "total", "trainable"),
    [
        ({"unconditioned": SEVEN_HEADS | {"key_pc": 16, "mode": 6}}, 108_805_598, 26_782_729),
        ({"conditioned": SEVEN_HEADS}, 111_023_816, 28_859_891),
    ],
)
def test_base_models_have_the_papers_parameter_counts(classes, total, trainable):
    with torch.device("meta"):
        network = Network(Size(), classes)
    freeze(network, trained_layers=3)
    assert sum(each.numel() for each in network.parameters()) == total
    assert sum(each.numel() for each in network.parameters() if each.requires_grad) == trainable


def test_the_encoder_is_transformers_bert_on_downsampled_octuples(published):
    transformers = pytest.importorskip("transformers")
    tensors = mocks.musicbert_tensors(1, [len(mocks.KEYS)])
    theirs = {name.removeprefix(f"{mocks.ENCODER}."): x.float() for name, x in tensors.items()}
    config = transformers.BertConfig(
        vocab_size=1237,
        hidden_size=mocks.WIDTH,
        num_hidden_layers=mocks.LAYERS,
        num_attention_heads=2,
        intermediate_size=mocks.FEED_FORWARD,
        max_position_embeddings=1026,
        type_vocab_size=1,
        layer_norm_eps=1e-5,
        attn_implementation="eager",
    )
    names = {"embeddings.LayerNorm": "emb_layer_norm"} | {
        f"encoder.layer.{n}.{bert}": f"layers.{n}.{fairseq}"
        for n in range(mocks.LAYERS)
        for bert, fairseq in BERT_NAMES.items()
    }
    bert = transformers.BertModel(config, add_pooling_layer=False).eval()
    bert.load_state_dict(
        {f"{a}.{x}": theirs[f"{b}.{x}"] for a, b in names.items() for x in ("weight", "bias")}
        | {
            "embeddings.word_embeddings.weight": theirs["embed_tokens.weight"],
            "embeddings.position_embeddings.weight": theirs["embed_positions.weight"],
            "embeddings.token_type_embeddings.weight": torch.zeros(1, mocks.WIDTH),
        }
    )
    ids = torch.randint(4, 1236, (2, 30, 8), generator=torch.Generator().manual_seed(0))
    ids[1, 17:] = 1
    real = ids[..., 0] != 1
    joined = theirs["embed_tokens.weight"][ids].flatten(2)
    expected = bert(
        inputs_embeds=functional.linear(
            joined, theirs["downsampling.0.weight"], theirs["downsampling.0.bias"]
        ),
        attention_mask=real.long(),
        position_ids=torch.arange(2, 32)[None],
    ).last_hidden_state

    encoder = load_pretrained(published / mocks.KEY_FILE, torch.device("cpu")).encoder
    torch.testing.assert_close(encoder(ids)[real], expected[real], atol=1e-4, rtol=0)
    torch.testing.assert_close(encoder(ids[1:, :17])[0], expected[1, :17], atol=1e-4, rtol=0)
