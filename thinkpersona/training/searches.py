"""Labelled turns beside the passages that our search really returns for them.

Those that don't answer are the hard negatives: the right topic, or the right deed by another.
"""

import math
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from thinkpersona.english import narration, words
from thinkpersona.graph.life import SOMEBODY, Life, Person, Statement, Voice
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard, State
from thinkpersona.library import models
from thinkpersona.tools.search import Search
from thinkpersona.training.labelled import touches
from thinkpersona.training.lives import LabelledLife, TurnLabel

_DEPTH = 16
_PENDING: State = "pending"
_NAMED = 0.6  # The graph doesn't always know who "he" is, so training mustn't either.


class Searched(NamedTuple):
    turn: TurnLabel
    life: Life
    evidence: list[Passage]  # that the reply is made from; the one with its key comes first
    others: list[Passage]  # that search found and that don't answer, the likeliest first


def searched(labelled: LabelledLife, rng: random.Random) -> Iterator[Searched]:
    """By the fused ranking, which finds them at a fraction of the reranker's cost."""
    local, life = models.local(), understood(labelled, rng)
    indexed = [(p, local.embed(p.window), _PENDING) for p in labelled.passages]
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SqliteStore(Path(scratch, "a"))) as store,
    ):
        store.put(Shard(labelled.source, indexed), local.embedder)
        search = Search(
            store=store, embed=local.embed, rerank=lambda *_: 0.0, use_graph=False, limit=_DEPTH
        )
        for turn in labelled.labels.turns:
            found = [hit.passage for hit in search.recall(turn.question)]
            yield from _sorted_out(turn, life, labelled.passages, found)


def resembling(labelled: LabelledLife, rng: random.Random) -> Iterator[Searched]:
    """By rare words in common and by the labelled topics, which takes no model."""
    life, passages = understood(labelled, rng), labelled.passages
    said = [words.content(passage.window) for passage in passages]
    counts = Counter(word for each in said for word in each)
    topics = [
        {
            t
            for story in labelled.labels.stories
            if story.span.overlaps(p.span)
            for t in story.topics
        }
        for p in passages
    ]
    for turn in labelled.labels.turns:
        asked = words.content(turn.question)
        likeness = {
            passage: sum(math.log(len(said) / counts[word]) for word in asked & its_words)
            + 2.5 * len(its_topics.intersection(turn.topics))
            + rng.random()
            for passage, its_words, its_topics in zip(passages, said, topics, strict=True)
        }
        found = sorted(passages, key=lambda passage: -likeness[passage])[:_DEPTH]
        yield from _sorted_out(turn, life, passages, found)


def _sorted_out(
    turn: TurnLabel, life: Life, passages: Sequence[Passage], found: Sequence[Passage]
) -> Iterator[Searched]:
    held = [passage for passage in passages if _held(passage, turn.evidence)]
    held.sort(key=lambda p: (-_held(p, [turn.key] if turn.key else []), -_held(p, turn.evidence)))
    fitting = [*turn.evidence, *turn.also]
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
        marked = [v for v, spans in labels.voices.items() if touches(sentence, spans)]
        voice: Voice = marked[0] if marked else "own"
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
