"""Open questions, which a whole passage on the topic answers, or a run of years."""

import re
from collections.abc import Sequence

from thinkpersona.agent import questions
from thinkpersona.agent.calls import Call
from thinkpersona.english import kinship, words
from thinkpersona.graph.schema import Citation, touches
from thinkpersona.tools.search import Hit

_SIZE = 420
_OF_SELF = re.compile(r"\byour(?:self)?\b", re.IGNORECASE)
_WHO = re.compile(r"[Ww]ho(?:['’]s| is| was) ((?:[A-Z][\w.'’-]* ?)+?)(?: to you| again)?\W*")


def story(
    question: str, narrator: str, calls: Sequence[Call], hits: Sequence[Hit]
) -> tuple[Citation, ...]:
    if who := _WHO.fullmatch(question.strip()):
        return _introduction(who[1], hits)
    if not questions.is_open(question):
        return ()
    topic = questions.topic(question) - words.content(narrator)
    ranges = [range(c.args["start"], c.args["end"] + 1) for c in calls if c.name == "timeline"]
    if ranges and not topic:
        return _dated(hits, ranges[0])
    if words.numbers(question) or not (topic or _OF_SELF.search(question)):
        return ()
    theme = questions.theme(topic or {"childhood"})
    for hit in hits:
        said = words.content(hit.passage.window)
        roles = kinship.roles(question) & kinship.roles(hit.passage.window)
        if said & theme or (topic and topic <= said) or (len(topic) == 1 and roles):
            return hit.passage.told
    return ()


def _introduction(name: str, hits: Sequence[Hit]) -> tuple[Citation, ...]:
    """Where the graph says who someone is, or else where they are first spoken of."""
    named = [hit for hit in hits if words.coverage(name, hit.passage.text) == 1]

    def related(hit: Hit) -> bool:
        return any(f.kind == "relationship" and words.coverage(name, f.head) for f in hit.facts)

    for hit in sorted(named, key=lambda hit: (not related(hit), hit.passage.span.start)):
        around = tuple(filter(None, (hit.passage.lead, *hit.passage.told)))
        at = next((n for n, s in enumerate(around) if words.coverage(name, s.quote) == 1), 0)
        return around[max(at - 2, 0) : at + 2]
    return ()


def _dated(hits: Sequence[Hit], years: range) -> tuple[Citation, ...]:
    """The sentences that are dated to these years, as many as a reply can tell."""
    told: list[Citation] = []
    for hit in hits:
        spans = [fact.span for fact in hit.facts if fact.year in years]
        for sentence in hit.passage.sentences:
            named = any(int(n) in years for n in re.findall(r"\b\d{4}\b", sentence.quote))
            room = sum(len(c.quote) for c in told) + len(sentence.quote) <= _SIZE
            if (named or any(touches(sentence, span) for span in spans)) and (room or not told):
                told.append(sentence)
    return tuple(told)
