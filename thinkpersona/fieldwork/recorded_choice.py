"""The option of a survey's question that the narrator's own words give, if they give one."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

from thinkpersona.agent.reply import Reply
from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.library.models import Models

_SURE = 0.8
_SAME_QUESTION = 0.8  # likeness to the interviewer's
_BRIEF = 6  # words; such a reply is all answer
_YES = re.compile(r"\W*yes\b", re.IGNORECASE)
_NO = re.compile(r"\W*no\b(?! \w)", re.IGNORECASE)  # "No opinion" is no denial.
_NONE = re.compile(r"^\W*(?:none|never|zero)\b", re.IGNORECASE)
_ONE = re.compile(r"\b(?:one|once)\b", re.IGNORECASE)
_FROM = re.compile(r"\+|\b(?:or|and) (?:more|over|above|older|later|up)\b|\bat least\b", re.I)
_UP_TO = re.compile(
    r"\b(?:or|and) (?:less|fewer|under|younger|earlier)\b|\b(?:up to|at most)\b", re.I
)
_ABOVE = re.compile(r">|\b(?:over|above|after|(?:more|older) than)\b", re.IGNORECASE)
_BELOW = re.compile(r"<|\b(?:under|below|before|(?:less|fewer|younger) than)\b", re.IGNORECASE)


def chosen(reply: Reply, options: Sequence[str], narrator: str, models: Models) -> str | None:
    """`reply` is the persona's to the bare question. It is the words that it cites that count."""
    if reply.verdict not in ("stated", "corrected"):
        return None
    yes, no = ([option for option in options if said.match(option)] for said in (_YES, _NO))
    if yes and no:
        affirms = _affirms(reply, narrator, models)
        fitting = [] if affirms is None else yes if affirms else no
    else:
        fitting = _named(_answer(reply, narrator), options) * (reply.verdict == "stated")
    return fitting[0] if len(fitting) == 1 else None


def _affirms(reply: Reply, narrator: str, models: Models) -> bool | None:
    question = reply.question
    for asked, said in pairwise(reply.citations):
        if asked.speaker == narrator or said.speaker != narrator or words.negated(asked.quote):
            continue
        same = words.content(question) == words.content(asked.quote) - words.content("many")
        if same or float(models.embed(question) @ models.embed(asked.quote)) >= _SAME_QUESTION:
            if person.is_no(answer := words.spoken(said.quote)) or _NONE.match(answer):
                return False
            # "And you had children?" "Two." A bare number says yes, and so does "Two boys".
            bare = _BRIEF if {"any", "many"} & {*words.tokens(asked.quote)} else 1
            if len(answer.split()) <= bare and _counts(answer) and not words.negated(answer):
                return any(_counts(answer))
    premise = person.premise(narrator, reply.citations)
    holds, denied = (
        models.entails(premise, person.statement(question, denied=no)) >= _SURE
        for no in (False, True)
    )
    return holds if holds != denied else None


def _answer(reply: Reply, narrator: str) -> str:
    """The words that the reader marked, or all of a brief reply. A denial names no option."""
    said = " ".join(words.spoken(c.quote) for c in reply.citations if c.speaker == narrator)
    if len(said.split()) <= _BRIEF and _NONE.match(said):
        return "0"
    key = str(reply.trace["findings"][-1]["key"]) if reply.trace.get("findings") else ""
    holding = [c.quote for c in reply.citations if key in c.quote]
    answer = said if len(said.split()) <= _BRIEF else key
    return "" if any(map(words.negated, holding)) else answer


def _named(answer: str, options: Sequence[str]) -> list[str]:
    ranges = {option: _range(option) for option in options}
    if len(counts := _counts(answer)) == 1 and any(ranges.values()):
        return [option for option, r in ranges.items() if r and r[0] <= counts[0] <= r[1]]
    return [o for o in options if words.content(o) and words.coverage(o, answer) == 1]


def _counts(text: str) -> list[int]:
    spelled = (str(words.NUMBER_WORDS.get(word, "")) for word in words.tokens(text))
    return sorted(int(n) for n in words.numbers(text) or set(spelled) if n.isdecimal())


def _range(option: str) -> tuple[float, float] | None:
    """Of an option such as "None", "1-2", "Three or more" or "Under 18"."""
    counts = [0] * bool(_NONE.match(option)) + _counts(_ONE.sub("1", option))
    if not counts:
        return None
    low, high = counts[0], counts[-1]
    if _FROM.search(option):
        return low, math.inf
    if _UP_TO.search(option):
        return 0, high
    if _ABOVE.search(option):
        return low + 1, math.inf
    return (0, high - 1) if _BELOW.search(option) else (low, high)
