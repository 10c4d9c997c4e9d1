"""Supervised fine-tuning of a chat model. The loss falls on the model's own tokens only."""

import json
import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftModel
from transformers import AutoModelForCausalLM, AutoTokenizer

from thinkpersona.errors import InputError
from thinkpersona.gguf import hub
from thinkpersona.gguf.template import COMPACT, Message, Renderer
from thinkpersona.training import examples, labelled, loop
from thinkpersona.training.examples import Example
from thinkpersona.training.recipe import Recipe

_VALIDATION_EXAMPLES = 30


class Tokens(NamedTuple):
    prompt: list[int]
    reply: list[int]


def train(data: Path, recipe: Recipe, out: Path, report: loop.Report) -> dict[str, Any]:
    """Tune on a folder of labelled interviews, or on a JSONL file of chat messages."""
    rng = random.Random(recipe.seed)
    training, validation = _split(data, recipe, rng) if data.is_dir() else (_chats(data), [])
    base = hub.fetch(recipe.base)
    renderer = renderer_of(base)
    rows = [[_tokens(renderer, recipe, e) for e in part] for part in (training, validation)]

    torch.manual_seed(recipe.seed)
    plain = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    depth = plain.config.num_hidden_layers
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        target_modules=[f"{part}_proj" for part in ("q", "k", "v", "o", "gate", "up", "down")],
        layers_to_transform=list(range(depth))[-(recipe.top_layers or depth) :],
    )
    model = PeftModel(plain, config).to(loop.device())
    task = loop.Task(
        model=model,
        train=rows[0],
        validation=rows[1],
        length=lambda row: len(row.prompt) + len(row.reply),
        weight=lambda row: len(row.reply),
        loss=partial(_loss, plain),
    )
    figures = loop.run(task, recipe, out, report)
    if data.is_dir():
        (out / hub.STYLE).write_text(f"{COMPACT}\n")
    return figures


def renderer_of(folder: Path) -> Renderer:
    """The renderer of inference, over transformers' tokenizer."""
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    if not tokenizer.chat_template:
        raise InputError(f"{folder} has no chat template. Choose an instruction-tuned --base.")
    return Renderer(
        template=tokenizer.chat_template,
        tokenize=lambda text, special: tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=not special
        ),
        bos=tokenizer.bos_token or "",
        eos=tokenizer.eos_token or "",
    )


def _split(folder: Path, recipe: Recipe, rng: random.Random) -> tuple[list[Example], list[Example]]:
    """By person, so that the validation loss is that of narrators never seen."""
    interviews = labelled.load(folder)
    rng.shuffle(interviews)
    held = min(recipe.validation_narrators, len(interviews) - 1)
    validation, training = (
        [example for interview in part for example in examples.from_interview(interview, rng)]
        for part in (interviews[:held], interviews[held:])
    )
    training = [e for e in training if rng.random() < recipe.mix.get(e.task, 1.0)]
    rng.shuffle(validation)
    return [*training, *examples.invented()], validation[:_VALIDATION_EXAMPLES]


def _chats(path: Path) -> list[Example]:
    if not path.is_file():
        raise InputError(f"{path} does not exist. Give a folder of labelled interviews or a JSONL.")
    found = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            *prompt, last = (Message(m["role"], m["content"]) for m in json.loads(line)["messages"])
            texts = all(isinstance(message.content, str) for message in (*prompt, last))
            valid = texts and bool(prompt) and last.role == "assistant"
        except (ValueError, KeyError, TypeError):
            valid = False
        if not valid:
            raise InputError(
                f'{path}, line {number}: expected {{"messages": [...]}} with a role and a text '
                "content each, ending on the assistant's. Mend or remove the line."
            )
        found.append(Example(f"{path}, line {number}", prompt, last.content))
    if not found:
        raise InputError(f"{path} is empty. Give it one example a line.")
    return found


def _tokens(renderer: Renderer, recipe: Recipe, example: Example) -> Tokens:
    row = Tokens(*renderer.example(example.messages, example.reply))
    if (size := len(row.prompt) + len(row.reply)) > recipe.max_tokens:
        raise InputError(
            f"An example ({example.task}) has {size} tokens, and cutting it would lose its answer. "
            f"Shorten it, or raise max_tokens ({recipe.max_tokens}) in the recipe."
        )
    return row


def _loss(model: Any, batch: Sequence[Tokens]) -> torch.Tensor:
    width = max(len(row.prompt) + len(row.reply) for row in batch)
    ids = torch.zeros(len(batch), width, dtype=torch.long, device=model.device)
    scored = torch.zeros_like(ids, dtype=torch.bool)
    for index, (prompt, reply) in enumerate(batch):
        ids[index, : len(prompt) + len(reply)] = torch.tensor(prompt + reply)
        scored[index, len(prompt) : len(prompt) + len(reply)] = True
    # The padding comes last, where causal attention never looks, so it needs no mask.
    hidden = model.get_decoder()(input_ids=ids[:, :-1], use_cache=False).last_hidden_state
    # (reply tokens, vocabulary): logits for the prompt would only be thrown away.
    logits = model.get_output_embeddings()(hidden[scored[:, 1:]])
    return torch.nn.functional.cross_entropy(logits.float(), ids[scored], reduction="sum")
