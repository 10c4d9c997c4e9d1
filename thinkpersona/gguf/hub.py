"""Model files from Hugging Face, or from a folder."""

import errno
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from thinkpersona.errors import InputError, RunError, ThinkPersonaError
from thinkpersona.system import privacy

log = logging.getLogger(__name__)

# Says which prompts a fine-tune was trained on. An adapter keeps it in a file of this name.
STYLE = "thinkpersona.style"
_SMALL_FILES = ["*.json", "*.jinja", "merges.txt", STYLE]
_WEIGHTS = ["model*.safetensors", "adapter_model.safetensors"]
# An adapter only fits the weights that it was trained on, so our own models are pinned.
REVISIONS = {
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "sentence-transformers/all-distilroberta-v1": "842eaed40bee4d61673a81c92d5689a8fed7a09f",
    "sentence-transformers/all-MiniLM-L12-v2": "a50ef00143b4d5391434df20ae11632588ac25be",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    # Unpinned, it would be looked up on the network each time that somebody speaks.
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


_watcher: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("watcher", default=None)


@contextmanager
def watched(progress: Callable[[str, int, int], None]) -> Iterator[None]:
    """Downloads and conversions that start within it report how far they are."""
    before = _watcher.set(progress)
    try:
        yield
    finally:
        _watcher.reset(before)


def report(stage: str, done: int, total: int) -> None:
    if progress := _watcher.get():
        progress(stage, done, total)


def fetch(model: str, *, weights: bool = True) -> Path:
    """The folder that holds a model's configuration, tokenizer and, if wanted, safetensors."""
    if Path(model).is_dir():
        return Path(model)
    if Path(model).exists() or model.count("/") != 1 or model.startswith((".", "/", "~")):
        raise InputError(
            f"'{model}' is neither a model's folder nor a Hugging Face repository (owner/name). "
            "Check the spelling or the path."
        )
    privacy.stop_telemetry()
    from huggingface_hub import snapshot_download

    from thinkpersona.gguf import resuming

    def progress(done: int, total: int) -> None:
        report(f"Downloading {model} ({total / 1e6:,.0f} MB)", done, total)

    try:
        if weights:
            log.info("Fetching %s from Hugging Face", model)
            resuming.download(model, REVISIONS.get(model), _WEIGHTS, progress)
        folder = snapshot_download(
            model,
            revision=REVISIONS.get(model),
            allow_patterns=_SMALL_FILES + (_WEIGHTS if weights else []),
            ignore_patterns=["*/*"],
            tqdm_class=resuming.NoBar,
        )
    except RunError:
        raise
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
        "Check the network connection and try again: it goes on where it stopped."
    )
