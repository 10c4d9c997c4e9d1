"""Labelled turns beside the passages that our search really returns for them.

Those that don't answer are the hard negatives: the right topic, or the right deed by another.
"""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from thinkpersona.english import narration, words
from thinkpersona.graph.life import SOMEBODY, Life, Person, Statement
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard
from thinkpersona.library import models
from thinkpersona.tools.search import Search
from thinkpersona.training.labelled import touches
from thinkpersona.training.lives import LabelledLife, TurnLabel

_DEPTH = 16
_NAMED = 0.6  # The graph doesn't always know who "he" is, so training mustn't either.


class Searched(NamedTuple):
    turn: TurnLabel
    life: Life
    evidence: list[Passage]  # that the reply is made from; the one with its key comes first
    others: list[Passage]  # that search found and that don't answer, the likeliest first


def searched(labelled: LabelledLife, rng: random.Random) -> Iterator[Searched]:
    local, life = models.local(), understood(labelled, rng)
    with tempfile.TemporaryDirectory() as scratch, closing(SqliteStore(Path(scratch, "a"))) as store:
        indexed = [(p, local.embed(p.window), "pending") for p in labelled.passages]
        store.put(Shard(labelled.source, indexed), local.embedder)  # type: ignore[arg-type]
        # The fused ranking finds them at a fraction of the reranker's cost.
        search = Search(
            store=store, embed=local.embed, rerank=lambda *_: 0.0, use_graph=False, limit=_DEPTH
        )
        for turn in labelled.labels.turns:
            held = [p for p in labelled.passages if _held(p, turn.evidence)]
            held.sort(key=lambda p: (-_held(p, [turn.key] if turn.key else []), -_held(p, turn.evidence)))
            fitting = [*turn.evidence, *turn.also]
            found = (hit.passage for hit in search.recall(turn.question))
            others = [p for p in found if not _held(p, fitting) and not _leads(p, fitting)]
            if held or turn.verdict == "unknown":
                yield Searched(turn, life, held, others)


def understood(labelled: LabelledLife, rng: random.Random) -> Life:
    """The labels in place of the analyst's marks."""
    labels = labelled.labels
    said = [(p, sentence) for p in labelled.passages for sentence in p.sentences]
    told = narration.as_self((words.spoken(s.quote) for _, s in said), labels.name)
    statements = []
    for (passage, sentence), text in zip(said, told, strict=True):
        voice = next((v for v, spans in labels.voices.items() if touches(sentence, spans)), "own")
        who = next((o.who for o in labels.others if touches(sentence, o.spans)), "")
        about = who if not who or rng.random() < _NAMED else SOMEBODY
        statements.append(
            Statement(cited=sentence, passage=passage.id, told=text, voice=voice, about=about)
        )
    people = tuple(Person(id=other.who, name=other.who) for other in labels.others)
    return Life(statements=tuple(statements), people=people)


def _held(passage: Passage, spans: Sequence[Span]) -> int:
    """How many of their characters it holds."""
    start, end = passage.span
    return sum(max(min(end, span.end) - max(start, span.start), 0) for span in spans)


def _leads(passage: Passage, spans: list[Span]) -> bool:
    return bool(passage.lead and touches(passage.lead, spans))
