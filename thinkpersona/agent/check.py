"""The gate between model and listener: a sentence passes only if its evidence bears it out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from thinkpersona.agent import smalltalk
from thinkpersona.agent.finding import Finding
from thinkpersona.agent.psy_cot import Steps
from thinkpersona.english import kinship, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Correction, touches

_MIN_COVERAGE = 0.5
_MIN_ENTAILMENT = 0.6
_OPENER = re.compile(
    r"(?:(?:oh|well|actually|why),? )*(?:(?P<yes>yes|yeah|sure|right)|(?P<no>no|nope))\b[,.!;] *",
    re.IGNORECASE,
)
_HEDGED = re.compile(
    r"\b(?:I (?:expect|imagine|suppose|think|guess|suspect|reckon|doubt)|probably|likely"
    r"|perhaps|maybe|might)\b|\bI(?:['’]d| would)\b",
    re.IGNORECASE,
)


class Ruling(NamedTuple):
    """`text` is what may be said, or empty; `fault` tells the trace why."""

    text: str
    fault: str = ""
    evidence: tuple[Citation, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Check:
    narrator: str
    question: str
    finding: Finding
    entails: Callable[[str, str], float]
    corrections: Sequence[Correction] = ()
    steps: Steps | None = None

    def overruled(self, text: str) -> Correction | None:
        """The user's edit of a fact, if it overrules what the text repeats from the record."""
        for edit in (c for c in self.corrections if c.action == "strike" and c.new):
            at = self.finding.surroundings or self.finding.evidence
            said = " ".join(
                c.quote for c in at if c.source == edit.source and touches(c, edit.span)
            )
            old, new = words.content(edit.old), words.content(edit.new)
            # An edit that only uses the quote's own words mends our reading, not the record.
            if said and new - old - words.content(said) and (old - new) & words.content(text):
                return edit
        return None

    def rule(self, sentence: str) -> Ruling:
        verdict = self.finding.verdict
        if self.steps and self.steps.hold(sentence):
            return Ruling("", "a step of the reasoning")
        if verdict == "improvised":
            return Ruling(sentence)
        if verdict == "chat":
            harmless = smalltalk.is_courtesy(sentence) and not _OPENER.match(sentence)
            return Ruling(sentence) if harmless else Ruling("", "more than a courtesy")
        if self.overruled(sentence):
            return Ruling("", "overruled by a correction")

        opener = _OPENER.match(sentence)
        claim = sentence[opener.end() :] if opener else sentence
        claim = claim[:1].upper() + claim[1:]
        denies = bool(opener["no"]) if opener else words.negated(claim)
        if not words.content(claim):  # "Yes.", "I never did."
            agreed = self._agrees(denies=denies)
            return (
                Ruling(sentence, "", self.finding.evidence) if agreed else Ruling("", "unsettled")
            )
        text = sentence if opener and self._agrees(denies=denies) else claim
        fault = self._fault(claim, self.finding.evidence)
        if not fault:
            return Ruling(text, "", self.finding.evidence)
        wider = self.finding.surroundings
        if len(wider) > len(self.finding.evidence) and not self._fault(claim, wider):
            return Ruling(text, "", wider)
        return Ruling("", fault)

    def _agrees(self, *, denies: bool) -> bool:
        """Whether a bare yes or no is what the evidence says to the question."""
        if self.finding.verdict == "corrected":
            return denies
        if self.finding.verdict != "stated" or not person.is_yes_no(self.question):
            return False
        premise = person.premise(self.narrator, self.finding.evidence)
        answer = person.statement(self.question, denied=denies)
        return self.entails(premise, answer) >= _MIN_ENTAILMENT

    def _fault(self, claim: str, evidence: Sequence[Citation]) -> str:
        said = " ".join(citation.quote for citation in evidence)
        guess = self.finding.verdict == "inferred" and is_hedged(claim)
        # A guess, or a denial, may name what the question named. A plain statement may not.
        echo = guess or (self.finding.verdict == "corrected" and words.negated(claim))
        known = f"{said} {self.narrator} {self.question if echo else ''}"
        # A name that opens the sentence looks like any other word, so that word is checked too.
        opening = claim.split()[0]
        if missing := words.unsupported(claim, known):
            return f"not in the evidence: {', '.join(sorted(missing))}"
        if missing := kinship.family(claim) - kinship.family(f"{said} {self.question}"):
            return f"not in the evidence: {', '.join(sorted(missing))}"
        if guess:
            return ""
        if words.coverage(opening, f"{known} {self.question}") < 1 and not _is_common(opening):
            return f"not in the evidence: {opening}"
        if words.coverage(claim, f"{said} {self.question}") < _MIN_COVERAGE:
            return "mostly words that the evidence lacks"
        own = (c.quote for c in evidence if c.speaker == self.narrator)
        if any(words.tokens(claim) == words.tokens(quote) for quote in own):
            return ""
        premise = person.premise(self.narrator, evidence)
        if _takes_over(claim, premise):
            return "said of somebody else"
        entailed = self.entails(premise, claim)
        return "" if entailed >= _MIN_ENTAILMENT else f"not entailed ({entailed:.2f})"


def is_hedged(text: str) -> bool:
    return _HEDGED.search(text) is not None


def _takes_over(claim: str, premise: str) -> bool:
    """The checker lets "I was the only one" pass for "My father was the only one"."""
    said, told = words.tokens(claim), words.tokens(premise)
    for phrase in (said[n + 1 : n + 4] for n, word in enumerate(said[:-3]) if word == "i"):
        subjects = [told[n - 1] for n in range(1, len(told)) if told[n : n + 3] == phrase]
        if subjects and all(s in ("he", "she") or kinship.role(s) for s in subjects):
            return True
    return False


def _is_common(word: str) -> bool:
    openers = "later first finally eventually mostly sometimes besides since afterward instead"
    return words.content(word) <= words.content(f"{openers} everybody people nothing nobody")
