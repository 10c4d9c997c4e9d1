"""Tuning the listener on visitors' messages, and on new ones that are put together from them."""

import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import PeftModel
from pydantic import BaseModel
from tokenizers import Tokenizer
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from thinkpersona.agent.understand import listener
from thinkpersona.agent.understand.listener import ACTS, KINDS
from thinkpersona.graph.schema import Span
from thinkpersona.graph.topics import TOPICS
from thinkpersona.system import forms
from thinkpersona.training import encoders, lives, loop
from thinkpersona.training.recipe import Recipe

_REMARKS = ("greet", "thanks", "wow", "laugh", "okay", "sympathy", "share", "trouble")
_TOPIC_WEIGHT = 3.0


class _Message(BaseModel):
    """`act` is one of the listener's, a kind of question, `follow` or `two`."""

    act: str
    topics: list[str] = []
    say: str
    asks: list[Span] = []


class _Asked(NamedTuple):
    """A question in a message. What is None was not labelled."""

    span: Span
    kind: str | None = None
    topics: list[str] | None = None
    leans: bool | None = None
    own: bool | None = None


class _Said(NamedTuple):
    text: str
    act: str
    asked: list[_Asked]


class Row(NamedTuple):
    ids: list[int]
    act: int
    asked: list[tuple[list[int], _Asked]]  # each question's tokens


def train(
    data: Path, recipe: Recipe, out: Path, report: loop.Report, texts: Path | None = None
) -> dict[str, Any]:
    rng = random.Random(recipe.seed)
    said = [_invented(m) for m in forms.rows(_Message, data / "messages.jsonl")]
    said += [
        turn for life in lives.either(data, texts, recipe.rounds) for turn in _turns(life.labels)
    ]
    rng.shuffle(said)
    held, said = said[: recipe.validation_examples], said[recipe.validation_examples :]
    # Each pass gets its own typos, and acts with few examples come up more often.
    often = [*said, *(each for each in said if each.act != "ask")]
    passes = range(recipe.epochs)
    varied = [_typed(each, rng) for _ in passes for each in (*often, *_joined(said, rng))]

    tokenizer = encoders.tokenizer(recipe, listener.MAX_TOKENS)
    biases = [0.0] * listener.TOPIC.start + [-3.0] * len(TOPICS) + [-1.5, 0.5, 1.0, -2.0]
    model = encoders.with_head(recipe, biases)
    task = loop.Task(
        model=model,
        train=[_row(tokenizer, each) for each in varied],
        validation=[_row(tokenizer, each) for each in held],
        length=lambda row: len(row.ids),
        weight=lambda row: 1,
        loss=partial(_loss, model),
    )
    return loop.run(task, recipe.model_copy(update={"epochs": 1}), out, report)


def _invented(message: _Message) -> _Said:
    spans = message.asks or [Span(0, len(message.say))]
    if message.act in ACTS:
        return _Said(message.say, message.act, [])
    if message.act in KINDS:
        leans = False if message.act == "story" else None
        asked = [_Asked(span, message.act, message.topics or None, leans) for span in spans]
    else:
        asked = [_Asked(span, leans=message.act == "follow" or None) for span in spans]
    return _Said(message.say, "ask", asked)


def _turns(labels: lives.Labels) -> Iterator[_Said]:
    others = [span for other in labels.others for span in other.spans]
    for turn in labels.turns:
        answer = [turn.key] if turn.key else turn.evidence
        own = None if turn.verdict == "unknown" else True
        if turn.verdict == "stated":
            own = not any(span.overlaps(other) for span in answer for other in others)
        topics = None if turn.standalone else turn.topics
        spans = turn.asks or [Span(0, len(turn.say))]
        asked = [_Asked(span, turn.kind, topics, bool(turn.standalone), own) for span in spans]
        yield _Said(turn.say, "ask", asked)


