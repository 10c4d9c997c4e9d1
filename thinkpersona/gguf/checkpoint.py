"""A Hugging Face checkpoint read without torch, with a LoRA adapter merged as it is read."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16, which safetensors then reads)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from thinkpersona.errors import InputError, RunError

ADAPTER_CONFIG = "adapter_config.json"
PEFT_PREFIX = "base_model.model."
# The other ways to start an adapter, such as PiSSA and OLoRA, change the base's weights too.
_PLAIN_STARTS = (True, False, "gaussian", "eva", "orthogonal")
_VARIANTS = (
    "alora_invocation_tokens",
    "alpha_pattern",
    "fan_in_fan_out",
    "layer_replication",
    "lora_bias",
    "rank_pattern",
    "target_parameters",
    "trainable_token_indices",
)
_PLAIN_SETTINGS = ("use_rslora", "eva_config", "runtime_config")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except FileNotFoundError as error:
        raise InputError(
            f"{path.parent} has no {path.name}. Give a Hugging Face model, or a ready GGUF."
        ) from error
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise RunError(f"{path} is damaged. Delete it, and download the model again.")
    return content


def adapter_config(adapter: Path) -> dict[str, Any]:
    """Refused unless adding its product to the base's weights gives the tuned model."""
    config = read_json(adapter / ADAPTER_CONFIG)
    # peft switches each new variant on with a use_ flag or a _config of its own.
    switches = [key for key in config if key.startswith("use_") or key.endswith("_config")]
    odd = [key for key in (*_VARIANTS, *switches) if config.get(key) and key not in _PLAIN_SETTINGS]
    if config.get("init_lora_weights", True) not in _PLAIN_STARTS:
        odd.append("init_lora_weights")
    if config.get("peft_type") != "LORA":
        odd.append("peft_type")
    if odd:
        raise InputError(
            f"{adapter} is not a plain LoRA (see its {odd[-1]}). Merge it with peft's "
            "merge_and_unload where peft allows that, and convert the merged model."
        )
    return config


class Checkpoint:
    def __init__(self, folder: Path, adapter: Path | None = None) -> None:
        self.folder, self.adapter = folder, adapter
        self.config = read_json(folder / "config.json")
        self._files = _index(folder, "model*.safetensors")
        self._lora: dict[str, NDArray[np.float32]] = {}
        self._whole: dict[str, NDArray[np.float32]] = {}
        self._scale = 0.0
        if adapter:
            self._add(adapter)

    @property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        shapes = {name: tuple(f.get_slice(name).get_shape()) for name, f in self._files.items()}
        return shapes | {name: tensor.shape for name, tensor in self._whole.items()}

    @property
    def tokenizer_folder(self) -> Path:
        """An adapter that was saved with a tokenizer was trained on it."""
        own = self.adapter and (self.adapter / "tokenizer.json").exists()
        return self.adapter if self.adapter and own else self.folder

    def tensor(self, name: str) -> NDArray[np.float32]:
        stored = self._whole[name] if name in self._whole else self._files[name].get_tensor(name)
        tensor: NDArray[np.float32] = stored.astype(np.float32)
        module = name.removesuffix(".weight")
        if f"{module}.lora_A.weight" in self._lora:
            down, up = (self._lora[f"{module}.lora_{half}.weight"] for half in "AB")
            tensor += self._scale * (up @ down)
        return tensor

    def _add(self, adapter: Path) -> None:
        config = adapter_config(adapter)
        rank = config["r"]
        self._scale = config["lora_alpha"] / (rank**0.5 if config.get("use_rslora") else rank)
        shapes = self.shapes
        # A base that was saved without a head lacks the prefix that a model with one gives it.
        body = f"{self.config.get('model_type')}."
        lacked = "" if any(name.startswith(body) for name in shapes) else body
        for key, file in _index(adapter, "adapter_model.safetensors").items():
            name = key.removeprefix(PEFT_PREFIX).removeprefix(lacked)
            tensor = file.get_tensor(key).astype(np.float32)
            module, is_lora, half = name.partition(".lora_")
            if not is_lora:  # A module that was trained whole, such as an output head.
                self._whole[name.replace(".base_layer.", ".")] = tensor
                continue
            axis = {"A.weight": 1, "B.weight": 0}.get(half)
            target = shapes.get(f"{module}.weight")
            if axis is None or target is None or target[axis] != tensor.shape[axis]:
                raise InputError(
                    f"{adapter} does not fit its base model at {module}. "
                    f"Correct base_model_name_or_path in its {ADAPTER_CONFIG}."
                )
            self._lora[name] = tensor


def _index(folder: Path, pattern: str) -> dict[str, Any]:
    """Each tensor's name, and the open file that holds it."""
    index = {}
    for path in sorted(folder.glob(pattern)):
        try:
            file = safe_open(path, framework="np")
        except SafetensorError as error:
            raise RunError(
                f"{path.resolve()} is damaged ({error}). Delete it, and download it again."
            ) from error
        index.update(dict.fromkeys(file.keys(), file))
    if not index:
        raise InputError(f"{folder} has no {pattern}. Give safetensors weights, or a ready GGUF.")
    return index
