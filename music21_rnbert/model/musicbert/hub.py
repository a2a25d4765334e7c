"""Fetch the published RNBert files from the Hugging Face hub, which caches them."""

from pathlib import Path

import huggingface_hub

from music21_rnbert.core.errors import ModelError

REPOSITORY = "msailor/rnbert_weights"
# The small files come first, so that a refusal costs little.
FILES = (
    "key_vocab_39958320.txt",
    "rn_conditioned_degree_vocab_40356401.txt",
    "rn_conditioned_quality_vocab_40356401.txt",
    "rn_conditioned_inversion_vocab_40356401.txt",
    "onset_vocab_46548034.txt",
    "key_checkpoint_39958320.pt",
    "rn_conditioned_checkpoint_40356401.pt",
    "onset_checkpoint_46548034.pt",
)


def download() -> list[Path]:
    """The local copies of `FILES`."""
    return [_download(name) for name in FILES]


def _download(name: str) -> Path:
    try:
        return Path(huggingface_hub.hf_hub_download(REPOSITORY, name))
    except Exception as error:  # The client's errors have no common root across its versions.
        raise ModelError(
            f"cannot download {name} from {REPOSITORY} on the Hugging Face hub: {_cause(error)}. "
            "Try again, or put that repository's files in a folder and give the folder as the "
            "model, or use the built-in model, compact"
        ) from error


def _cause(error: BaseException) -> str:
    """The client reports a refusal as a fault of the connection, with the truth as its cause."""
    cause = error.__cause__ or error
    return str(cause).strip().partition("\n")[0].rstrip(".") or type(cause).__name__
