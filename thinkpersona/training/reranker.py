"""Tuning the reranker on visitors' questions, whose words are seldom the narrator's.

A question's passages compete with one another and with a fixed logit of 0, which stands for "none
of them". So the logit says how likely a passage is to answer, and not only which is best.
"""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from thinkpersona.gguf import hub
from thinkpersona.tools import lines
from thinkpersona.training import encoders, lives, loop, searches
from thinkpersona.training.recipe import Recipe

_MAX_TOKENS = 160


class Row(NamedTuple):
    pairs: list[tuple[list[int], list[int]]]  # the ids and segments of each
    answered: bool  # by the first


def train(
    data: Path, recipe: Recipe, out: Path, report: loop.Report, texts: Path | None = None
) -> dict[str, Any]:
    labelled, rng = lives.either(data, texts, recipe.rounds), random.Random(recipe.seed)
    tokenizer = encoders.tokenizer(recipe, _MAX_TOKENS)
    held = min(recipe.validation_narrators, len(labelled) - 1)
    report(f"Searching {len(labelled)} interviews for distractors")
    validation, training = (
        [
            _row(tokenizer, each, rng)
            for life in part
            for each in searches.searched(life, rng)
            if each.others and rng.random() < recipe.mix.get(each.turn.verdict, 1.0)
        ]
        for part in (labelled[:held], labelled[held:])
    )
    torch.manual_seed(recipe.seed)
    plain = AutoModelForSequenceClassification.from_pretrained(
        hub.fetch(encoders.base(recipe)), dtype=torch.float32
    )
    if not encoders.goes_on(recipe):
        with torch.no_grad():  # The base gives a fitting answer to a visitor's question about -6.
            plain.classifier.weight *= 0.6
            plain.classifier.bias += 4.0
    task = loop.Task(
        model=encoders.adapted(plain, recipe, "classifier"),
        train=training,
        validation=validation[: recipe.validation_examples],
        length=lambda row: sum(len(ids) for ids, _ in row.pairs),
        weight=lambda row: 1,
        loss=partial(_loss, plain),
    )
    return loop.run(task, recipe, out, report)


def _row(tokenizer: Tokenizer, each: searches.Searched, rng: random.Random) -> Row:
    hard, rest = each.others[:4], each.others[4:]
    others = [*rng.sample(hard, min(len(hard), 2)), *rng.sample(rest, min(len(rest), 1))]
    passages = [*each.evidence[:1], *others] if each.evidence else hard[:2]
    pairs = (tokenizer.encode(each.turn.question, lines.text(p, each.life)) for p in passages)
    return Row([(pair.ids, pair.type_ids) for pair in pairs], bool(each.evidence))


def _loss(model: Any, batch: Sequence[Row]) -> torch.Tensor:
    total: torch.Tensor = torch.zeros((), device=model.device)
    for row in batch:
        ids, segments = (
            pad_sequence([torch.tensor(part) for part in parts], True).to(model.device)
            for parts in zip(*row.pairs, strict=True)
        )
        logits = model(input_ids=ids, token_type_ids=segments, attention_mask=ids != 0).logits[:, 0]
        choices = torch.cat([logits.new_zeros(1), logits])
        total = total - choices.log_softmax(0)[int(row.answered)]
    return total
