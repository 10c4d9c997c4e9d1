"""A claim as the model wrote it, made fit to be a fact, or found to be none."""

import re
from dataclasses import replace

from thinkpersona.english import narration, words
from thinkpersona.graph.schema import Claim

_FILLER = words.content("mm mmm hmm hm uh um huh er ah okay ok right sure know mean think way say")
_UNFINISHED = re.compile(r"\b(?:about|to|be|of|for|with|at|from|a|the|and)$")
_OF_THE_TALK = re.compile(r"(?:not|n['’]t) (?:tell|remember|recall)\b|\btell you\b")
_NOBODY = {"he", "she", "it", "they", "that", "this", "there", "you"}
_TIME = re.compile(
    r"\d|\b(?:when|while|after\w*|before|during|until|since|ago|last|now|then|later|early|once|age"
    r"|old|young|child\w*|boy|girl|time|war|spring|summer|fall|autumn|winter|morning|night|evening"
    r"|\w*day|week|month|year|january|february|march|april|may|june|july|august|september|october"
    r"|november|december|christmas|school|college)s?\b",
    re.IGNORECASE,
)
_IRREGULAR = {"is": "am", "has": "have", "does": "do", "goes": "go"}


def tidied(claim: Claim, narrator: str) -> Claim | None:
    claim = _as_own(claim, narrator)
    if claim.when and not _TIME.search(claim.when) and not words.numbers(claim.when):
        # It is the end of the tail, in the wrong field.
        spilled = not claim.tail or _UNFINISHED.search(claim.tail)
        tail = f"{claim.tail} {claim.when}".strip() if spilled else claim.tail
        claim = replace(claim, tail=tail, when="")
    core = replace(claim, when="", because="").sentence
    if words.coverage(claim.because, core) > 0.6:
        claim = replace(claim, because="")
    unfinished = _UNFINISHED.search(core) and not claim.when
    empty = not words.content(core) - _FILLER or _OF_THE_TALK.search(core)
    return None if empty or unfinished or words.fold(claim.head) in _NOBODY else claim


def _as_own(claim: Claim, narrator: str) -> Claim:
    """Where a writer tells the story, the model often keeps the narrator's name as the head."""
    if claim.head not in (narrator, narrator.split()[0]) or claim.kind == "relationship":
        return claim
    (told,) = narration.as_self([f"{narrator} | {claim.relation} | {claim.tail}"], narrator)
    head, relation, tail = (part.strip() for part in told.split("|", 2))
    if head == "I":
        relation = re.sub(r"\b(?:is|has|says|(?!always)\w+[^\Wasui]s)\b", _agree, relation, count=1)
    return replace(claim, head=head, relation=relation, tail=tail)


def _agree(verb: re.Match[str]) -> str:
    plain = re.sub(r"(?<=ch|sh|ss)es$|s$", "", re.sub(r"(?<=\w\w)ies$", "ys", verb[0]))
    return _IRREGULAR.get(verb[0], plain)