def _joined(said: Sequence[_Said], rng: random.Random) -> Iterator[_Said]:
    """A remark or another question before a question, and a remark before another act."""
    questions = [each for each in said if len(each.asked) == 1]
    remarks = [each for each in said if each.act in _REMARKS]
    brief = [each for each in remarks if len(each.text) < 22 and each.act != "trouble"]
    others = [each for each in said if each.act in ("more", "another", "real", "crisis", "menu")]
    for _ in range(len(questions) // 12):
        asking = rng.choice(remarks if rng.random() < 0.7 else questions), rng.choice(questions)
        for first, second in (asking, (rng.choice(brief), rng.choice(others)))[: rng.randint(1, 2)]:
            glue = " " if not first.text[-1].isalnum() else rng.choice((". ", ", ", " "))
            at = len(first.text + glue)
            moved = [
                a._replace(span=Span(a.span.start + at, a.span.end + at)) for a in second.asked
            ]
            yield _Said(first.text + glue + second.text, second.act, [*first.asked, *moved])


def _typed(said: _Said, rng: random.Random) -> _Said:
    """As typed in haste. The length stays, so the spans do."""
    text, at = said.text, rng.randrange(max(len(said.text) - 1, 1))
    if rng.random() < 0.15 and len(text) > 12 and text[at : at + 2].isalpha():
        text = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
    return said._replace(text=text.replace("?", " ") if rng.random() < 0.2 else text)


def _row(tokenizer: Tokenizer, said: _Said) -> Row:
    encoding = tokenizer.encode(said.text)
    spans = list(enumerate(Span(*offsets) for offsets in encoding.offsets))
    asked = [([n for n, span in spans if span.overlaps(each.span)], each) for each in said.asked]
    return Row(encoding.ids, ACTS.index(said.act), [each for each in asked if each[0]])


def _loss(model: PeftModel, batch: Sequence[Row]) -> torch.Tensor:
    scores = encoders.scores(model, [row.ids for row in batch])  # (rows, tokens, outputs)
    pooling = scores.new_zeros(len(batch), scores.shape[1])
    marks = scores.new_zeros(*pooling.shape, 2)  # inside a question, and opening one
    for n, row in enumerate(batch):
        pooling[n, 1 : len(row.ids) - 1] = 1 / max(len(row.ids) - 2, 1)
        for tokens, _ in row.asked:
            marks[n, tokens, 0] = marks[n, tokens[0], 1] = 1
    acts = torch.einsum("rt,rto->ro", pooling, scores[..., listener.ACT])
    wanted = torch.tensor([row.act for row in batch], device=scores.device)
    total = cross_entropy(acts, wanted, reduction="sum", label_smoothing=0.03)
    asks = (wanted == ACTS.index("ask"))[:, None, None]
    edges = scores[..., listener.INSIDE :]
    total += 3 * _surprise(edges, marks, pooling[..., None] * asks)

    found = [(n, tokens, asked) for n, row in enumerate(batch) for tokens, asked in row.asked]
    if not found:
        return total
    pooling = scores.new_zeros(len(found), *pooling.shape)
    targets, weights = scores.new_zeros(2, len(found), listener.OUTPUTS)
    for at, (n, tokens, asked) in enumerate(found):
        pooling[at, n, tokens] = 1 / len(tokens)
        if asked.topics is not None:
            weights[at, listener.TOPIC] = 1
            for topic in asked.topics:
                column = listener.TOPIC.start + list(TOPICS).index(topic)
                targets[at, column], weights[at, column] = 1, _TOPIC_WEIGHT
        for column, flag in ((listener.LEANS, asked.leans), (listener.OWN, asked.own)):
            targets[at, column], weights[at, column] = float(bool(flag)), float(flag is not None)
    pooled = torch.einsum("qrt,rto->qo", pooling, scores)
    kinds = [KINDS.index(asked.kind) if asked.kind else -100 for *_, asked in found]
    wanted = torch.tensor(kinds, device=scores.device)
    total += cross_entropy(pooled[:, listener.KIND], wanted, reduction="sum")
    return total + 0.5 * _surprise(pooled, targets, weights)


def _surprise(logits: torch.Tensor, targets: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    return (binary_cross_entropy_with_logits(logits, targets, reduction="none") * weights).sum()
