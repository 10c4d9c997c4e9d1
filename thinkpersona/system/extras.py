"""Optional dependencies, named in the error where one is missing."""

from importlib.util import find_spec

from thinkpersona.errors import InputError

_MODULES = {
    "train": ("torch", "peft", "transformers", "accelerate", "trl"),
    "evals": ("matplotlib", "rouge_score", "sacrebleu", "lm_eval", "langdetect"),
    "cluster": ("ray",),
}


def require(extra: str) -> None:
    if not all(map(find_spec, _MODULES[extra])):
        raise InputError(
            f'This needs the {extra} extra. In a checkout, run: pip install ".[{extra}]"'
        )
