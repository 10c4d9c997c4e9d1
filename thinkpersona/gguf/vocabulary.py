"""A chat model's `tokenizer.json`, as llama.cpp's tokenizer wants it."""

import json
import re
from pathlib import Path
from typing import Any

from gguf import GGUFWriter, SpecialVocab, TokenType

from thinkpersona.errors import InputError
from thinkpersona.gguf.checkpoint import Checkpoint, read_json

_LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# llama.cpp knows pre-tokenizers by name. A wrong name would split text wrongly, and silently.
PRE_TOKENIZERS = {
    ("ByteLevel",): "gpt-2",
    ("Digits", "ByteLevel"): "smollm",
    (_LLAMA3, "ByteLevel"): "llama-bpe",
    (_LLAMA3.replace("{1,3}", ""), "ByteLevel"): "qwen2",
}
_BYTE = re.compile(r"<0x[0-9A-F]{2}>")


def read(folder: Path) -> tuple[dict[str, Any], str]:
    """The tokenizer, and llama.cpp's name for how it splits text."""
    tokenizer = read_json(folder / "tokenizer.json")
    model = tokenizer["model"]
    pieces = bool(model.get("byte_fallback"))
    name = "default" if pieces else PRE_TOKENIZERS.get(_steps(tokenizer.get("pre_tokenizer") or {}))
    if model.get("type", "BPE") != "BPE" or name is None:
        raise InputError(f"The tokenizer in {folder} can't be converted. Use a ready GGUF of it.")
    return tokenizer, name


def write(writer: GGUFWriter, checkpoint: Checkpoint, size: int) -> None:
    folder = checkpoint.tokenizer_folder
    tokenizer, name = read(folder)
    model = tokenizer["model"]
    pieces = bool(model.get("byte_fallback"))
    needed = [*model["vocab"].values()]
    if folder == checkpoint.adapter:  # Some base models list tokens that they never use.
        needed += [added["id"] for added in tokenizer.get("added_tokens", [])]
    if max(needed) >= size:
        raise InputError(
            f"The tokenizer in {folder} has tokens that the model has no embeddings for. "
            "Save an adapter with save_embedding_layers=True, or use the model's own tokenizer."
        )

    tokens = [f"[PAD{n}]" for n in range(size)]
    kinds = [TokenType.UNUSED] * size
    for token, index in model["vocab"].items():
        tokens[index] = token
        kinds[index] = TokenType.BYTE if pieces and _BYTE.fullmatch(token) else TokenType.NORMAL
    for added in tokenizer.get("added_tokens", []):
        if added["id"] < size:
            control = added["special"] or re.fullmatch(r"<\|.*\|>", added["content"])
            tokens[added["id"]] = added["content"]
            kinds[added["id"]] = TokenType.CONTROL if control else TokenType.USER_DEFINED

    writer.add_tokenizer_model("llama" if pieces else "gpt2")
    writer.add_tokenizer_pre(name)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    if pieces:
        writer.add_token_scores(_scores(tokens, model["merges"]))
        writer.add_add_space_prefix(_spaces_each_part(tokenizer))
    special = SpecialVocab(checkpoint.folder, load_merges=not pieces, n_vocab=size)
    if checkpoint.adapter:
        own = SpecialVocab(checkpoint.adapter, load_merges=not pieces, n_vocab=size)
        special.merges = own.merges or special.merges
        special.special_token_ids |= own.special_token_ids
        special.chat_template = own.chat_template or special.chat_template
        if (template := checkpoint.adapter / "chat_template.jinja").exists():
            special.chat_template = template.read_text(encoding="utf-8")
    special.add_to_gguf(writer, quiet=True)


def _steps(pre_tokenizer: dict[str, Any]) -> tuple[str, ...]:
    steps = pre_tokenizer.get("pretokenizers", [pre_tokenizer])
    return tuple(step.get("pattern", {}).get("Regex", step.get("type")) for step in steps)


def _spaces_each_part(tokenizer: dict[str, Any]) -> bool:
    """Whether text after a special token gets a space before it, as llama.cpp assumes."""
    settings = json.dumps([tokenizer.get("normalizer"), tokenizer.get("pre_tokenizer")])
    return any(mark in settings for mark in ('"Prepend"', '"always"', '"add_prefix_space": true'))


def _scores(tokens: list[str], merges: list[Any]) -> list[float]:
    """SentencePiece merges by score, so an earlier merge gives a higher one."""
    ranks: dict[str, int] = {}
    for rank, merge in enumerate(merges):
        ranks.setdefault("".join(merge.split(" ") if isinstance(merge, str) else merge), rank)
    return [-float(ranks.get(token, len(merges))) for token in tokens]
