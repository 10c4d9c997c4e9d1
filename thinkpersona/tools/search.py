"""Retrieval: keywords, embeddings and the graph each rank passages, and a reranker reads them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from thinkpersona.english import kinship, words
from thinkpersona.graph.life import Life, PeriodKind, Person, Statement, Story
from thinkpersona.graph.schema import Citation, Fact, Passage
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record, Vector
from thinkpersona.graph.topics import AKIN
from thinkpersona.tools import lines

_DEPTH = 40  # of each ranked list
_CANDIDATES = 28  # that reach the reranker
_REACH = 4  # sentences around a reply, where a follow-up is likeliest answered
_HOP_FROM = 3  # facts
_FUSION = 10  # reciprocal rank fusion's constant
# What each of these is worth, in the reranker's logits.
_FUSED = 5.0
_NEAR = 2.5
_TOPICAL = 3.0
_AKIN = 0.6  # what a story on a neighbouring topic counts for
BELIEFS = ("value", "cognition", "decision")
_MAX_YEARS = 60


@dataclass(frozen=True, kw_only=True)
class Hit:
    """A passage, with the facts that it states. Replies rest on its words, never on the facts."""

    passage: Passage
    relevance: float  # the reranker's log-odds that it answers
    rank: float = 0.0  # that, with what the search itself made of it
    facts: tuple[Fact, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Focus:
    """What the agent knows of a lookup besides its arguments."""

    question: str = ""  # the reranker reads sentences, not keywords
    topics: Mapping[str, float] = field(default_factory=dict)
    near: Sequence[Citation] = ()  # what a follow-up follows
    seen: frozenset[str] = frozenset()  # passages that an earlier look returned


@dataclass(frozen=True, kw_only=True)
class Search:
    store: Record
    embed: Callable[[str], Vector]
    rerank: Callable[[str, str], float]
    use_graph: bool = True
    limit: int = 7
    focus: Focus = field(default_factory=Focus)

    @cached_property
    def life(self) -> Life:
        return self.store.life() if self.use_graph else Life()

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.store.corrections())

    def recall(self, query: str) -> list[Hit]:
        return self.best(query, [*self._rankings(query), self._topical(self.focus.topics)[:8]])

    def stories(self, topic: str) -> list[Hit]:
        topics = {**self.focus.topics, topic: max(self.focus.topics.values(), default=1.0)}
        topical, question = self._topical(topics), self.focus.question or topic
        aimed = replace(self, focus=replace(self.focus, topics=topics))
        return aimed.best(question, [topical, topical, *self._rankings(question)], _TOPICAL)

    def who_is(self, name: str) -> list[Hit]:
        people = self.people(name)
        ties = self._holding(person.tie for person in people if person.tie)
        known = [self._holding(person.mentions) for person in people]
        named = self.store.matching("passages", " ".join([name, *kinship.roles(name)]), _DEPTH)
        if not known and not named and not self.focus.question:
            return []
        return self.best(f"Who is {name}?", [ties, *known, named, *self._rankings(name)])

    def timeline(self, start: int, end: int) -> list[Hit]:
        """What was dated to those years, in their order. Undated memories are left out."""
        start, end = sorted((start, end))
        years = " ".join(map(str, range(max(start, end - _MAX_YEARS), end + 1)))
        dated = {said.passage: year for said, year in reversed(self.dated(start, end))}
        facts = self.store.facts_between(start, end) if self.use_graph else []
        among = [*dated, *_passages(facts), *self.store.matching("passages", years, _DEPTH)]
        question = f"What happened from {start} to {end}?"
        rankings = [[key for key in r if key in among] for r in self._rankings(question)]
        hits = self.best(question, [among, *rankings], within=set(among))
        return sorted(hits, key=lambda h: dated.get(h.passage.id) or _first_year(h, start, end))

    def beliefs(self, topic: str) -> list[Hit]:
        held = []
        if self.use_graph:
            near = self.store.nearest("facts", self.embed(self.focus.question or topic), 5 * _DEPTH)
            held = _passages(f for f in self.store.facts(near) if f.kind in BELIEFS)
        topical = self._topical({"beliefs": 0.5, **self.focus.topics})
        return self.best(topic, [held, topical, *self._rankings(topic)], _TOPICAL / 2)

    def life_course(self, kind: PeriodKind) -> list[Hit]:
        """Where each job, home, school or marriage is told, in the order lived."""
        keys = self._holding(period.cited for period in self.life.periods if period.kind == kind)
        return [Hit(passage=p, relevance=0.0) for p in self.store.passages(keys[:_CANDIDATES])]

    def likeness(self, one: str, other: str) -> float:
        return float((self._embed_again(one) * self._embed_again(other)).sum())

    @cached_property
    def _embed_again(self) -> Callable[[str], Vector]:
        """One question is compared with many sentences in a row."""
        return lru_cache(maxsize=4)(self.embed)

    def people(self, text: str) -> list[Person]:
        """Those whom the text names, or else names by their role. "Your son Tom" is one Tom."""
        said = set(words.tokens(self.spelling.meant(text)))
        roles = kinship.roles(text)
        shared = {p.id: len(said & _own_words(p.name, p.aliases)) for p in self.life.people}
        best = max(shared.values(), default=0)
        named = [person for person in self.life.people if shared[person.id] == best > 0]
        among = named or self.life.people
        fitting = {
            role for role in {p.role for p in among} if roles and kinship.roles(role) == roles
        }
        return [person for person in among if person.role in fitting] or named

    def dated(self, start: int, end: int) -> list[tuple[Statement, int]]:
        found = [
            (said, said.when.year)
            for said in self.life.statements
            if said.when and said.when.how != "near" and start <= said.when.year <= end
            if said.voice != "aside"
        ]
        return sorted(found, key=lambda each: each[1])

    def mentions(self, word: str, limit: int) -> list[Passage]:
        return self.store.passages(self.store.matching("passages", word, limit))

    def _rankings(self, query: str) -> list[list[str]]:
        """Lists of passage ids, each with its best first."""
        question, spelling = self.focus.question, self.spelling
        asked = f"{query} {question}"
        terms = " ".join([spelling.heard(asked), spelling.meant(asked), *kinship.roles(asked)])
        vectors = [self.embed(text) for text in dict.fromkeys((question, query)) if text]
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
            rankings += [_passages(facts), self._hop(asked, facts)]
        return rankings

    def _hop(self, asked: str, facts: Sequence[Fact]) -> list[str]:
        """From the best facts to their reasons, and from a role to those who have it."""
        best = [fact.id for fact in facts[:_HOP_FROM]]
        reasons = [e for e in self.store.edges(best) if e.kind == "because_of"]
        reached = {end for edge in reasons for end in (edge.fact, edge.other)} - set(best)
        about = self._holding(c for person in self.people(asked) for c in person.mentions)
        return [*_passages(self.store.facts(sorted(reached))), *(about if len(about) < 9 else ())]

    def _topical(self, topics: Mapping[str, float]) -> list[str]:
        """The best passage or two of each story on these topics."""
        wanted = {near for topic in topics for near in (topic, *AKIN.get(topic, ()))}
        apt = (story for story in self.life.stories if not wanted.isdisjoint(story.topics))
        ranked = sorted(apt, key=lambda story: -fit(story, topics))
        found = []
        for story in (story for story in ranked[:12] if fit(story, topics) > 0.05):
            told = sorted(self.life.told_in(story), key=lambda said: -aptness(said, topics))
            found += [said.passage for said in told[:2]]
        return list(dict.fromkeys(found))

    def best(
        self,
        question: str,
        rankings: Sequence[Sequence[str]],
        topical: float = 0.0,
        within: set[str] | None = None,
    ) -> list[Hit]:
        near = self._around(self.focus.near)
        fused = _fused([*rankings, near])
        keys = [k for k in fused if k not in self.focus.seen and (within is None or k in within)]
        asked = self.spelling.heard(self.focus.question or question)
        hits = []
        for passage in self.store.passages(keys[:_CANDIDATES]):
            relevance = self.rerank(asked, lines.text(passage, self.life))
            stories = filter(None, map(self.life.story_of, passage.sentences))
            on_topic = max((fit(story, self.focus.topics) for story in stories), default=0.0)
            bonus = _FUSED * fused[passage.id] + _NEAR * (passage.id in near) + topical * on_topic
            hits.append(Hit(passage=passage, relevance=relevance, rank=relevance + bonus))
        hits = sorted(hits, key=lambda hit: -hit.rank)[: self.limit]
        facts = self.store.facts_of(hit.passage.id for hit in hits) if self.use_graph else []
        return [
            replace(hit, facts=tuple(fact for fact in facts if fact.passage == hit.passage.id))
            for hit in hits
        ]

    def _holding(self, sentences: Iterable[Citation]) -> list[str]:
        known = filter(None, map(self.life.statement, sentences))
        return list(dict.fromkeys(said.passage for said in known))

    def _around(self, cited: Sequence[Citation]) -> list[str]:
        """The passages of what was cited, and of the sentences on either side."""
        return list(
            dict.fromkeys(said.passage for c in cited for said in self.life.around(c, _REACH))
        )


def fit(story: Story, topics: Mapping[str, float]) -> float:
    """From 0 to 1: how surely the story is on the topics, and worth telling."""
    return _overlap(story.topics, topics) * (0.6 + 0.4 * story.worth)


def aptness(said: Statement, topics: Mapping[str, float]) -> float:
    return said.salience + _overlap(said.topics, topics)


def _overlap(held: Mapping[str, float], wanted: Mapping[str, float]) -> float:
    total = sum(chance**2 for chance in wanted.values())

    def has(topic: str) -> float:
        akin = (_AKIN * held.get(other, 0.0) for other in AKIN.get(topic, ()))
        return max([held.get(topic, 0.0), *akin])

    return sum(has(topic) * chance**2 for topic, chance in wanted.items()) / (total or 1.0)


@lru_cache(maxsize=20_000)
def _own_words(name: str, aliases: tuple[str, ...]) -> frozenset[str]:
    """Without titles, which are in lower case or end in a full stop."""
    parts = (p for each in (name, *aliases) for p in each.split() if p[-1] != ".")
    own = {t for p in parts if p[0].isupper() and not kinship.role(p) for t in words.tokens(p)}
    return frozenset(own - words.FUNCTION_WORDS)


def _passages(facts: Iterable[Fact]) -> list[str]:
    return list(dict.fromkeys(fact.passage for fact in facts))


def _first_year(hit: Hit, start: int, end: int) -> int:
    """The earliest year of the range that a hit speaks of."""
    years = [fact.year for fact in hit.facts if fact.year]
    years += [int(year) for year in re.findall(r"\b\d{4}\b", hit.passage.window)]
    return min((year for year in years if start <= year <= end), default=end)


def _fused(rankings: Iterable[Sequence[str]]) -> dict[str, float]:
    """Reciprocal rank fusion, best first."""
    scores: defaultdict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, key in enumerate(dict.fromkeys(ranking)):
            scores[key] += 1 / (_FUSION + rank)
    return dict(sorted(scores.items(), key=lambda item: -item[1]))
