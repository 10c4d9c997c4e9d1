"""What weighing decides, and what it has to go on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from thinkpersona.agent.understand.listener import Question
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.agent.weigh.editor import Edit
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.graph.life import Life, Person, Statement
from thinkpersona.graph.schema import Citation
from thinkpersona.tools import lines
from thinkpersona.tools.search import Hit, Search

REPLY_WORDS = 108


class Remark(NamedTuple):
    """A sentence that is worked out from the graph, and so needs no model and no check."""

    text: str
    grounds: tuple[Citation, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The voice retells `evidence`, between the `opening` and the `closing` remarks."""

    verdict: Verdict
    evidence: tuple[Citation, ...] = ()
    core: tuple[Citation, ...] = ()  # what of it must be told, if need be in its own words
    key: str = ""  # the few words that answer
    second: tuple[Citation, ...] = ()  # what of the evidence is another story
    opening: tuple[Remark, ...] = ()
    closing: tuple[Remark, ...] = ()
    score: float | None = None


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A question, with what was found for it and how each sentence read."""

    question: Question
    narrator: str
    hits: Sequence[Hit]
    readings: Sequence[Reading]
    search: Search
    entails: Callable[[str, str], float]
    edit: Edit
    heard: Callable[[Citation], bool]  # whether this conversation has been told a sentence
    near: Sequence[Citation] = ()
    looked_before: bool = False
    leeway: float = 0.0  # how far below the thresholds a finding may score
    room: int = REPLY_WORDS  # its share of the reply, in words

    @property
    def life(self) -> Life:
        return self.search.life

    @cached_property
    def read(self) -> dict[Citation, Reading]:
        return {reading.sentence: reading for reading in self.readings}

    @cached_property
    def asked_about(self) -> list[Person]:
        return self.search.people(self.question.text)

    def hit(self, sentence: Citation) -> Hit:
        """The one that holds a sentence which was read."""
        return self._hits[sentence]

    def was_returned(self, sentence: Citation) -> bool:
        return sentence in self._hits

    def said(self, sentence: Citation) -> Statement:
        return lines.statement(sentence, self.life)

    def is_near(self, sentence: Citation) -> bool:
        """Whether it lies by what a follow-up follows."""
        return any(said.cited == sentence for c in self.near for said in self.life.around(c, 5))

    def likeness(self, text: str) -> float:
        return self.search.likeness(self.question.text, text)

    @cached_property
    def _hits(self) -> dict[Citation, Hit]:
        leads = {hit.passage.lead: hit for hit in self.hits if hit.passage.lead}
        return leads | {s: hit for hit in self.hits for s in hit.passage.sentences}
