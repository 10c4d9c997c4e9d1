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
from torch.nn.functional import cross_entropy, pad
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from thinkpersona.gguf import hub
from thinkpersona.tools import lines
from thinkpersona.training import encoders, loop, searches
from thinkpersona.training.recipe import Recipe
from thinkpersona.training.searches import Searched

_MAX_TOKENS = 160


class Row(NamedTuple):
    pairs: list[tuple[list[int], list[int]]]  # the ids and segments of each
    answered: bool  # by the first


def train(
    data: Path,
    recipe: Recipe,
    out: Path,
    report: loop.Report,
    texts: Path | None = None,
    also: Sequence[Path] = (),
) -> dict[str, Any]:
    training, validation = searches.apart([data, *also], texts, recipe, report)
    return _tune(_rows(training, recipe), _rows(validation, recipe), recipe, out, report)


def _tune(
    training: list[Row], validation: list[Row], recipe: Recipe, out: Path, report: loop.Report
) -> dict[str, Any]:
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


def _rows(turns: Sequence[Searched], recipe: Recipe) -> list[Row]:
    """The mix gives the mean number of examples for a turn of each verdict."""
    tokenizer, rng = encoders.tokenizer(recipe, _MAX_TOKENS), random.Random(recipe.seed)
    rows = []
    for each in (each for each in turns if each.others):
        for again in searches.times(recipe.mix.get(each.turn.verdict, 1.0), rng):
            answer = [rng.choice(each.evidence[:2])] if again % 2 and each.evidence else []
            answer = answer or each.evidence[:1]
            others = searches.distractors(each, rng.choice(recipe.passages) - len(answer), rng)
            texts = (lines.text(passage, each.life) for passage in (*answer, *others))
            pairs = (tokenizer.encode(each.turn.question, text) for text in texts)
            rows.append(Row([(pair.ids, pair.type_ids) for pair in pairs], bool(answer)))
    return rows


def _loss(model: Any, batch: Sequence[Row]) -> torch.Tensor:
    ids, segments = (
        pad_sequence([torch.tensor(part) for part in parts], True).to(model.device)
        for parts in zip(*(pair for row in batch for pair in row.pairs), strict=True)
    )
    logits = model(input_ids=ids, token_type_ids=segments, attention_mask=ids != 0).logits[:, 0]
    by_row = logits.float().split([len(row.pairs) for row in batch])
    choices = pad(pad_sequence(list(by_row), True, -torch.inf), (1, 0))
    right = torch.tensor([int(row.answered) for row in batch], device=model.device)
    return cross_entropy(choices, right, reduction="sum")
