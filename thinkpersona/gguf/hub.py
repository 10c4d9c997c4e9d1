"""Model files from Hugging Face, or from a folder."""

import errno
import logging
from pathlib import Path

from thinkpersona.errors import InputError, RunError, ThinkPersonaError

log = logging.getLogger(__name__)

# Says which prompts a fine-tune was trained on. An adapter keeps it in a file of this name.
STYLE = "thinkpersona.style"
_FILES = ["*.json", "*.jinja", "merges.txt", "model*.safetensors", "adapter_model.safetensors"]
_FILES += [STYLE]
# An adapter only fits the weights that it was trained on, so our own models are pinned.
REVISIONS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}


def fetch(model: str) -> Path:
    """The folder that holds a model's configuration, tokenizer and safetensors."""
    if Path(model).is_dir():
        return Path(model)
    if Path(model).exists() or model.count("/") != 1 or model.startswith((".", "/", "~")):
        raise InputError(
            f"'{model}' is neither a model's folder nor a Hugging Face repository (owner/name). "
            "Check the path."
        )
    from huggingface_hub import snapshot_download

    log.info("Fetching %s from Hugging Face", model)
    try:
        folder = snapshot_download(
            model, revision=REVISIONS.get(model), allow_patterns=_FILES, ignore_patterns=["*/*"]
        )
    except Exception as error:  # The client lets through whatever its HTTP library raises.
        raise _explain(model, error) from error
    return Path(str(folder))


def _explain(model: str, error: Exception) -> ThinkPersonaError:
    from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError

    if isinstance(error, RepositoryNotFoundError | HFValidationError):
        return InputError(
            f"Hugging Face has no model '{model}' that you can read. "
            "Check the name, or sign in with: hf auth login"
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return RunError(f"The disk filled up while downloading {model}. Free some space and retry.")
    return RunError(
        f"Downloading {model} failed ({type(error).__name__}). "
        "Check the network connection and run the command again; finished files are kept."
    )
