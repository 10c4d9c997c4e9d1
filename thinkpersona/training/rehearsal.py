"""The base model's own replies to general instructions, so that a tune doesn't forget them."""

import random
import tomllib
from pathlib import Path

import torch
from peft import PeftModel

from thinkpersona.gguf.template import Message
from thinkpersona.system import journal
from thinkpersona.training import loop
from thinkpersona.training.policy import Base
from thinkpersona.training.recipe import Recipe

_REPLY_TOKENS = 128
_BATCH, _GPU_BATCH = 32, 512


def instructions(count: int, seed: int) -> list[list[Message]]:
    given = tomllib.loads(Path(__file__).with_name("instructions.toml").read_text(encoding="utf-8"))
    rng = random.Random(seed)
    made = []
    for _ in range(count // len(given["tasks"]) + 1):
        for task in given["tasks"]:
            wishes = rng.sample(given["wishes"], rng.choice((0, 1, 1, 2)))
            made.append([Message("user", " ".join([task, *wishes]))])
        made += [[Message("system", role), Message("user", said)] for role, said in given["roles"]]
    return rng.sample(made, count)


def rehearsed(
    model: PeftModel, base: Base, recipe: Recipe, out: Path, report: loop.Report
) -> list[tuple[list[int], list[int]]]:
    """Prompts and replies as tokens. One that the limit cut has no end token, so teaches none."""
    count = min(recipe.rehearse, recipe.steps or recipe.rehearse)
    prompts = sorted(map(base.renderer.prompt, instructions(count, recipe.seed)), key=len)
    if not prompts:
        return []
    kept = journal.Journal(out / "rehearsal.jsonl")
    replies: list[list[int]] = []
    size = _GPU_BATCH if torch.cuda.is_available() else _BATCH
    for batch in (prompts[at : at + size] for at in range(0, count, size)):
        report(f"Asking the base for its own replies: {len(replies)}/{count}")
        key = journal.key(base.name, batch)
        row = kept.get(key) or kept.put(key, {"replies": _replies(model, base, batch)})
        replies += row["replies"]
    return list(zip(prompts, replies, strict=True))


def _replies(model: PeftModel, base: Base, prompts: list[list[int]]) -> list[list[int]]:
    padded = base.tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    end = base.renderer.example([Message("user", "Hello.")], "")[1][-1]
    with loop.memory_advice(), torch.no_grad(), model.disable_adapter():
        whole = model.get_base_model().generate(
            **padded.to(loop.device()),
            max_new_tokens=_REPLY_TOKENS,
            do_sample=False,
            eos_token_id=end,
            pad_token_id=end,
        )
    replies = whole[:, max(map(len, prompts)) :].tolist()
    return [reply[: reply.index(end) + 1] if end in reply else reply for reply in replies]
