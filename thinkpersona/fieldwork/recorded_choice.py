"""The option of a survey's question that the narrator's own words give, if they give one."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from langchain_core.language_models import BaseChatModel

from thinkpersona.agent.reply import Reply
from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation
from thinkpersona.library.models import Models
from thinkpersona.library.persona import Persona

_SURE = 0.8
_SEARCHED = 40  # passages, for the interviewer's question
_WHO_AND_WHAT = frozenset(
    "you your he his she her they their before after when where why who would will should".split()
)
_PAST = re.compile(r"\W*(?:(?:wh\w+|how)(?: \w+){0,3} )?(?:did|was|were|have you ever)\b", re.I)
_VIEW = re.compile(r"\b(?:would|should|could|if|think|believe)\b", re.IGNORECASE)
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


class Recorded(NamedTuple):
    option: str
    citations: Sequence[Citation]


def find(
    persona: Persona, question: str, options: Sequence[str], model: BaseChatModel
) -> Recorded | None:
    """If the interviewer asked the same, that answer counts, and no other words may overrule it."""
    runtime = persona.runtime
    narrator = runtime.store.narrator or persona.narrator  # as the citations spell it
    for passage in runtime.search().mentions(question, _SEARCHED):
        if passage.asked and _is_same(question, passage.asked.quote):
            cited = [passage.asked, passage.sentences[0]]
            if option := _answered(cited[0].quote, words.spoken(cited[1].quote), options):
                return Recorded(option, cited)
    reply = persona.ask(question, mode="strict", model=model)
    if reply.verdict not in ("stated", "corrected"):
        return None
    if _takes_yes(options):
        option = _sided(_entailed(reply, narrator, runtime.models()), options)
    else:
        option = (
            _only(_named(_key(reply, narrator), options)) if reply.verdict == "stated" else None
        )
    return Recorded(option, reply.citations) if option else None


def is_of_the_past(question: str) -> bool:
    """Whether it asks what happened. That is a memory, which no guess at a choice can give."""
    return _PAST.match(question) is not None and not _VIEW.search(question)


def _is_same(question: str, asked: str) -> bool:
    """In all but function words: "And you had children?" is "How many children did you have?"."""
    ours, theirs = (
        (
            words.content(text) - words.content("many"),
            _WHO_AND_WHAT.intersection(words.tokens(text)),
        )
        for text in (question, asked)
    )
    return bool(ours[0]) and ours == theirs and not words.negated(f"{question} {asked}")


def _answered(asked: str, answer: str, options: Sequence[str]) -> str | None:
    """By the opening of an answer to the interviewer, where it leaves no doubt."""
    denies = person.is_no(answer) or _NONE.match(answer) is not None
    # "Two." is a count, and so is "Two boys" after "any" or "many". "Two years later" is none.
    bare = _BRIEF if {"any", "many"} & {*words.tokens(asked)} else 1
    counts = _counts(answer) if len(answer.split()) <= bare and not words.negated(answer) else []
    if _takes_yes(options):
        affirms = any(counts) or _YES.match(answer) is not None
        return _sided(affirms if affirms != denies else None, options)
    return _only(_named("0" if denies else answer, options)) if denies or counts else None


def _takes_yes(options: Sequence[str]) -> bool:
    return any(map(_YES.match, options)) and any(map(_NO.match, options))


def _sided(affirms: bool | None, options: Sequence[str]) -> str | None:
    side = _YES if affirms else _NO
    return None if affirms is None else _only([option for option in options if side.match(option)])


def _only(fitting: Sequence[str]) -> str | None:
    return fitting[0] if len(fitting) == 1 else None


def _entailed(reply: Reply, narrator: str, models: Models) -> bool | None:
    """By the words that the reply cites, and not by its own."""
    premise = person.premise(narrator, reply.citations)
    holds, denied = (
        models.entails(premise, person.statement(reply.question, denied=no)) >= _SURE
        for no in (False, True)
    )
    return holds if holds != denied else None


def _key(reply: Reply, narrator: str) -> str:
    """The words that the reader marked, or all of a brief reply. A denial names no option."""
    said = " ".join(words.spoken(c.quote) for c in reply.citations if c.speaker == narrator)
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
