"""A LoRA that runs beside a loaded model's weights, instead of being merged into them.

A small LoRA changes a weight by less than a 4-bit step, so merging and rounding would blur it.
"""

import ctypes
import os
import tempfile
from pathlib import Path
from typing import Any

import llama_cpp
from gguf import MODEL_ARCH_NAMES, GGUFWriter, Keys, TensorNameMap
from safetensors import SafetensorError
from safetensors.numpy import load_file

from thinkpersona.errors import InputError
from thinkpersona.gguf import convert_decoder, native
from thinkpersona.gguf.checkpoint import PEFT_PREFIX, adapter_config

_WEIGHTS = "adapter_model.safetensors"


def attach(model: native.Model, adapter: Path) -> Path:
    """From a folder in peft's layout, whose weights' file is returned. The model frees it."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "lora.gguf")
        try:
            _write(model, adapter, path)
        except (KeyError, ValueError, FileNotFoundError, SafetensorError) as error:
            raise _misfit(model, adapter, str(error)) from error
        loaded = llama_cpp.llama_adapter_lora_init(model.weights, os.fsencode(path))
    if not loaded:
        raise _misfit(model, adapter, native.last_error())
    adapters: Any = (llama_cpp.llama_adapter_lora_p_ctypes * 1)(loaded)
    llama_cpp.llama_set_adapters_lora(model.context, adapters, 1, (ctypes.c_float * 1)(1.0))
    return adapter / _WEIGHTS


def _write(model: native.Model, adapter: Path, path: Path) -> None:
    config, name = adapter_config(adapter), model.metadata(Keys.General.ARCHITECTURE) or ""
    family = {MODEL_ARCH_NAMES[arch]: kind for kind, arch in convert_decoder.ARCHITECTURES.items()}
    layers, heads, kv_heads = (
        count(model.weights)
        for count in (
            llama_cpp.llama_model_n_layer,
            llama_cpp.llama_model_n_head,
            llama_cpp.llama_model_n_head_kv,
        )
    )
    names = TensorNameMap(convert_decoder.ARCHITECTURES[family[name]], layers)
    rotated = convert_decoder.rotated(family[name], heads, kv_heads)
    writer = GGUFWriter(path, name)
    writer.add_type("adapter")
    writer.add_string(Keys.Adapter.TYPE, "lora")
    stretch = config["r"] ** 0.5 if config.get("use_rslora") else 1
    writer.add_float32(Keys.Adapter.LORA_ALPHA, config["lora_alpha"] * stretch)
    for key, tensor in load_file(adapter / _WEIGHTS).items():
        module, half = key.removeprefix(PEFT_PREFIX).removesuffix(".weight").split(".lora_")
        count = rotated.get(module.rpartition(".")[2]) if half == "B" else None
        paired = convert_decoder.paired(tensor.astype("float32"), count)
        writer.add_tensor(f"{names[module]}.weight.lora_{half.lower()}", paired)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def _misfit(model: native.Model, adapter: Path, cause: str) -> InputError:
    return InputError(
        f"{adapter} can't run beside {model.path.name} ({cause}). Give a plain LoRA of that model."
    )
