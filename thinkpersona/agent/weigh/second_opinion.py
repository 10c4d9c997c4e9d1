"""The encoders propose a few excerpts, and a strong chat model rates each as a reply.

Either is a poor judge alone. The reader passes over an answer in other words than the question's,
and a chat model likes anything on the subject. Their mistakes differ, so their scores are added.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from thinkpersona.agent.instructions import by_example
from thinkpersona.agent.prompts import clip
from thinkpersona.agent.voice import Voice
from thinkpersona.agent.weigh import answers, stories
from thinkpersona.agent.weigh.finding import Evidence, Finding
from thinkpersona.graph.schema import Citation
from thinkpersona.tools import lines

_SYSTEM = """A visitor asks a narrator a question. Rate an excerpt of the narrator's interview as \
a reply to it.
3: it gives what was asked, in whatever words
2: it gives a part of it
1: it is on the subject, and doesn't give what was asked
0: it is about something else
Reply with the number alone."""
# Invented. Without them a small model rates nearly everything low.
_EXAMPLES = (
    (
        "did you ever get lost",
        "We took the wrong fork above the lake, and wandered until dark before a shepherd "
        "found us.",
        3,
    ),
    (
        "How much did the farm cost?",
        "The farm had forty acres and a stone barn. We sold eggs at ten cents a dozen.",
        1,
    ),
    (
        "what were you like in your teens",
        "At fifteen I was out of the window most nights, and off to the dances.",
        3,
    ),
    (
        "Were people unkind to you at the mill?",
        "I had a cold all that winter. My sister was better off than I was.",
        0,
    ),
    (
        "what do you make of city life",
        "I never could sleep in Chicago, but I liked having the theaters so near.",
        3,
    ),
    (
        "Who taught you to sail?",
        "I sailed every summer, and my uncle taught school in the next town.",
        1,
    ),
    ("tell me about your neighbors", "Mrs. Ames next door lent us her ladder once.", 2),
)
_POINTS = "0123"
# docs/quality.md says how these were chosen.
_THRESHOLD = 4.2
_SWAY = 3.0  # what the best rating adds to the encoders' score, and the worst takes from it
_FROM_GRAPH = 5.5  # the score of a finding that no reader made
_GOOD = 0.73  # a rating that ends the search
_RATED = 4


def chosen(voice: Voice, first: Finding | None, found: Evidence) -> Finding | None:
    """The encoders' own finding, a runner-up that answers better, or none."""
    if first and first.verdict != "stated":  # What puts a question right doesn't answer it.
        return first
    best, least = None, _THRESHOLD + found.looked_before
    for finding in islice(_proposals(first, found), _RATED):
        score = _FROM_GRAPH if finding.score is None else finding.score
        if finding.verdict != "stated" or score + _SWAY < least:
            continue
        rating = _rating(voice, finding, found)
        if rating is None:
            return first
        if (merit := score + _SWAY * (2 * rating - 1)) >= least:
            best, least = finding, merit
            if rating >= _GOOD:
                break
    return best


def _proposals(first: Finding | None, found: Evidence) -> Iterator[Finding]:
    """Each is what the encoders would choose, were those before it not on record."""
    is_open = found.question.kind == "story"

    def best(left: Evidence) -> Finding | None:
        return (stories.story(left) if is_open else None) or answers.answer(left)

    left = replace(found, leeway=2 * _SWAY)
    finding = first or best(left)
    while finding:
        if finding.second:  # A poor story would pass on the rating of the one beside it.
            one = tuple(cited for cited in finding.evidence if cited not in finding.second)
            finding = replace(finding, evidence=one, core=one, second=())
        yield finding
        spent = set(_cited(finding))
        for story in filter(None, map(found.life.story_of, tuple(spent)) if is_open else ()):
            spent.update(said.cited for said in found.life.told_in(story))
        left = replace(left, readings=[r for r in left.readings if r.sentence not in spent])
        finding = best(left) if left.readings else None


def _cited(finding: Finding) -> list[Citation]:
    remarks = (*finding.opening, *finding.closing)
    return [*finding.evidence, *(cited for remark in remarks for cited in remark.grounds)]


def _rating(voice: Voice, finding: Finding, found: Evidence) -> float | None:
    """From 0 to 1, or None if the model gave none."""
    told = [
        *(remark.text for remark in finding.opening),
        *lines.of_evidence(finding.evidence, found.narrator, found.life),
        *(remark.text for remark in finding.closing),
    ]
    shown = [(_asked(question, excerpt), str(point)) for question, excerpt, point in _EXAMPLES]
    prompt = by_example(_SYSTEM, shown, _asked(found.question.text, " ".join(told)))
    odds = voice.chances(prompt, list(_POINTS))
    if not any(odds.values()):
        return None
    return sum(int(point) * chance for point, chance in odds.items()) / (len(_POINTS) - 1)


def _asked(question: str, excerpt: str) -> str:
    return f"Excerpt: {excerpt}\nQuestion: {clip(question)}"
