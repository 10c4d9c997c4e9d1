"""The Llama, SmolLM3 and Qwen families, laid out for llama.cpp."""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gguf import MODEL_ARCH, GGUFWriter, TensorNameMap
from numpy.typing import NDArray

from thinkpersona.errors import InputError
from thinkpersona.gguf import vocabulary
from thinkpersona.gguf.checkpoint import Checkpoint
from thinkpersona.gguf.layout import Tensor

ARCHITECTURES = {
    "llama": MODEL_ARCH.LLAMA,
    "smollm3": MODEL_ARCH.SMOLLM3,
    "qwen2": MODEL_ARCH.QWEN2,
    "qwen3": MODEL_ARCH.QWEN3,
}
_ROTATES_PAIRS = ("llama", "smollm3")


def check(folder: Path, config: dict[str, Any]) -> None:
    """Refuse what can't be converted. It needs no weights."""
    known = _scaling(config)[0] in ("default", "llama3") and _rotates_as_expected(config)
    if not known or config.get("quantization_config"):
        raise InputError(
            f"{folder} is already quantized, or scales its positions in a way that "
            "can't be converted here. Use a ready GGUF of it."
        )
    vocabulary.read(folder)


def lay_out(writer: GGUFWriter, checkpoint: Checkpoint) -> list[Tensor]:
    config = checkpoint.config
    heads = config["num_attention_heads"]
    kv_heads = config.get("num_key_value_heads") or heads
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    scaling, rope = _scaling(config)
    theta = float(rope.get("rope_theta") or config.get("rope_theta") or 10000)
    size = checkpoint.shapes["model.embed_tokens.weight"][0]  # An adapter may have added tokens.

    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(kv_heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(theta)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(size)
    vocabulary.write(writer, checkpoint, size)

    names = TensorNameMap(ARCHITECTURES[config["model_type"]], config["num_hidden_layers"])
    turned = rotated(config["model_type"], heads, kv_heads)
    tensors = []
    for name, shape in checkpoint.shapes.items():
        if name.endswith("rotary_emb.inv_freq"):
            continue
        target = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if target is None:
            raise InputError(f"The tensor {name} has no place in a GGUF. Use a ready GGUF.")
        load = partial(_load, checkpoint, name, turned.get(name.split(".")[-2]))
        tensors.append(Tensor(target, shape, load))
    if scaling == "llama3":
        factors = partial(_llama3_factors, rope, theta, head_size)
        tensors.append(Tensor("rope_freqs.weight", (head_size // 2,), factors))
    return tensors


def _scaling(config: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return rope.get("rope_type") or rope.get("type") or "default", rope


def _rotates_as_expected(config: dict[str, Any]) -> bool:
    """llama.cpp gives every fourth layer of a SmolLM3 no positions, whatever its file says."""
    if config["model_type"] != "smollm3":
        return True
    depths = range(1, config.get("num_hidden_layers", 0) + 1)
    step = config.get("no_rope_layer_interval", 4)
    layers = config.get("no_rope_layers") or [depth % step for depth in depths]
    return all(bool(has) == bool(depth % 4) for depth, has in zip(depths, layers, strict=False))


def _load(checkpoint: Checkpoint, name: str, heads: int | None) -> NDArray[np.float32]:
    return paired(checkpoint.tensor(name), heads)


def rotated(family: str, heads: int, kv_heads: int) -> dict[str, int]:
    """The modules whose rows must be `paired`, each with its number of heads."""
    return {"q_proj": heads, "k_proj": kv_heads} if family in _ROTATES_PAIRS else {}


def paired(tensor: NDArray[np.float32], heads: int | None) -> NDArray[np.float32]:
    """transformers rotates a head's two halves; llama.cpp's Llama rotates neighbouring pairs."""
    if heads is None:
        return tensor
    halves = tensor.reshape(heads, 2, -1, *tensor.shape[1:])
    return halves.swapaxes(1, 2).reshape(tensor.shape)


def _llama3_factors(rope: dict[str, Any], theta: float, size: int) -> NDArray[np.float32]:
    """Llama 3 slows its long wavelengths by `factor`, keeps the short ones and blends between."""
    wavelengths = 2 * math.pi * theta ** (np.arange(0, size, 2) / size)
    turns = rope["original_max_position_embeddings"] / wavelengths
    low, high = rope["low_freq_factor"], rope["high_freq_factor"]
    kept = np.clip((turns - low) / (high - low), 0, 1)
    return np.asarray(1 / ((1 - kept) / rope["factor"] + kept), dtype=np.float32)
