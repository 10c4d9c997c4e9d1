"""Tuning the reader on labelled turns, with the evidence among passages that don't answer.

Where the labels mark only sentences, the loss is the probability of any span inside them, so the
base model's taste in spans is kept. A false premise has no answer, but a sentence that refutes it.
"""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import PeftModel
from tokenizers import Tokenizer
from torch.nn.functional import softplus

from thinkpersona.agent.weigh import reader
from thinkpersona.agent.weigh.reader import END, NEEDED, REFUTES, START
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.tools.lines import lines
from thinkpersona.training import encoders, lives, loop, searches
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
    data: Path, recipe: Recipe, out: Path, report: loop.Report, texts: Path | None = None
) -> dict[str, Any]:
    labelled, rng = lives.either(data, texts, recipe.rounds), random.Random(recipe.seed)
    tokenizer = encoders.tokenizer(recipe, reader.MAX_TOKENS)
    held = min(recipe.validation_narrators, len(labelled) - 1)
    validation, training = (
        [
            _row(tokenizer, each, passages)
            for life in part
            for each in searches.resembling(life, rng)
            for passages in _shown(each, recipe, rng)
        ]
        for part in (labelled[:held], labelled[held:])
    )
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


def _shown(each: Searched, recipe: Recipe, rng: random.Random) -> Iterator[list[Passage]]:
    """The mix gives the mean number of examples for a turn of each verdict."""
    turn = each.turn
    name = "story" if turn.kind == "story" and turn.verdict == "stated" else turn.verdict
    for again in range(int(recipe.mix.get(name, 1.0) + rng.random())):
        evidence = each.evidence[:2]
        room = rng.choice(recipe.passages) - len(evidence)
        if passages := [*evidence, *each.others[2 * again :][: max(room, 0)]]:
            yield passages
    if turn.verdict == "stated" and each.others and rng.random() < recipe.mix.get("missed", 0.0):
        yield each.others[:2]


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
    scores = encoders.scores(model, [row.ids for row in batch])
    total = scores.new_zeros(())
    for row, logits in zip(batch, scores, strict=True):  # (tokens, outputs)
        anywhere = logits[[0, *(t for tokens, _ in row.sentences for t in tokens)]].logsumexp(0)
        total = total + (anywhere - logits[row.answer].logsumexp(0))[[START, END]].mean()
        total = total + 0.7 * (anywhere - logits[row.refutation].logsumexp(0))[REFUTES]
        for tokens, needed in row.sentences:
            odds = logits[tokens, NEEDED].mean()
            total = total + 0.2 * softplus(-odds if needed else odds)
    return total
