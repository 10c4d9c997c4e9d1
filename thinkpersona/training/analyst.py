"""Tuning the analyst on labelled lives.

Rare labels weigh more in the loss, and the same weight is added to their logits there. So the
model ranks them well, and what it gives afterwards is still a chance.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import PeftModel
from tokenizers import Tokenizer

from thinkpersona.english import words
from thinkpersona.graph.marks import PHRASE_KINDS
from thinkpersona.graph.schema import Citation, Span, touches
from thinkpersona.graph.topics import TOPICS
from thinkpersona.graph_builder.life import analyst
from thinkpersona.graph_builder.life.analyst import OF_SENTENCES, VOICES
from thinkpersona.training import encoders, labelled, lives, loop
from thinkpersona.training.lives import LabelledLife, Labels
from thinkpersona.training.recipe import Recipe

_SENTENCE = len(OF_SENTENCES)
_TOPICS = slice(_SENTENCE - len(TOPICS), _SENTENCE)
_TOPIC_SHARE = 0.5
_PHRASE_SHARES = {"name": 0.25, "tie": 0.3, "title": 0.05}
_PERIOD_SHARE = 0.35
_MAX_BOOST = 5.0
_PROTOTYPES = 8


class Row(NamedTuple):
    ids: list[int]
    sentences: list[list[int]]  # each one's tokens
    targets: list[list[float]]  # (sentences, OF_SENTENCES)
    phrases: list[tuple[int, int]]  # a token, and the kind of phrase that it is in


def train(
    data: Path, recipe: Recipe, out: Path, report: loop.Report, texts: Path | None = None
) -> dict[str, Any]:
    found = lives.load(data, texts)
    held = min(recipe.validation_narrators, len(found) - 1)
    tokenizer = encoders.tokenizer(recipe, analyst.MAX_TOKENS)
    rng = random.Random(recipe.seed)
    rows = _drawn([list(_rows(life, tokenizer)) for life in found[held:]], recipe, rng)
    validation = [row for life in found[:held] for row in _rows(life, tokenizer)]
    rates = _rates(rows)
    model = encoders.with_head(recipe, rates.logit().tolist())
    _aim_topics(model, tokenizer, found[held:], rows[:12], rng)
    boosts = (0.15 / rates).sqrt().clamp(1, _MAX_BOOST).to(loop.device())
    task = loop.Task(
        model=model,
        train=rows,
        validation=rng.sample(validation, min(len(validation), recipe.validation_examples)),
        length=lambda row: len(row.ids),
        weight=lambda row: len(row.sentences),
        loss=partial(_loss, model, boosts),
    )
    return loop.run(task, recipe, out, report)


def targets(labels: Labels, sentence: Citation) -> list[float]:
    story = next((story for story in labels.stories if touches(sentence, story.span)), None)
    of = {
        voice: float(labelled.touches(sentence, labels.voices.get(voice, []))) for voice in VOICES
    }
    found: dict[str, float] = {str(voice): value for voice, value in of.items()}
    found["other"] = float(any(labelled.touches(sentence, other.spans) for other in labels.others))
    if story:
        found["opens"] = float(sentence.start <= story.span.start)
        found["worth"] = story.worth / 2
        found["core"] = float(labelled.touches(sentence, story.core))
        for rank, topic in enumerate(story.topics):
            found[topic] = (0.85 if rank else 1.0) * (1.0 if found["core"] else 0.8)
    return [found.get(name, 0.0) for name in OF_SENTENCES]


def phrases(life: LabelledLife, sentence: Citation) -> Iterator[tuple[str, Span]]:
    """In the sentence as spoken. A name or a tie is labelled once, and holds wherever it stands."""
    labels, text, said = life.labels, life.source.text, words.spoken(sentence.quote)
    wanted = [("name", name) for person in labels.people for name in person.names]
    wanted += [("tie", p.at.of(text)) for p in labels.people if p.at and touches(sentence, p.at)]
    ties = (p.at.of(text) for p in labels.people if p.at)
    mine = [tie[1:] for tie in ties if tie.lower().startswith("my ")]
    wanted += [("tie", f"{capital}{tie}") for tie in mine for capital in "mM"]
    wanted += [(p.kind, p.what.of(text)) for p in labels.periods if touches(sentence, p.what)]
    titles = filter(None, (story.title for story in labels.stories))
    wanted += [("title", title.of(text)) for title in titles if touches(sentence, title)]
    for kind, phrase in wanted:
        if (sought := words.spoken(phrase)) and sought in said:
            for match in re.finditer(rf"(?<!\w){re.escape(sought)}(?!\w)", said):
                yield kind, Span(*match.span())


def _rows(life: LabelledLife, tokenizer: Tokenizer) -> Iterator[Row]:
    """A window from each passage on, so that a sentence is met in several settings."""
    said = [sentence for passage in life.passages for sentence in passage.sentences]
    known = {s: (targets(life.labels, s), list(phrases(life, s))) for s in said}
    for part in life.labels.within:
        passages = [passage for passage in life.passages if passage.span.overlaps(part)]
        for start in range(len(passages)):
            before = passages[start - 1] if start else None
            window = analyst.window(analyst.run(passages, start), before)
            encoding = tokenizer.encode(analyst.shown(window))
            offsets, row = encoding.offsets, Row(encoding.ids, [], [], [])
            for span, sentence in window.sentences:
                if tokens := analyst.tokens_of(offsets, span):
                    row.sentences.append(tokens)
                    row.targets.append(known[sentence][0])
                for kind, (first, last) in known[sentence][1]:
                    inside = analyst.tokens_of(offsets, Span(span.start + first, span.start + last))
                    row.phrases.extend((token, PHRASE_KINDS.index(kind)) for token in inside)
            if row.sentences:
                yield row


def _drawn(by_life: Sequence[Sequence[Row]], recipe: Recipe, rng: random.Random) -> list[Row]:
    """More often from short lives, from good stories and from rare topics than from filler."""
    rows = [row for life in by_life for row in life]
    means = torch.stack([torch.tensor(row.targets).mean(0) for row in rows])  # (rows, outputs)
    rarity = (means[:, _TOPICS] / means[:, _TOPICS].mean(0).clamp(min=1e-3).sqrt()).sum(1)
    worth = means[:, OF_SENTENCES.index("worth")]
    shortness = torch.tensor([max(len(life), 15) ** -0.35 for life in by_life for _ in life])
    periods = range(PHRASE_KINDS.index("job"), PHRASE_KINDS.index("title"))
    dated = torch.tensor([any(kind in periods for _, kind in row.phrases) for row in rows])
    weights = shortness * (0.2 + 0.5 * worth + 0.6 * rarity / rarity.mean().clamp(1e-3) + dated / 2)
    lengths = torch.tensor([len(row.ids) for row in rows])
    wanted = recipe.steps * recipe.batch_tokens * 0.85 if recipe.steps else float(lengths.sum())
    copies = (weights * max(wanted, 4096) / (weights * lengths).sum()).tolist()
    drawn = [row for row, n in zip(rows, copies, strict=True) for _ in range(int(n + rng.random()))]
    rng.shuffle(drawn)
    return drawn


def _rates(rows: Sequence[Row]) -> torch.Tensor:
    """How common each output's label is."""
    sentences = torch.tensor([target for row in rows for target in row.targets]).mean(0)
    counts = Counter(kind for row in rows for _, kind in row.phrases)
    tokens = torch.tensor([counts[kind] for kind in range(len(PHRASE_KINDS))])
    return torch.cat([sentences, tokens / sum(len(row.ids) for row in rows)]).clamp(1e-3, 0.9)


