"""Tuning the reader on labelled interviews, against the passages that our search really returns.

The labels mark whole sentences, so the loss is the probability of any span inside them: the
base model's taste in spans is kept. A third output, read at the first token, learns whether the
evidence denies the question's premise.
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, PeftModel
from tokenizers import Tokenizer
from transformers import AutoModelForQuestionAnswering

from thinkpersona.agent import reader
from thinkpersona.english import words
from thinkpersona.gguf import convert_encoder, encoder, hub
from thinkpersona.graph.schema import Passage
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard
from thinkpersona.library import models
from thinkpersona.tools.search import Search
from thinkpersona.training import labelled, loop
from thinkpersona.training.labelled import Interview, Qra
from thinkpersona.training.recipe import Recipe

_CORRECTION_WEIGHT = 2.0


class Row(NamedTuple):
    ids: list[int]
    context: list[int]  # the tokens that may be an answer
    answer: list[int]  # those that are one; [0] for none
    corrects: bool


def train(data: Path, recipe: Recipe, out: Path, report: loop.Report) -> dict[str, Any]:
    interviews = labelled.load(data)
    rng = random.Random(recipe.seed)
    rng.shuffle(interviews)
    base = hub.fetch(recipe.base)
    tokenizer = Tokenizer.from_str(convert_encoder.tokenizer_json(base))
    encoder.prepare(tokenizer, reader.MAX_TOKENS)
    held = min(recipe.validation_narrators, len(interviews) - 1)
    report(f"Searching {len(interviews)} interviews for distractors")
    validation, training = (
        [row for interview in part for row in _rows(interview, tokenizer, recipe, rng)]
        for part in (interviews[:held], interviews[held:])
    )

    torch.manual_seed(recipe.seed)
    plain = AutoModelForQuestionAnswering.from_pretrained(base, dtype=torch.float32)
    spans = plain.qa_outputs
    plain.qa_outputs = torch.nn.Linear(spans.in_features, 3)
    with torch.no_grad():
        plain.qa_outputs.weight.copy_(torch.cat([spans.weight, 0 * spans.weight[:1]]))
        plain.qa_outputs.bias.copy_(torch.cat([spans.bias, torch.tensor([-1.0])]))
    depth = plain.config.num_hidden_layers
    config = LoraConfig(
        r=recipe.rank,
        lora_alpha=recipe.alpha,
        target_modules=["query", "key", "value", "dense"],
        layers_to_transform=list(range(depth))[-(recipe.top_layers or depth) :],
        modules_to_save=["qa_outputs"],
    )
    model = PeftModel(plain, config).to(loop.device())
    model.peft_config["default"].base_model_name_or_path = recipe.base
    task = loop.Task(
        model=model,
        train=training,
        validation=validation,
        length=lambda row: len(row.ids),
        weight=lambda row: 1,
        loss=partial(_loss, plain),
    )
    return loop.run(task, recipe, out, report)


def _rows(
    interview: Interview, tokenizer: Tokenizer, recipe: Recipe, rng: random.Random
) -> Iterator[Row]:
    local = models.local()
    with tempfile.TemporaryDirectory() as scratch:
        store = SqliteStore(Path(scratch, "interview.sqlite"))
        shard = Shard(
            interview.source, [(p, local.embed(p.window), "pending") for p in interview.passages]
        )
        store.put(shard, local.embedder)
        # The fused ranking is enough to find distractors, at a fraction of the reranker's cost.
        search = Search(store=store, embed=local.embed, rerank=lambda *_: 0.0, use_graph=False)
        for qra in interview.qra:
            if qra.verdict == "chat":
                continue
            found = [hit.passage for hit in search.recall(qra.argument, qra.standalone)]
            gold = _gold(interview, qra)
            others = [passage for passage in found if passage not in gold]
            if qra.verdict in ("stated", "corrected"):
                telling = [p for p in gold if gold[p] >= 0.7 * max(gold.values())]
                yield from (_row(tokenizer, qra, p, answers=True) for p in telling[:2])
            else:
                others = (
                    found  # An inference's evidence is near the question, but doesn't answer it.
                )
            # The mix gives the mean number of unanswering passages for a question of each verdict.
            count = int(recipe.mix.get(qra.verdict, 1.0) + rng.random())
            yield from (_row(tokenizer, qra, p, answers=False) for p in others[:count])
        store.close()


def _gold(interview: Interview, qra: Qra) -> dict[Passage, int]:
    """The passages that show any evidence, and how much of the answer each holds; most first."""
    wanted = words.content(f"{qra.standalone} {qra.answer}")
    held = {}
    for passage in interview.passages:
        shown = filter(None, (passage.lead, *passage.sentences))
        if marked := [s.quote for s in shown if labelled.touches(s, qra.spans)]:
            held[passage] = len(wanted & words.content(" ".join(marked)))
    return dict(sorted(held.items(), key=lambda item: -item[1]))


def _row(tokenizer: Tokenizer, qra: Qra, passage: Passage, *, answers: bool) -> Row:
    shown = reader.window(qra.standalone, passage)
    encoding = tokenizer.encode(shown.question, shown.context)
    tokens = {
        sentence: reader.tokens_of(encoding.offsets, encoding.sequence_ids, span)
        for span, sentence in shown.sentences
    }
    marked = [t for s in tokens if answers and labelled.touches(s, qra.spans) for t in tokens[s]]
    context = [token for sentence in tokens.values() for token in sentence]
    return Row(encoding.ids, context, marked or [0], qra.verdict == "corrected")


def _loss(model: Any, batch: Sequence[Row]) -> torch.Tensor:
    padding = model.config.pad_token_id
    rows = [torch.tensor(row.ids) for row in batch]
    ids = torch.nn.utils.rnn.pad_sequence(rows, True, padding).to(model.device)
    states = model.base_model(input_ids=ids, attention_mask=ids != padding).last_hidden_state
    total: torch.Tensor = states.new_zeros(())
    for row, logits in zip(batch, model.qa_outputs(states), strict=True):  # (tokens, 3)
        anywhere = logits[[0, *row.context], :2].logsumexp(0)
        total = total + (anywhere - logits[row.answer, :2].logsumexp(0)).mean()
        if row.answer != [0]:
            surprise = torch.nn.functional.softplus(-logits[0, 2] if row.corrects else logits[0, 2])
            total = total + surprise * (_CORRECTION_WEIGHT if row.corrects else 1.0)
    return total
