"""Supervised fine-tuning of a chat model. The loss falls on the model's own tokens only."""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

from thinkpersona.errors import InputError
from thinkpersona.gguf.template import COMPACT, CONVERSING, Renderer
from thinkpersona.training import data, loop, policy, rehearsal
from thinkpersona.training.examples import Example
from thinkpersona.training.recipe import Recipe


class Tokens(NamedTuple):
    prompt: list[int]
    reply: list[int]


def train(
    path: Path,
    recipe: Recipe,
    out: Path,
    report: loop.Report,
    texts: Path | None = None,
    also: Sequence[Path] = (),
) -> dict[str, Any]:
    given = data.load(path, recipe, texts, also)
    return tune(given.train, given.validation, recipe, out, report, given.style)


def tune(
    training: Sequence[Example],
    validation: Sequence[Example],
    recipe: Recipe,
    out: Path,
    report: loop.Report,
    style: str | None,
) -> dict[str, Any]:
    """`style` names the prompts that the examples teach."""
    size = min(len(validation), recipe.validation_examples)
    validation = random.Random(recipe.seed).sample(validation, size)
    base = policy.base(recipe)
    rows = [[tokens(base.renderer, recipe, e) for e in part] for part in (training, validation)]
    model = base.adapted(recipe)
    with loop.processes().main_process_first():
        rows[0] += [Tokens(*row) for row in rehearsal.rehearsed(model, base, recipe, out, report)]
    plain = model.get_base_model()
    if loop.on_gpu_unless(recipe.checkpointing):
        plain.gradient_checkpointing_enable({"use_reentrant": False})
        model.train()  # transformers only checkpoints in this mode.
    task = loop.Task(
        model=model,
        train=rows[0],
        validation=rows[1],
        length=lambda row: len(row.prompt) + len(row.reply),
        weight=lambda row: len(row.reply),
        loss=partial(_loss, plain),
        style=base.style if (style, base.style) == (COMPACT, CONVERSING) else style or base.style,
    )
    return loop.run(task, recipe, out, report)


def tokens(renderer: Renderer, recipe: Recipe, example: Example) -> Tokens:
    row = Tokens(*renderer.example(example.messages, example.reply))
    if example.unfinished:
        row.reply.pop()
    if (size := len(row.prompt) + len(row.reply)) > recipe.max_tokens:
        raise InputError(
            f"An example ({example.where or example.task}) has {size} tokens, and cutting it would "
            f"lose its answer. Shorten it, or raise max_tokens ({recipe.max_tokens}) in the recipe."
        )
    return row


def _loss(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    width = max(len(row.prompt) + len(row.reply) for row in batch)
    ids = torch.zeros(len(batch), width, dtype=torch.long, device=model.device)
    scored = torch.zeros_like(ids, dtype=torch.bool)
    for index, (prompt, reply) in enumerate(batch):
        ids[index, : len(prompt) + len(reply)] = torch.tensor(prompt + reply)
        scored[index, len(prompt) : len(prompt) + len(reply)] = True
    # Only the replies' states reach the output layer: the prompt's logits would be thrown away.
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, states: (states[0][scored[:, 1:]][None],)):
        # The padding comes last, where causal attention never looks, so it needs no mask.
        logits = model(input_ids=ids[:, :-1], use_cache=False).logits[0]  # (tokens, vocabulary)
    return torch.nn.functional.cross_entropy(logits.float(), ids[scored], reduction="sum")
