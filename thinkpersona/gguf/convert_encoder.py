"""BERT and RoBERTa, laid out for llama.cpp and `Encoder`."""

import base64
import re
from functools import partial
from pathlib import Path

import numpy as np
import safetensors.numpy
from gguf import MODEL_ARCH, GGUFWriter, TensorNameMap
from numpy.typing import NDArray
from tokenizers import ByteLevelBPETokenizer, processors

from thinkpersona.errors import InputError
from thinkpersona.gguf import encoder
from thinkpersona.gguf.checkpoint import Checkpoint
from thinkpersona.gguf.layout import Tensor

ARCHITECTURES = {"bert": MODEL_ARCH.BERT, "roberta": MODEL_ARCH.BERT}
_BODY = re.compile(r"^(?:bert|roberta)\.")
_HEAD_NAMES = {
    "pooler.dense": "pooler",
    "classifier.dense": "pooler",
    "classifier.out_proj": "classifier",
}


def tokenizer_json(folder: Path) -> str:
    """The folder's tokenizer. Older RoBERTa checkpoints have only a vocabulary and merges."""
    if (folder / "tokenizer.json").exists():
        return (folder / "tokenizer.json").read_text(encoding="utf-8")
    files = [folder / "vocab.json", folder / "merges.txt"]
    if not all(file.exists() for file in files):
        raise InputError(f"{folder} has no tokenizer.json. Save the model's tokenizer beside it.")
    tokenizer = ByteLevelBPETokenizer(*map(str, files))
    start, end = ((token, tokenizer.token_to_id(token)) for token in ("<s>", "</s>"))
    tokenizer.post_processor = processors.RobertaProcessing(end, start, add_prefix_space=False)
    return str(tokenizer.to_str())


def lay_out(writer: GGUFWriter, checkpoint: Checkpoint) -> list[Tensor]:
    config, shapes = checkpoint.config, checkpoint.shapes
    source = {_BODY.sub("", name): name for name in shapes}
    words, segments, positions = (
        source.pop(f"embeddings.{kind}_embeddings.weight")
        for kind in ("word", "token_type", "position")
    )
    (size, width), kinds = shapes[words], shapes[segments][0]
    # RoBERTa counts positions from just after its padding token.
    skipped = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
    length = shapes[positions][0] - skipped

    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(length)
    writer.add_embedding_length(width)
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_vocab_size(size * kinds)
    writer.add_token_type_count(1)
    writer.add_tokenizer_model("no_vocab")
    writer.add_string(encoder.TOKENIZER_KEY, tokenizer_json(checkpoint.tokenizer_folder))
    writer.add_uint32(encoder.SEGMENT_OFFSET_KEY, size if kinds > 1 else 0)

    def embeddings() -> NDArray[np.float32]:
        # llama.cpp takes every token to be of the first segment, which blinds a cross-encoder.
        # So each segment gets its own copy of the vocabulary, with its embedding added in.
        table = checkpoint.tensor(words)
        return np.concatenate([table + segment for segment in checkpoint.tensor(segments)])

    tensors = [
        Tensor("token_embd.weight", (size * kinds, width), embeddings),
        Tensor(
            "position_embd.weight", (length, width), lambda: checkpoint.tensor(positions)[skipped:]
        ),
    ]
    names = TensorNameMap(MODEL_ARCH.BERT, config["num_hidden_layers"])
    heads = {}
    for short, name in source.items():
        module, _, part = short.rpartition(".")
        if not short.startswith(("embeddings.", "encoder.")):
            if not module.startswith(("cls.", "lm_head")):
                heads[f"{_HEAD_NAMES.get(module, module)}.{part}"] = checkpoint.tensor(name)
        elif target := names.get_name(short, try_suffixes=(".weight", ".bias")):
            tensors.append(Tensor(target, shapes[name], partial(checkpoint.tensor, name)))
    writer.add_string(encoder.HEADS_KEY, base64.b64encode(safetensors.numpy.save(heads)).decode())
    return tensors
