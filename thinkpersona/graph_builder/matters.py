"""Finding all that was said on a matter, for somebody who wants it forgotten.

A sentence tells of the matter if it has its words, or if the checker finds that it implies it.
People then go on without naming it, so each such sentence is followed as far as the talk keeps to
it. It errs toward too much, since what it finds is shown for approval.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from thinkpersona.english import kinship, words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation, touches
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Store, Vector
from thinkpersona.graph_builder import stored_talk
from thinkpersona.graph_builder.grounding import Entails

_LONGEST = 200  # characters
_PASSAGES = 80  # the nearest, whose sentences are weighed; everybody else's all are
_CHECKED = 120  # the nearest of those sentences, which the checker reads
_IMPLIED = 0.6
# Cosines: of a sentence and the matter, of two sentences, and of two words.
_FAINT, _NEAR, _CLOSE = 0.2, 0.33, 0.45
_ALIKE = 0.55
_AKIN = 0.53
# In sentences: how far the talk may stray and come back, and how much is taken on trust.
_STRAY, _LEANING, _OPENING = 3, 2, 8
_POINTS_BACK = re.compile(
    r"\b(?:he|him|his|she|her|they|them|their|it|its|that|those|this|these|there|then)\b"
    r"|^\W*(?:because|why|how come)\b",
    re.IGNORECASE,
)
# A narrator goes on with it, but an interviewer opens a new subject with it as often.
_GOES_ON = re.compile(r"\W*(?:and|but|so)\b\W*", re.IGNORECASE)
_THE = re.compile(r"(?<!about )\bthe\b", re.IGNORECASE)


@dataclass(frozen=True)
class Matter:
    text: str

    def __post_init__(self) -> None:
        if not self.stems or len(self.text) > _LONGEST:
            raise InputError("Say what to forget in a few words, such as 'prison' or 'my divorce'.")

    @cached_property
    def stems(self) -> set[str]:
        return words.content(self.text)

    def words_in(self, text: str) -> set[str]:
        """A long one counts within another too, as in "imprisoned"; but not in "grandmother"."""
        said = words.content(text)
        wholes = [word for word in said if not kinship.role(word)]
        return {s for s in self.stems if s in said or (len(s) > 4 and any(s in w for w in wholes))}

    def is_named_in(self, text: str) -> bool:
        return self.words_in(text) == self.stems


def find(
    store: Store, matter: Matter, embed: Callable[[str], Vector], entails: Entails
) -> list[list[Citation]]:
    """Each stretch of talk on the matter, as its sentences."""
    passages, embed = store.passages(), cache(embed)
    near = store.passages(store.nearest("passages", embed(matter.text), _PASSAGES))
    weighed = {sentence for passage in near for sentence in passage.sentences}
    meant = Spelling(store.corrections()).meant
    talks = []
    for source in store.sources():
        own = [passage for passage in passages if passage.source == source.name]
        talks.append(_Talk(stored_talk.turns(source, own), matter, embed))
    # A fact may name what its words don't: a user may have corrected it.
    facts = [fact for fact in store.facts() if matter.is_named_in(fact.sentence)]
    named, candidates = set(), []
    for talk in talks:
        for turn in talk.turns:
            for line in turn.said:
                said = matter.words_in(line.quote) | matter.words_in(meant(line.quote))
                stated = any(f.source == line.source and touches(line, f.span) for f in facts)
                if stated or said == matter.stems or (said and talk.nearness(line) >= _CLOSE):
                    named.add(line)
                elif said or not turn.own or line in weighed:
                    candidates.append((talk.nearness(line), line))
    for nearness, line in sorted(candidates, key=lambda pair: -pair[0])[:_CHECKED]:
        if nearness >= _FAINT and entails(words.spoken(line.quote), matter.text) >= _IMPLIED:
            named.add(line)
    return [stretch for talk in talks for stretch in talk.stretches(named)]


class _Talk:
    """One source. Its sentences go by their numbers."""

    def __init__(
        self,
        turns: Sequence[stored_talk.StoredTurn],
        matter: Matter,
        embed: Callable[[str], Vector],
    ) -> None:
        self.turns, self._matter, self._embed = turns, matter, embed
        self._lines = [line for turn in turns for line in turn.said]
        self._own = [turn.own for turn in turns for _ in turn.said]
        self._turn: list[range] = []
        for turn in turns:
            start = len(self._turn)
            self._turn += [range(start, start + len(turn.said))] * len(turn.said)

    def nearness(self, line: Citation) -> float:
        return self._likeness(line.quote, self._matter.text)

    def stretches(self, named: set[Citation]) -> Iterator[list[Citation]]:
        taken: set[int] = set()
        for n, line in enumerate(self._lines):
            if line in named:
                taken.update(range(self._start(n), self._end(n) + 1))
        lines = [self._lines[n] for n in taken]
        lines += stored_talk.left_unanswered(self.turns, lines)
        stretch: list[Citation] = []
        chosen = set(lines)
        for line in self._lines:
            if line in chosen:
                stretch.append(line)
            elif stretch:
                yield stretch
                stretch = []
        if stretch:
            yield stretch

    def _start(self, seed: int) -> int:
        """A story may be under way before it names its matter."""
        first = seed
        for n in range(seed - 1, self._turn[seed].start - 1, -1):
            if first - n > _LEANING:
                break
            if self._keeps_to(n, seed):
                first = n
        return first

    def _end(self, seed: int) -> int:
        """The last sentence of the talk that the seed opens."""
        last = sure = seed  # What follows `sure` was only taken because it leans on it.
        closes = seed == self._turn[seed][-1]
        asked = not self._own[seed] and (closes or self.nearness(self._lines[seed]) >= _NEAR)
        trusted = 0  # follow-up questions in a row that only lean
        for n in range(seed + 1, len(self._lines)):
            opens, follows = n == self._turn[n].start, n == last + 1
            if n - last > _STRAY:
                break
            if opens and self._own[n] and not self._own[n - 1] and asked and follows:
                last = sure = self._turn[n][:_OPENING][-1]
                asked = False
            elif n <= last:
                continue
            elif opens and self._is_question(n):
                answer = range(self._turn[n].stop, len(self._lines))[:1]
                if any(self._keeps_to(each, seed) for each in (*self._turn[n][-2:], *answer)):
                    trusted = 0
                elif follows and trusted < _STRAY and self._follows_up(n):
                    trusted += 1
                else:
                    break
                last, asked = self._turn[n][-1], True
            elif self._keeps_to(n, seed):
                last = sure = n
            elif follows and n - sure <= _LEANING and self._leans(n):
                last = n
        return last

    def _keeps_to(self, n: int, seed: int) -> bool:
        line, opening = self._lines[n], self._lines[seed]
        if not words.content(line.quote):
            return False
        if self.nearness(line) >= _NEAR or self._likeness(line.quote, opening.quote) >= _ALIKE:
            return True
        # Any two towns are akin, and any two years, so those must be the same.
        return any(
            one == other
            or (one.islower() and other.islower() and self._likeness(one, other) >= _AKIN)
            for one in self._telling(line)
            for other in self._telling(opening)
        )

    def _is_question(self, n: int) -> bool:
        """A listener's "Right." or "Oh dear!" changes no subject."""
        said = " ".join(self._lines[each].quote for each in self._turn[n])
        return not self._own[n] and ("?" in said or len(words.content(said)) > 1)

    def _follows_up(self, n: int) -> bool:
        """As "How long were you there?" and "What was the food like?" do."""
        said = " ".join(self._lines[each].quote for each in self._turn[n][-2:])
        said = said[opening.end() :] if (opening := _GOES_ON.match(said)) else said
        points = _POINTS_BACK.search(said) or _THE.search(said) or len(words.tokens(said)) < 3
        return bool(points) and len(words.content(said)) <= 2 and not words.names(said)

    def _leans(self, n: int) -> bool:
        said = self._lines[n].quote
        return (
            bool(_POINTS_BACK.search(said) or _GOES_ON.match(said)) or len(words.content(said)) < 2
        )

    def _telling(self, line: Citation) -> list[str]:
        """Its words that few other sentences have. Names keep their capital."""
        names, few = words.names(line.quote), max(2, len(self._lines) // 200)
        return [
            token.title() if token in names else token
            for token in words.tokens(line.quote)
            if 0 < self._spread[words.stem(token)] <= few and token not in words.FUNCTION_WORDS
        ]

    @cached_property
    def _spread(self) -> Counter[str]:
        return Counter(word for line in self._lines for word in words.content(line.quote))

    def _likeness(self, one: str, other: str) -> float:
        return float(self._embed(words.spoken(one)) @ self._embed(words.spoken(other)))
