"""Tuning the reader on labelled turns, with the evidence among passages that don't answer.

Where the labels mark only sentences, the loss is the probability of any span inside them, so the
base model's taste in spans is kept. A false premise has no answer, but a sentence that refutes it.
"""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from peft import PeftModel
from tokenizers import Tokenizer
from torch.nn.functional import softplus

from thinkpersona.agent.weigh import reader
from thinkpersona.agent.weigh.reader import END, NEEDED, REFUTES, START
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.tools.lines import lines
from thinkpersona.training import encoders, loop, searches
from thinkpersona.training.labelled import touches
from thinkpersona.training.recipe import Recipe
from thinkpersona.training.searches import Searched

_NOWHERE = [0]


class Row(NamedTuple):
    ids: list[int]
    sentences: list[tuple[list[int], bool]]  # the tokens of each, and whether the reply tells it
    answer: list[int]
    refutation: list[int]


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
    model = encoders.with_head(recipe, [0.0, -1.5], keep_spans=True)
    head = model.get_base_model().qa_outputs
    if not encoders.goes_on(recipe):
        with torch.no_grad():  # What refutes a premise looks much like an answer.
            head.weight[REFUTES] = 0.5 * head.weight[START]
    task = loop.Task(
        model=model,
        train=training,
        validation=validation[: recipe.validation_examples],
        length=lambda row: len(row.ids),
        weight=lambda row: 1,
        loss=partial(_loss, model),
    )
    return loop.run(task, recipe, out, report)


def _rows(turns: Sequence[Searched], recipe: Recipe) -> list[Row]:
    tokenizer, rng = encoders.tokenizer(recipe, reader.MAX_TOKENS), random.Random(recipe.seed)
    return [_row(tokenizer, each, shown) for each in turns for shown in _shown(each, recipe, rng)]


def _shown(each: Searched, recipe: Recipe, rng: random.Random) -> Iterator[list[Passage]]:
    """The mix gives the mean number of examples for a turn of each verdict."""
    turn, evidence = each.turn, each.evidence[:2]
    name = "story" if turn.kind == "story" and turn.verdict == "stated" else turn.verdict
    for _ in searches.times(recipe.mix.get(name, 1.0), rng):
        room = rng.choice(recipe.passages) - len(evidence)
        if passages := [*evidence, *searches.distractors(each, room, rng)]:
            yield passages
    if turn.verdict == "stated" and each.others:
        for _ in searches.times(recipe.mix.get("missed", 0.0), rng):
            yield searches.distractors(each, rng.choice(recipe.passages), rng)


def _row(tokenizer: Tokenizer, each: Searched, passages: list[Passage]) -> Row:
    turn = each.turn
    together = next(reader.together(lines(passage, each.life) for passage in passages))
    shown = reader.window(turn.question, together)
    encoding = tokenizer.encode(shown.question, shown.context)
    sentences, found, keyed = [], [], []
    for span, sentence in shown.sentences:
        if tokens := reader.tokens_of(encoding, span):
            sentences.append((tokens, touches(sentence, [*turn.evidence, *turn.also])))
            found += tokens * sentences[-1][1]
            if turn.key and touches(sentence, [turn.key]):
                key = sentence.quote[
                    turn.key.start - sentence.start : turn.key.end - sentence.start
                ]
                at = shown.context.find(key, *span)
                keyed = reader.tokens_of(encoding, Span(at, at + len(key))) if at >= 0 else tokens
    answer = (keyed or found) if turn.verdict == "stated" else []
    refutation = found if turn.verdict in ("denied", "other") else []
    return Row(encoding.ids, sentences, answer or _NOWHERE, refutation or _NOWHERE)


def _loss(model: PeftModel, batch: Sequence[Row]) -> torch.Tensor:
    scores = encoders.scores(model, [row.ids for row in batch]).float()  # (rows, tokens, outputs)
    # (rows, sentences, tokens), where the first three "sentences" are those of `chosen`
    marks = np.zeros((len(batch), 3 + max(len(r.sentences) for r in batch), scores.shape[1]), bool)
    signs = np.zeros(marks.shape[:2], np.float32)
    for n, row in enumerate(batch):
        chosen = ([0, *(t for ts, _ in row.sentences for t in ts)], row.answer, row.refutation)
        for at, tokens in enumerate((*chosen, *(tokens for tokens, _ in row.sentences))):
            marks[n, at, tokens] = True
        signs[n, 3 : 3 + len(row.sentences)] = [-1 if told else 1 for _, told in row.sentences]
    within, sign = (torch.from_numpy(each).to(scores.device) for each in (marks, signs))
    anywhere, answer, refutation = (
        scores.masked_fill(~within[:, at, :, None], -torch.inf).logsumexp(1) for at in range(3)
    )
    needed = (scores[:, None, :, NEEDED] * within).sum(2) / within.sum(2).clamp(min=1)
    return (
        (anywhere - answer)[:, [START, END]].mean(1).sum()
        + 0.7 * (anywhere - refutation)[:, REFUTES].sum()
        + 0.2 * (softplus(sign * needed) * sign.abs()).sum()
    )
