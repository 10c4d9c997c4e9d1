"""A life as a biographer would note it. Each part points at the narrator's own words."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from thinkpersona.graph.schema import Citation, Span

# `written` is a writer's telling of the narrator. `reported` is somebody else's words, `wish` is
# what never happened, and `aside` is a heading, the writer's own remark, or filler.
Voice = Literal["own", "written", "reported", "wish", "aside"]
PeriodKind = Literal["job", "home", "school", "marriage"]
SOMEBODY = "?"
ON_TOPIC = 0.3
_MORE_THAN_FILLER = 0.2


@dataclass(frozen=True, kw_only=True)
class When:
    """A year that is `said` in the sentence, `worked out` from others, or only that of one `near`.

    `basis` holds the other sentences that it takes to know it.
    """

    year: int
    how: Literal["said", "worked out", "near"]
    basis: tuple[Citation, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Statement:
    """One sentence, understood."""

    cited: Citation
    passage: str
    told: str  # as the narrator would say it: on one line, as "I", without what was withdrawn
    voice: Voice = "own"
    about: str = ""  # the `Person.id` whose deed or words it is, or SOMEBODY; else empty
    antecedent: Citation | None = None  # the sentence that names them, if this one doesn't
    salience: float = 0.5  # the chance that it is among the few that tell its story
    topics: Mapping[str, float] = field(default_factory=dict)
    when: When | None = None
    age: int | None = None  # the narrator's, if the sentence gives it


@dataclass(frozen=True, kw_only=True)
class Story:
    """A run of sentences that can be told alone."""

    id: str
    source: str
    span: Span
    title: str
    topics: Mapping[str, float]  # the chance of each likely one, the likeliest first
    worth: float  # from 0, for filler, to 1, for what a visitor would love to hear
    people: tuple[str, ...] = ()
    year: int | None = None
    questions: tuple[str, ...] = ()  # that it answers, the interviewer's own first

    @property
    def subjects(self) -> list[str]:
        """The topics that it may be said to be on. Filler is on none."""
        likely = (topic for topic, chance in self.topics.items() if chance >= ON_TOPIC)
        return list(likely) if self.worth >= _MORE_THAN_FILLER else []


@dataclass(frozen=True, kw_only=True)
class Person:
    id: str
    name: str  # empty for one who is only "my mother"
    role: str = ""  # their tie to the narrator, such as "father" or "wife's brother"
    aliases: tuple[str, ...] = ()
    tie: Citation | None = None  # the sentence that gives the role
    mentions: tuple[Citation, ...] = ()  # the sentences that name them or are about them


@dataclass(frozen=True, kw_only=True)
class Period:
    kind: PeriodKind
    what: str
    clause: str  # the least of `told` that says so, as a whole sentence
    cited: Citation
    start: int | None = None
    end: int | None = None
    chance: float = 1.0  # that it is one, by which to choose among too many


@dataclass(frozen=True, kw_only=True)
class Life:
    """Statements and stories are in the order told, and periods in the order lived."""

    statements: tuple[Statement, ...] = ()
    stories: tuple[Story, ...] = ()
    people: tuple[Person, ...] = ()
    periods: tuple[Period, ...] = ()
    born: When | None = None  # its `basis` includes the sentence that tells of the birth

    def statement(self, sentence: Citation) -> Statement | None:
        return self._statements.get((sentence.source, sentence.start))

    def story_of(self, sentence: Citation) -> Story | None:
        return self._stories.get((sentence.source, sentence.start))

    def around(self, cited: Citation, reach: int) -> list[Statement]:
        """The statements that a citation holds, and `reach` more on either side."""
        told = self._by_source.get(cited.source, [])
        first = bisect_right(told, cited.start, key=lambda said: said.cited.end)
        last = bisect_left(told, cited.end, key=lambda said: said.cited.start)
        return told[max(first - reach, 0) : last + reach]

    def told_in(self, story: Story) -> list[Statement]:
        return self._told[story.id]

    def person(self, key: str) -> Person | None:
        return next((person for person in self.people if person.id == key), None)

    @cached_property
    def _by_source(self) -> dict[str, list[Statement]]:
        told = defaultdict(list)
        for said in self.statements:
            told[said.cited.source].append(said)
        return told

    @cached_property
    def _statements(self) -> dict[tuple[str, int], Statement]:
        return {(each.cited.source, each.cited.start): each for each in self.statements}

    @cached_property
    def _stories(self) -> dict[tuple[str, int], Story]:
        opening = {(story.source, story.span.start): story for story in self.stories}
        found, story = {}, None
        for source, start in self._statements:
            story = opening.get((source, start), story)
            if story and story.source == source and start < story.span.end:
                found[source, start] = story
        return found

    @cached_property
    def _told(self) -> dict[str, list[Statement]]:
        told = defaultdict(list)
        for key, story in self._stories.items():
            told[story.id].append(self._statements[key])
        return told
