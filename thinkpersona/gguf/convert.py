"""A Hugging Face model, or a LoRA adapter and its base, to a quantized GGUF. Needs no torch."""

import math
import shutil
from pathlib import Path

from gguf import MODEL_ARCH_NAMES, GGUFWriter, LlamaFileType

from thinkpersona.errors import InputError, RunError
from thinkpersona.gguf import convert_decoder, convert_encoder, hub, native
from thinkpersona.gguf.checkpoint import ADAPTER_CONFIG, Checkpoint, adapter_config, read_json
from thinkpersona.gguf.hub import STYLE
from thinkpersona.gguf.layout import Tensor
from thinkpersona.system import atomic

QUANTS = ("F16", "BF16", "Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "Q4_0")


def convert(model: str, out: Path, quant: str = "Q8_0") -> None:
    """Write `out` whole or not at all. `model` is a folder or a Hugging Face repository."""
    quant = quant.upper()
    if quant not in QUANTS:
        raise InputError(f"'{quant}' is not a quantization. Choose one of: {', '.join(QUANTS)}.")
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give the name of the GGUF file to write.")
    checkpoint = _checkpoint(model)
    folder = checkpoint.adapter or checkpoint.folder
    writer, tensors = _lay_out(model, checkpoint)
    if (folder / STYLE).exists():
        writer.add_string(STYLE, (folder / STYLE).read_text().strip())
    out.parent.mkdir(parents=True, exist_ok=True)
    size = sum(math.prod(tensor.shape) * tensor.dtype.itemsize for tensor in tensors)
    needed = size * {"F16": 1.0, "BF16": 2.0}.get(quant, 1.6)
    if shutil.disk_usage(out.parent).free < needed:
        raise RunError(
            f"The disk is too full: converting needs {needed / 1e9:.1f} GB in {out.parent}. "
            "Free some space and try again."
        )
    try:
        with atomic.replacing(out) as partial:
            whole = partial if quant == "F16" else partial.with_name(f"F16-{partial.name}")
            _write(writer, tensors, whole, f"Converting {Path(model).name} ({size / 1e6:,.0f} MB)")
            if quant != "F16":
                hub.report(f"Compressing {Path(model).name}", 0, 0)
                native.quantize(whole, partial, quant)
    except OSError as error:
        raise RunError(
            f"Can't write {out} ({error.strerror or error}). Free some space and try again."
        ) from error


def _checkpoint(model: str) -> Checkpoint:
    """What can't be converted is refused before any weights are downloaded."""
    folder, base = hub.fetch(model, weights=False), None
    if (folder / ADAPTER_CONFIG).exists():
        base = str(adapter_config(folder).get("base_model_name_or_path"))
        folder = hub.fetch(base, weights=False)
    config = read_json(folder / "config.json")
    if (kind := config.get("model_type")) in convert_decoder.ARCHITECTURES:
        convert_decoder.check(folder, config)
    elif kind not in convert_encoder.ARCHITECTURES:
        raise InputError(
            f"{model} is a '{kind}' model, and only Llama, SmolLM3, Qwen, BERT and RoBERTa models "
            "are converted here. Use a ready GGUF of it."
        )
    return Checkpoint(hub.fetch(base or model), adapter=hub.fetch(model) if base else None)


def _lay_out(model: str, checkpoint: Checkpoint) -> tuple[GGUFWriter, list[Tensor]]:
    kind = checkpoint.config["model_type"]
    family = convert_decoder if kind in convert_decoder.ARCHITECTURES else convert_encoder
    writer = GGUFWriter(None, MODEL_ARCH_NAMES[family.ARCHITECTURES[kind]])
    writer.add_name(Path(model).name)
    writer.add_file_type(LlamaFileType.MOSTLY_F16)
    try:
        return writer, family.lay_out(writer, checkpoint)
    except KeyError as error:
        raise InputError(f"{model} lacks {error}. Use a ready GGUF of it.") from error


def _write(writer: GGUFWriter, tensors: list[Tensor], path: Path, stage: str) -> None:
    for tensor in tensors:
        size = math.prod(tensor.shape) * tensor.dtype.itemsize
        writer.add_tensor_info(tensor.name, tensor.shape, tensor.dtype, size)
    try:
        writer.write_header_to_file(path)
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, tensor in enumerate(tensors, 1):
            writer.write_tensor_data(tensor.load().astype(tensor.dtype))
            hub.report(stage, done, len(tensors))
    finally:
        writer.close()
