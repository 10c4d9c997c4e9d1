"""Labelled turns beside the passages that our search really returns for them.

Those that don't answer are the hard negatives: the right topic, or the right deed by another.
"""

import math
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from thinkpersona.english import narration, words
from thinkpersona.graph.life import SOMEBODY, Life, Person, Statement, Voice
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard, State
from thinkpersona.library import models
from thinkpersona.tools.search import Search
from thinkpersona.training import lives
from thinkpersona.training.labelled import touches
from thinkpersona.training.lives import LabelledLife, TurnLabel
from thinkpersona.training.recipe import Recipe

_DEPTH = 12
_PENDING: State = "pending"
_NAMED = 0.6  # The graph doesn't always know who "he" is, so training mustn't either.


class Searched(NamedTuple):
    turn: TurnLabel
    life: Life
    evidence: list[Passage]  # that the reply is made from; the one with its key comes first
    others: list[Passage]  # that search found and that don't answer, the likeliest first


def searched(labelled: LabelledLife, rng: random.Random) -> Iterator[Searched]:
    """By the fused ranking and by resemblance, in turn. The reranker would cost far more."""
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
        for turn, alike in zip(labelled.labels.turns, _resembling(labelled, rng), strict=True):
            fused = [hit.passage for hit in search.recall(turn.question)]
            found = {p.id: p for p in chain(*zip_longest(fused, alike)) if p}
            yield from _sorted_out(turn, life, labelled.passages, list(found.values()))


def apart(
    folders: Sequence[Path], texts: Path | None, recipe: Recipe, report: Callable[[str], None]
) -> tuple[list[Searched], list[Searched]]:
    """The turns to train on, and those of the narrators who are held out, in whichever folder."""
    labelled = [life for folder in folders for life in lives.either(folder, texts, recipe.rounds)]
    names = list(dict.fromkeys(life.labels.name for life in labelled))
    held = names[: min(recipe.validation_narrators, len(names) - 1)]
    report(f"Searching {len(labelled)} interviews for distractors")
    rng = random.Random(recipe.seed)
    training: list[Searched] = []
    validation: list[Searched] = []
    for life in labelled:
        (validation if life.labels.name in held else training).extend(searched(life, rng))
    return training, rng.sample(validation, len(validation))


def distractors(each: Searched, count: int, rng: random.Random) -> list[Passage]:
    """A new draw each time, in which the likelier passages come up more often."""
    drawn = sorted(enumerate(each.others), key=lambda pair: (pair[0] + 2) * rng.expovariate(1.0))
    return [passage for _, passage in drawn[: max(count, 0)]]


def times(mean: float, rng: random.Random) -> range:
    return range(int(mean + rng.random()))


def _resembling(labelled: LabelledLife, rng: random.Random) -> Iterator[list[Passage]]:
    """For each turn, by rare words in common and by the labelled topics."""
    passages = labelled.passages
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
        yield sorted(passages, key=lambda passage: -likeness[passage])[:_DEPTH]


def _sorted_out(
    turn: TurnLabel, life: Life, passages: Sequence[Passage], found: Sequence[Passage]
) -> Iterator[Searched]:
    held = [passage for passage in passages if _held(passage, turn.evidence)]
    held.sort(key=lambda p: (-_held(p, turn.heart), -_held(p, turn.evidence)))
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
