"""What `infer` and `improvise` go on, where the record doesn't answer."""

import re
from dataclasses import replace

from thinkpersona.agent.weigh import excerpts
from thinkpersona.agent.weigh.finding import Evidence, Finding
from thinkpersona.graph.schema import touches
from thinkpersona.tools.search import BELIEFS

_WOULD = re.compile(
    r"\W*(?:\w+ )?would you\b(?! (?:please|tell|mind|say|describe)\b)", re.IGNORECASE
)
_BEARS_ON = 0.25
_VIEWS = ("beliefs", "advice", "faith", "character")


def inferred(found: Evidence) -> Finding | None:
    """The recorded value, opinion or decision that bears most on the question, if any does."""
    # By likeness: the reranker looks for answers, and a value that bears on it is none.
    held = [
        (found.likeness(said.told), sentence)
        for hit in found.hits
        for sentence in hit.passage.sentences
        for said in [found.said(sentence)]
        if not said.about and said.voice in ("own", "written")
        if any(said.topics.get(topic, 0.0) > 0.4 for topic in _VIEWS)
        or any(fact.kind in BELIEFS and touches(sentence, fact.span) for fact in hit.facts)
    ]
    if not held or (best := max(held, key=lambda each: each[0]))[0] < _BEARS_ON:
        return None
    score, sentence = best
    evidence = excerpts.whole([sentence], found)
    return Finding(verdict="inferred", evidence=evidence, core=(sentence,), score=score)


def supposed(finding: Finding, found: Evidence) -> Finding:
    """To "Would you...?", the narrator's words on a like matter are grounds for a guess."""
    unasked = all(cited.speaker == found.narrator for cited in finding.evidence)
    if (
        finding.verdict == "stated"
        and finding.core
        and unasked
        and _WOULD.match(found.question.text)
    ):
        return replace(finding, verdict="inferred", key="", opening=(), closing=(), second=())
    return finding


def improvised(found: Evidence) -> Finding:
    nearest = tuple(sentence for hit in found.hits[:1] for sentence in hit.passage.sentences)
    return Finding(verdict="improvised", evidence=nearest)
