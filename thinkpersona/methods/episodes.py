"""CHARMAP's description and episodes, taken from the graph. This is ours, not the paper's.

A small model's summary names few of the episodes that matter, so it retrieves the wrong passages.
Here the dilemma and each of its options search the record, and no model writes anything.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Fact, Passage
from thinkpersona.graph.store import Vector
from thinkpersona.methods.charmap import Dilemma, Episode
from thinkpersona.tools import lines
from thinkpersona.tools.search import BELIEFS, Search

_DEPTH = 40  # of each ranked list
_EPISODES = 14
_HELD = 4  # values and decisions that open the description
_FUSION = 10  # reciprocal rank fusion's constant
_FUSED = 10.0  # what that is worth, in the reranker's logits
_SALIENCE = 0.2  # what being a story's telling sentence is worth, in likeness


def recall(
    search: Search, dilemma: Dilemma, *, ends_there: bool
) -> tuple[list[str], list[Episode]]:
    """The description's sentences and the episodes, each with the best first.

    `ends_there` says that the record stops where the dilemma begins, so its end bears on it too.
    """
    asked = " ".join([dilemma.text, *dilemma.options])
    vector = search.embed(person.first_person(asked))
    near = search.store.facts(search.store.nearest("facts", vector, _DEPTH))
    held = [fact for fact in near if fact.kind in BELIEFS]
    fused: defaultdict[str, float] = defaultdict(float)
    for weight, ranking in _rankings(search, asked, vector, dilemma.options, held, ends_there):
        for rank, key in enumerate(dict.fromkeys(ranking)):
            fused[key] += weight / (_FUSION + rank)
    found = search.store.passages(sorted(fused, key=lambda key: -fused[key])[:_EPISODES])
    read = {p.id: search.rerank(dilemma.text, words.spoken(p.text)) for p in found}
    found.sort(key=lambda passage: -read[passage.id] - _FUSED * fused[passage.id])
    episodes = [Episode(_telling(passage, vector, search), passage) for passage in found]
    values = (f"{f.sentence[0].upper()}{f.sentence[1:].rstrip('.')}." for f in held[:_HELD])
    return list(dict.fromkeys([*values, *(episode.text for episode in episodes)])), episodes


def _rankings(
    search: Search,
    asked: str,
    vector: Vector,
    options: Sequence[str],
    held: Sequence[Fact],
    ends_there: bool,
) -> Iterator[tuple[float, list[str]]]:
    """Lists of passage ids with their weights. The options together count as one query."""
    store = search.store
    queries = [(option, search.embed(option), 1 / len(options)) for option in options]
    for query, embedded, weight in [(asked, vector, 1.0), *queries]:
        yield weight / 2, store.matching("passages", query, _DEPTH)
        yield weight / 2, store.nearest("passages", embedded, _DEPTH)
    yield 0.5, [fact.passage for fact in held]
    if ends_there:
        yield 1.0, [passage.id for passage in reversed(store.passages()[-_DEPTH:])]


def _telling(passage: Passage, vector: Vector, search: Search) -> Citation:
    def bearing(sentence: Citation) -> float:
        likeness = float((search.embed(words.spoken(sentence.quote)) * vector).sum())
        return likeness + _SALIENCE * lines.statement(sentence, search.life).salience

    return max(passage.sentences, key=bearing)