@torch.no_grad()
def _aim_topics(
    model: PeftModel,
    tokenizer: Tokenizer,
    found: Sequence[LabelledLife],
    sample: Sequence[Row],
    rng: random.Random,
) -> None:
    """Point each topic's output at its stories' embeddings: a rare one has too few to learn by."""

    def states(ids: Sequence[int]) -> torch.Tensor:
        body = model.get_base_model().base_model
        hidden: torch.Tensor = body(torch.tensor([ids], device=loop.device())).last_hidden_state
        return hidden[0]

    aims = []
    for topic, (subject, question) in TOPICS.items():
        told = [
            words.spoken(" ".join(span.of(life.source.text) for span in story.core))[:240]
            for life in found
            for story in life.labels.stories
            if story.topics[:1] == [topic]
        ]
        told = [*rng.sample(told, min(len(told), _PROTOTYPES)), subject, question]
        embedded = torch.stack([states(tokenizer.encode(text).ids).mean(0) for text in told])
        aims.append(torch.nn.functional.normalize(embedded).mean(0))
    weight = torch.stack(aims) - torch.stack(aims).mean(0)  # (topics, width)
    scores = torch.cat([states(row.ids) for row in sample]) @ weight.T
    weight, centre = weight / scores.std(0)[:, None], scores.mean(0) / scores.std(0)
    head = {n.rpartition(".")[2]: p for n, p in model.named_parameters() if "to_save" in n}
    head["weight"][_TOPICS] = weight
    head["bias"][_TOPICS] -= centre + 0.5


def _loss(model: PeftModel, boosts: torch.Tensor, batch: Sequence[Row]) -> torch.Tensor:
    shares = torch.ones_like(boosts)
    shares[_TOPICS] = _TOPIC_SHARE
    shares[_SENTENCE:] = torch.tensor([_PHRASE_SHARES.get(k, _PERIOD_SHARE) for k in PHRASE_KINDS])

    def surprise(logits: torch.Tensor, wanted: torch.Tensor, outputs: slice) -> torch.Tensor:
        return torch.nn.functional.binary_cross_entropy_with_logits(
            logits[:, outputs] + boosts[outputs].log(),
            wanted,
            weight=shares[outputs],
            pos_weight=boosts[outputs],
            reduction="sum",
        )

    total = boosts.new_zeros(())
    for row, logits in zip(batch, encoders.scores(model, [r.ids for r in batch]), strict=True):
        means = torch.stack([logits[tokens].mean(0) for tokens in row.sentences])
        total = total + surprise(means, means.new_tensor(row.targets), slice(_SENTENCE))
        inside = logits.new_zeros(len(logits), len(PHRASE_KINDS))
        for token, kind in row.phrases:
            inside[token, kind] = 1
        own = [token for tokens in row.sentences for token in tokens]
        total = total + surprise(logits[own], inside[own], slice(_SENTENCE, None))
    return total
