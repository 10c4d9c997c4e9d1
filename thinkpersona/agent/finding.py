"""From the reader's readings to a verdict and its evidence. No language model has a say here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from thinkpersona.agent import questions
from thinkpersona.agent.calls import Call
from thinkpersona.agent.reader import Read, Reading
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.graph import kinship, person, words
from thinkpersona.graph.schema import Citation, Passage, touches
from thinkpersona.tools.search import Hit, Search

# A reading's score is its log-odds plus a share of the reranker's logit (see docs/quality.md).
RELEVANCE_WEIGHT = 0.3
THRESHOLD = 0.0
_CORRECTS = 0.0
_SETTLES = 0.3
_BEARS_ON = -9.0
_EVIDENCE_SIZE = 260
_STORY_SIZE = 420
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
        if questions.is_open(question) and (story := self._story(question, calls, hits)):
            return story
        if self.choose:
            chosen = self.choose(question, [hit.passage for hit in hits])
            return (chosen and self._judge(question, chosen, None)) or Finding(verdict="unknown")
        readings = [(self.read(question, hit.passage), hit) for hit in hits]
        scored = [(r.answers + RELEVANCE_WEIGHT * hit.relevance, r) for r, hit in readings]
        scored.sort(key=lambda pair: -pair[0])
        for score, reading in scored:
            if score >= THRESHOLD and (finding := self._judge(question, reading, score)):
                return finding
        return Finding(verdict="unknown", score=scored[0][0] if scored else None)

    def infer(self, question: str, hits: Sequence[Hit]) -> Finding | None:
        """The recorded value, opinion or decision that bears most on the question, if any does."""
        for hit in sorted(hits, key=lambda hit: -hit.relevance):
            held = [f.span for f in hit.facts if f.kind in ("value", "cognition", "decision")]
            if held and hit.relevance >= _BEARS_ON:
                told = _told(hit.passage)
                core = tuple(c for c in told if any(touches(c, span) for span in held))
                return Finding(verdict="inferred", evidence=told, core=core, score=hit.relevance)
        return None

    def _judge(self, question: str, reading: Reading, score: float | None) -> Finding | None:
        """The reading as a finding, unless it is about somebody or something else."""
        passage, sentence = reading.passage, reading.sentence
        around = tuple(filter(None, (passage.lead, *_told(passage))))
        corrects = reading.contradicts > _CORRECTS
        fits = questions.could_answer(question, sentence.quote)
        if not corrects and not (fits and self._same_subject(question, passage)):
            return None
        evidence = _near(sentence, around, self.narrator)
        if person.is_yes_no(question) and not corrects:
            premise = person.premise(self.narrator, evidence)
            either = (person.statement(question, denied=denied) for denied in (False, True))
            if not any(self.entails(premise, answer) >= _SETTLES for answer in either):
                return None
        opens = passage.asked and sentence.start == passage.span.start
        return Finding(
            verdict="corrected" if corrects else "stated",
            evidence=evidence,
            surroundings=around,
            key=reading.key,
            core=around[:2] if opens else (sentence,),
            score=score,
        )

    def _same_subject(self, question: str, passage: Passage) -> bool:
        """No answer about a name that the record lacks, or about one relative for another."""
        own = set(words.tokens(self.narrator))
        if any(not self.search.mentions(name) for name in words.names(question) - own):
            return False
        asked = kinship.family(question)
        told = kinship.family(passage.window)
        if not asked or not told or asked & told:
            return True
        known = self.search.entities(" ".join(asked))
        return any(entity in known for entity in self.search.entities(passage.window))

    def _story(self, question: str, calls: Sequence[Call], hits: Sequence[Hit]) -> Finding | None:
        """An open question is answered by a whole passage on its topic, or by a run of years."""
        topic = questions.topic(question) - words.content(self.narrator)
        ranges = [range(c.args["start"], c.args["end"] + 1) for c in calls if c.name == "timeline"]
        if ranges and not topic:
            return _as_story(_dated(hits, ranges[0]))
        if words.numbers(question):
            return None
        theme = questions.theme(topic or {"childhood"})
        for hit in hits:
            said = words.content(hit.passage.window)
            roles = kinship.roles(question) & kinship.roles(hit.passage.window)
            if said & theme or (topic and topic <= said) or (len(topic) == 1 and roles):
                return _as_story(_told(hit.passage))
        return None


def _as_story(evidence: tuple[Citation, ...]) -> Finding | None:
    return Finding(verdict="stated", evidence=evidence, core=evidence) if evidence else None


def _told(passage: Passage) -> tuple[Citation, ...]:
    return tuple(filter(None, (passage.asked, *passage.sentences)))


def _near(sentence: Citation, around: tuple[Citation, ...], narrator: str) -> tuple[Citation, ...]:
    """The sentence, with what it leans on and, where there is room, what follows it."""
    at = around.index(sentence)
    first, last = at, at + 1
    if at and (around[at - 1].speaker != narrator or _LEANS_BACK.match(sentence.quote)):
        first -= 1
    for wider in ((first, last + 1), (max(min(first, at - 1), 0), None)):
        start, end = wider[0], wider[1] or last
        if sum(len(citation.quote) for citation in around[start:end]) <= _EVIDENCE_SIZE:
            first, last = start, end
    return around[first:last]


def _dated(hits: Sequence[Hit], years: range) -> tuple[Citation, ...]:
    """The sentences that are dated to these years, as many as a reply can tell."""
    told: list[Citation] = []
    for hit in hits:
        spans = [fact.span for fact in hit.facts if fact.year in years]
        for sentence in hit.passage.sentences:
            named = any(int(n) in years for n in re.findall(r"\b\d{4}\b", sentence.quote))
            room = sum(len(c.quote) for c in told) + len(sentence.quote) <= _STORY_SIZE
            if (named or any(touches(sentence, span) for span in spans)) and (room or not told):
                told.append(sentence)
    return tuple(told)
