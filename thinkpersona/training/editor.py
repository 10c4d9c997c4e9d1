"""Tuning the editor on sentences that were each judged alone."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import PeftModel
from tokenizers import Tokenizer
from torch.nn.functional import binary_cross_entropy_with_logits

from thinkpersona.agent.weigh import editor
from thinkpersona.agent.weigh.editor import Sound
from thinkpersona.english import tidying
from thinkpersona.errors import InputError
from thinkpersona.training import encoders, lives, loop, searches
from thinkpersona.training.recipe import Recipe

_USUAL = [-0.9, 0.5, -2.5, -3.0]  # the log-odds of each of a `Sound`
_WEIGHTS = [1.5, 0.7, 1.5, 1.0]


class Row(NamedTuple):
    ids: list[int]
    sound: Sound


def train(
    data: Path, recipe: Recipe, out: Path, report: loop.Report, texts: Path | None = None
) -> dict[str, Any]:
    labelled, tokenizer = lives.load(data, texts), encoders.tokenizer(recipe, editor.MAX_TOKENS)
    held = min(recipe.validation_narrators, len(labelled) - 1)
    validation, training = (
        [row for life in part for row in _rows(life, tokenizer)]
        for part in (labelled[:held], labelled[held:])
    )
    if not training:
        raise InputError(f"No life in {data} has `sounds`. See docs/training.md for the form.")
    model = encoders.with_head(recipe, _USUAL)
    task = loop.Task(
        model=model,
        train=training,
        validation=validation[: recipe.validation_examples],
        length=lambda row: len(row.ids),
        weight=lambda row: 1,
        loss=partial(_loss, model),
    )
    return loop.run(task, recipe, out, report)


def _rows(life: lives.LabelledLife, tokenizer: Tokenizer) -> Iterator[Row]:
    labels = {start: label for label, starts in life.labels.sounds.items() for start in starts}
    for said in searches.understood(life, random.Random(0)).statements:
        if label := labels.get(said.cited.start):
            ids = tokenizer.encode(editor.shown(tidying.without_notes(said.told))).ids
            yield Row(ids, Sound(*(float(mark in label) for mark in "A20H")))


def _loss(model: PeftModel, batch: Sequence[Row]) -> torch.Tensor:
    scores = encoders.scores(model, [row.ids for row in batch])
    means = torch.stack(
        [each[: len(row.ids)].mean(0) for row, each in zip(batch, scores, strict=True)]
    )
    wanted, weights = means.new_tensor([row.sound for row in batch]), means.new_tensor(_WEIGHTS)
    return binary_cross_entropy_with_logits(means, wanted, weights, reduction="sum")
