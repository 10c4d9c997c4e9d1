"""Retrieval: keywords and embeddings over passages and facts, one hop, then a reranker."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from thinkpersona.english import kinship, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Entity, Fact, Passage
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record, Vector

_DEPTH = 40  # of each ranked list
_CANDIDATES = 24  # that reach the reranker
_HOP_FROM = 3  # facts
_FUSION = 10  # reciprocal rank fusion's constant
_PRIOR = 12.0  # reranker logits that a fused score of 1 is worth
BELIEFS = ("value", "cognition", "decision")
_MAX_YEARS = 60


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A passage, with the facts that it states. Replies rest on its words, never on the facts."""

    passage: Passage
    relevance: float  # the reranker's logit
    rank: float = 0.0  # that, with what the search itself made of it
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Search:
    """A lookup also takes the `question` behind it: the reranker reads sentences, not keywords."""

    store: Record
    embed: Callable[[str], Vector]
    rerank: Callable[[str, str], float]
    use_graph: bool = True
    limit: int = 6

    def recall(self, query: str, question: str = "") -> list[Hit]:
        return self._best(question or query, self._rankings(query, question))

    def who_is(self, name: str, question: str = "") -> list[Hit]:
        known = [self._passages(self.store.facts(e.facts)) for e in self.entities(name)]
        named = self.store.matching("passages", name, _DEPTH)
        if not known and not named and not question:
            return []
        question = question or f"Who is {name}?"
        return self._best(question, [*known, named, *self._rankings(name, question)])

    def timeline(self, start: int, end: int, question: str = "") -> list[Hit]:
        """What was dated to those years, in their order. Undated memories are left out."""
        start, end = sorted((start, end))
        dated = self.store.facts_between(start, end) if self.use_graph else []
        years = " ".join(map(str, range(max(start, end - _MAX_YEARS), end + 1)))
        among = [*self._passages(dated), *self.store.matching("passages", years, _DEPTH)]
        question = question or f"What happened from {start} to {end}?"
        rankings = [[key for key in r if key in among] for r in self._rankings(question, "")]
        hits = self._best(question, [among, *rankings])
        return sorted(hits, key=lambda hit: _first_year(hit, start, end))

    def beliefs(self, topic: str, question: str = "") -> list[Hit]:
        held = []
        if self.use_graph:
            near = self.store.nearest("facts", self.embed(question or topic), 5 * _DEPTH)
            held = self._passages(f for f in self.store.facts(near) if f.kind in BELIEFS)
        return self._best(question or topic, [held, held, *self._rankings(topic, question)])

    def entities(self, text: str) -> list[Entity]:
        """Those that the text names, or names by their role: "my boss" finds Mr. Haskell."""
        if not self.use_graph:
            return []
        said = set(words.tokens(self.spelling.meant(text))) - words.FUNCTION_WORDS
        roles = kinship.roles(text)
        return [
            entity
            for entity in self.store.entities()
            if any(roles & kinship.roles(role) for role in entity.roles)
            or any(_names(said, name) for name in (entity.name, *entity.aliases))
        ]

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.store.corrections())

    def mentions(self, word: str, limit: int) -> list[Passage]:
        return self.store.passages(self.store.matching("passages", word, limit))

    def _rankings(self, query: str, question: str) -> list[list[str]]:
        """Lists of passage ids, each with its best first."""
        asked, spelling = f"{query} {question}", self.spelling
        terms = " ".join([spelling.heard(asked), spelling.meant(asked), *kinship.roles(asked)])
        vectors = [
            self.embed(t) for t in dict.fromkeys((question, query)) if t
        ]
        vector = sum(vectors[1:], vectors[0]) if vectors else self.embed("")
        rankings = [
            self.store.matching("passages", terms, _DEPTH),
            self.store.nearest("passages", vector, _DEPTH),
        ]
        if self.use_graph:
            matching = self.store.matching("facts", terms, _DEPTH)
            facts = self.store.facts(
                _fused([matching, self.store.nearest("facts", vector, _DEPTH)])
            )
            rankings += [self._passages(facts), self._hop(terms, facts)]
        return rankings

    def _hop(self, terms: str, facts: Sequence[Fact]) -> list[str]:
        """From the best facts to their reasons, and from a role to all about those who have it."""
        best = [fact.id for fact in facts[:_HOP_FROM]]
        reasons = [e for e in self.store.edges(best) if e.kind == "because_of"]
        reached = {end for edge in reasons for end in (edge.fact, edge.other)} - set(best)
        for entity in self.entities(" ".join(kinship.roles(terms))):
            reached.update(entity.facts)
        rank = {fact.id: n for n, fact in enumerate(facts)}
        ordered = sorted(reached, key=lambda key: (rank.get(key, len(rank)), key))
        return self._passages(self.store.facts(ordered[:_DEPTH]))

    def _best(self, question: str, rankings: Sequence[Sequence[str]]) -> list[Hit]:
        fused = _fused(rankings)
        passages = self.store.passages(list(fused)[:_CANDIDATES])
        asked = self.spelling.heard(question)
        relevance = {passage.id: self.rerank(asked, passage.window) for passage in passages}
        rank = {key: logit + _PRIOR * fused[key] for key, logit in relevance.items()}
        passages.sort(key=lambda passage: -rank[passage.id])
        facts = self.store.facts_of(p.id for p in passages[: self.limit]) if self.use_graph else []
        return [
            Hit(
                passage=passage,
                relevance=relevance[passage.id],
                rank=rank[passage.id],
                facts=tuple(fact for fact in facts if fact.passage == passage.id),
            )
            for passage in passages[: self.limit]
        ]

    @staticmethod
    def _passages(facts: Iterable[Fact]) -> list[str]:
        return list(dict.fromkeys(fact.passage for fact in facts))


def _first_year(hit: Hit, start: int, end: int) -> int:
    """The earliest year of the range that a hit speaks of."""
    years = [fact.year for fact in hit.facts if fact.year]
    years += [int(year) for year in re.findall(r"\b\d{4}\b", hit.passage.window)]
    return min((year for year in years if start <= year <= end), default=end)


def _names(said: set[str], name: str) -> bool:
    parts = [part for part in words.tokens(name) if len(part) > 2 and part not in ("mrs", "miss")]
    return bool(parts) and (parts[0] in said or parts[-1] in said)


def _fused(rankings: Iterable[Sequence[str]]) -> dict[str, float]:
    """Reciprocal rank fusion, best first."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(ranking)):
            scores[key] += 1 / (_FUSION + rank)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
