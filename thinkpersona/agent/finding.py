"""From the reader's readings to a verdict and its evidence. No language model has a say here."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from thinkpersona.agent import answer_form, premises, questions, stories, subject
from thinkpersona.agent.calls import Call
from thinkpersona.agent.reader import Read, Reading
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Passage, Span, touches
from thinkpersona.tools.search import BELIEFS, Hit, Search

# A reading's score is its log-odds plus a share of the reranker's logit (see docs/quality.md).
_RELEVANCE_WEIGHT = 0.15
THRESHOLD = -0.8
_FACT_HANDICAP = 1.0  # A fact has lost its context, so it must read better than a passage.
_FACTS_READ = 8
_SETTLES = 0.3
_BEARS_ON = 0.25
_OPINION = re.compile(r"\bI (?:\S+ )?(?:believe|trust|like|love|hate|prefer)\b|\bshould\b")
_EVIDENCE_SIZE = 260
_WIDE_SIZE = 400
_LEANS_BACK = re.compile(
    r"\W*(?:(?:and|but|so|well|then|now)\W+)?(?:he|she|it|they|that|this|his|her|their|because)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class Finding:
    """`evidence` goes to the speaker; `surroundings` hold it, and are cited if need be."""

    verdict: Verdict
    evidence: tuple[Citation, ...] = ()
    surroundings: tuple[Citation, ...] = ()
    key: str = ""
    core: tuple[Citation, ...] = ()  # the least that answers: what is said if all else fails
    whole: bool = False  # whether all of the core must be told, since the key isn't the answer
    score: float | None = None


@dataclass(frozen=True, kw_only=True)
class Finder:
    narrator: str
    search: Search
    read: Read
    # A chat model that reads all the passages at once, in place of `read`.
    choose: Callable[[str, Sequence[Passage]], Reading | None] | None = None
    entails: Callable[[str, str], float]

    def find(self, question: str, calls: Sequence[Call], hits: Sequence[Hit]) -> Finding:
        if told := stories.story(question, self.narrator, calls, hits):
            return Finding(verdict="stated", evidence=told, core=told)
        if self.choose:
            chosen = self.choose(question, [hit.passage for hit in hits])
            return (chosen and self._judge(question, chosen, None)) or Finding(verdict="unknown")
        readings = [(self.read(question, hit.passage), hit) for hit in hits]
        scored = [(r.answers + _RELEVANCE_WEIGHT * hit.relevance, r) for r, hit in readings]
        scored += self._from_facts(question, hits)
        scored.sort(key=lambda pair: -pair[0])
        for score, reading in scored:
            if score >= THRESHOLD and (finding := self._judge(question, reading, score)):
                return finding
        best = scored[0][0] if scored else None
        return self._denial(question, hits) or Finding(verdict="unknown", score=best)

    def infer(self, question: str, hits: Sequence[Hit]) -> Finding | None:
        """The recorded value, opinion or decision that bears most on the question, if any does."""
        # By likeness: the reranker looks for answers, and a value that bears on it is none.
        asked = self.search.embed(person.first_person(question))
        held = [
            (float((asked * self.search.embed(sentence.quote)).sum()), sentence, hit.passage)
            for hit in hits
            for sentence in hit.passage.sentences
            if _OPINION.search(sentence.quote)
            or any(fact.kind in BELIEFS and touches(sentence, fact.span) for fact in hit.facts)
        ]
        if not held or (best := max(held, key=lambda each: each[0]))[0] < _BEARS_ON:
            return None
        score, sentence, passage = best
        evidence = _near(sentence, passage.told, self.narrator, _EVIDENCE_SIZE)
        return Finding(verdict="inferred", evidence=evidence, core=(sentence,), score=score)

    def _from_facts(self, question: str, hits: Sequence[Hit]) -> Iterator[tuple[float, Reading]]:
        """Facts spell out what speech leaves to "he" and "that". The quote must still answer."""
        held = [(fact, hit.passage) for hit in hits for fact in hit.facts]
        held.sort(key=lambda pair: -words.coverage(question, pair[0].sentence))
        lines = [f"{fact.sentence.rstrip('.')}.\n\n" for fact, _ in held[:_FACTS_READ]]
        if not lines or person.is_yes_no(question):
            return
        text = "".join(lines)
        notes = Passage(id="", source="", turn=0, span=Span(0, len(text)), text=text, speaker="")
        reading = self.read(question, notes)
        fact, passage = held[text.count("\n\n", 0, reading.sentence.start)]
        stating = [s for s in (passage.lead, *passage.sentences) if s and touches(s, fact.span)]
        sentence = max(stating, key=lambda s: words.coverage(reading.key, s.quote), default=None)
        if sentence and words.coverage(reading.key, sentence.quote) == 1:
            relevance = self.search.rerank(person.first_person(question), fact.sentence)
            score = reading.answers + _RELEVANCE_WEIGHT * relevance - _FACT_HANDICAP
            yield score, replace(reading, passage=passage, sentence=sentence)

    def _judge(self, question: str, reading: Reading, score: float | None) -> Finding | None:
        """The reading as a finding, unless it is about somebody or something else."""
        passage, sentence, key = reading.passage, reading.sentence, reading.key
        around = tuple(filter(None, (passage.lead, *passage.told)))
        asked = questions.own_words(question)
        opens = passage.asked and sentence.start == passage.span.start
        core = around[:2] if opens else (sentence,)
        corrects = (
            reading.contradicts > 0
            or premises.is_replaced(asked, key, passage.window, self.narrator)
            or premises.is_denied(question, self.narrator, core, self.entails)
        )
        fits = answer_form.could_answer(asked, key, sentence.quote)
        if not corrects and not (fits and subject.is_same(asked, reading, self.search)):
            return None
        whole = (
            not corrects and bool(key) and answer_form.only_points(question, key, sentence.quote)
        )
        evidence = _near(sentence, around, self.narrator, _WIDE_SIZE if whole else _EVIDENCE_SIZE)
        if person.is_yes_no(question) and not corrects:
            premise = person.premise(self.narrator, evidence)
            either = (person.statement(question, denied=denied) for denied in (False, True))
            if not any(self.entails(premise, answer) >= _SETTLES for answer in either):
                return None
        return Finding(
            verdict="corrected" if corrects else "stated",
            evidence=evidence,
            surroundings=around,
            key=key,
            core=evidence if whole else core,
            whole=whole,
            score=score,
        )

    def _denial(self, question: str, hits: Sequence[Hit]) -> Finding | None:
        """ "I never married" holds no answer to "When did you marry?", but does settle it."""
        if core := premises.never_had(question, self.search.store):
            return Finding(verdict="corrected", evidence=core, core=core)
        for passage in (hit.passage for hit in hits[:2]):
            for n, sentence in enumerate(passage.sentences):
                core = passage.told[:2] if passage.asked and not n else (sentence,)
                if premises.is_denied(question, self.narrator, core, self.entails):
                    evidence = _near(sentence, passage.told, self.narrator, _EVIDENCE_SIZE)
                    return Finding(verdict="corrected", evidence=evidence, core=core)
        return None


def _near(
    sentence: Citation, around: tuple[Citation, ...], narrator: str, size: int
) -> tuple[Citation, ...]:
    """The sentence, with what it leans on and, where there is room, its neighbours."""
    at = around.index(sentence)
    first, last = at, at + 1
    if at and (around[at - 1].speaker != narrator or _LEANS_BACK.match(sentence.quote)):
        first -= 1
    for reach in (1, 2)[: 1 + (size > _EVIDENCE_SIZE)]:
        for side in ("after", "before"):
            start = max(min(first, at - reach), 0) if side == "before" else first
            end = max(last, at + 1 + reach) if side == "after" else last
            if sum(len(citation.quote) for citation in around[start:end]) <= size:
                first, last = start, end
    return around[first:last]
