"""The gate between model and listener: a sentence passes only if its evidence bears it out."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from thinkpersona.agent.weigh.editor import Edit, Sound
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.english import clauses, kinship, titles, words
from thinkpersona.graph import person
from thinkpersona.graph.life import Life
from thinkpersona.graph.schema import Citation, Correction, touches
from thinkpersona.tools import lines

_MIN_COVERAGE = 0.75
_MIN_ENTAILMENT = 0.6
_MIN_RETOLD = (
    0.85  # The narrator's own sentence can stand in, so a doubtful retelling isn't needed.
)
_MIN_REWORDED = 0.95
_ROUGHER = 0.3  # by the editor's chances
_ADJOINING = 6  # characters
_OPENER = re.compile(
    r"(?:(?:oh|well|actually|why),? )*(?:(?P<yes>yes|yeah|sure|right)|(?P<no>no|nope))\b[,.!;] *",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:I (?:expect|imagine|suppose|think|guess|suspect|reckon)(?: that)?|probably|likely"
    r"|perhaps|maybe)\b,? ?",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(r"\b(?:would|might|should)|['’]d\b", re.IGNORECASE)
_CLAUSES = re.compile(
    r"[;:—]|, (?=I\b)"
    r"|,? \b(?:because|since|as|after|when|like|but|and|for|which)\b(?= I\b| we\b| my\b)"
)
_IDENTIFIES = re.compile(r"(?:That|This|It) (?:was|is) (?:my|our)\b")
_SELF = {"i", "we"}
_THEM = {"him", "her", "them", "he", "she", "they"}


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
    is_same: Callable[[str, str], bool] = lambda _said, _retold: False  # a second opinion
    edit: Edit = lambda _: Sound()
    life: Life = field(default_factory=Life)
    corrections: Sequence[Correction] = ()

    def told(self, sentence: Citation) -> str:
        return lines.statement(sentence, self.life).told

    def overruled(self, text: str) -> Correction | None:
        """The user's edit of a fact, if it overrules what the text repeats from the record."""
        remarks = (*self.finding.opening, *self.finding.closing)
        at = [*self.finding.evidence, *(c for remark in remarks for c in remark.grounds)]
        for edit in (c for c in self.corrections if c.action == "strike" and c.new):
            said = " ".join(
                c.quote for c in at if c.source == edit.source and touches(c, edit.span)
            )
            old, new = words.content(edit.old), words.content(edit.new)
            # An edit that only uses the quote's own words mends our reading, not the record.
            if said and new - old - words.content(said) and (old - new) & words.content(text):
                return edit
        return None

    def rule(self, sentence: str) -> Ruling:
        if self.finding.verdict == "improvised":
            return Ruling(sentence)
        if self.overruled(sentence):
            return Ruling("", "overruled by a correction")
        for cited in self._own:
            if words.tokens(sentence) == words.tokens(self.told(cited)) and self._stands(cited):
                return Ruling(sentence, "", (cited,))

        opener = _OPENER.match(sentence)
        claim = sentence[opener.end() :] if opener else sentence
        claim = claim[:1].upper() + claim[1:]
        denies = bool(opener["no"]) if opener else words.negated(claim)
        if not words.content(claim):  # "Yes.", "I never did."
            agreed = self._agrees(denies=denies)
            return Ruling(sentence, "", self.finding.core) if agreed else Ruling("", "unsettled")
        grounds = self._grounds(claim)
        guess = self.finding.verdict == "inferred" and is_hedged(claim)
        if fault := self._guess_fault(claim, grounds) if guess else self._fault(claim, grounds):
            return Ruling("", fault)
        return Ruling(sentence if opener and self._agrees(denies=denies) else claim, "", grounds)

    @property
    def _own(self) -> list[Citation]:
        return [cited for cited in self.finding.evidence if cited.speaker == self.narrator]

    def _stands(self, sentence: Citation) -> bool:
        """Whether it can be said as it is: it isn't another's "I", or a bare "No."."""
        said = lines.statement(sentence, self.life)
        bare = self._question_before(sentence) and len(words.content(said.told)) < 1
        return said.voice != "reported" and not bare

    def _grounds(self, claim: str) -> tuple[Citation, ...]:
        """The fewest sentences of the evidence that hold the claim's words."""
        unmet, chosen = words.content(claim), list[Citation]()

        def adds(sentence: Citation) -> int:
            return len(unmet & words.content(self._marked(sentence)))

        while (best := max(self._own, key=adds, default=None)) and adds(best):
            chosen.append(best)
            unmet -= words.content(self._marked(best))
        return tuple(cited for cited in self._own if cited in chosen) or self.finding.core

    def _question_before(self, sentence: Citation) -> Citation | None:
        at = self.finding.evidence.index(sentence)
        before = self.finding.evidence[at - 1] if at else None
        return before if before and before.speaker != self.narrator else None

    def _marked(self, sentence: Citation) -> str:
        shown = filter(None, (self._question_before(sentence), sentence))
        return " ".join(lines.of_evidence(list(shown), self.narrator, self.life))

    def _vouched(self, sentence: Citation) -> str:
        """Who a "he" is, is only the graph's guess, unless the question or a citation has them."""
        about = self.life.person(lines.statement(sentence, self.life).about)
        plain = " ".join([self.question, *map(self.told, self.finding.evidence)])
        if about is None:
            return self._marked(sentence)
        # A role or a title alone may be somebody else's too.
        own = set(words.tokens(about.name)) - titles.ADDRESS - titles.RANKS - titles.SHORT
        if own.intersection(words.tokens(plain)) if own else words.coverage(about.role, plain) == 1:
            return self._marked(sentence)
        return " ".join(map(self.told, filter(None, (self._question_before(sentence), sentence))))

    def _premise(self, grounds: Sequence[Citation]) -> str:
        """The grounds as plain statements, after the sentence that the first may lean on."""
        own = self._own
        before = own[: own.index(grounds[0])][-1:] if grounds and grounds[0] in own else []
        said = []
        for cited in (each for each in (*before, *grounds) if each in own):
            statement, asked = lines.statement(cited, self.life), self._question_before(cited)
            about = self.life.person(statement.about)
            text = statement.told
            if statement.voice == "reported" and "said" not in text:
                text = f"{lines.called(about) if about else 'Somebody'} said: {text}"
            elif about:
                text = re.sub(r"^(?:He|She)\b", lambda _, who=about: lines.called(who), text)  # type: ignore[misc]
            said.append(person.answered(words.spoken(asked.quote), text) if asked else text)
        return " ".join(said)

    def _agrees(self, *, denies: bool) -> bool:
        """Whether a bare yes or no is what the evidence says to the question."""
        if self.finding.verdict == "corrected":
            return denies and not self.finding.opening
        if self.finding.verdict != "stated" or not person.is_yes_no(self.question):
            return False
        answer = person.statement(self.question, denied=denies)
        return self.entails(self._premise(self._own), answer) >= _MIN_ENTAILMENT

    def _lacking(self, claim: str, echo: str = "") -> str:
        """A fault, if the claim has a name, number or relative that the evidence lacks."""
        said = " ".join(map(self._vouched, self._own))
        missing = words.unsupported(claim, f"{said} {self.narrator} {echo}")
        missing |= kinship.family(claim) - kinship.family(f"{said} {echo}")
        # A name that opens the sentence looks like any other word, so that word is checked too.
        if words.coverage(claim.split()[0], f"{said} {self.narrator} {self.question}") < 1:
            missing.add(claim.split()[0])
        return f"not in the evidence: {', '.join(sorted(missing))}" if missing else ""

    def _guess_fault(self, claim: str, grounds: Sequence[Citation]) -> str:
        """A guess may say what the narrator would do, in the words of the question and the record.

        Any clause of it that is not conditional is a claim like another, and is checked as one.
        """
        plain = _HEDGE.sub("", claim)
        if not words.content(plain):
            return "unsettled"
        known = " ".join([self.question, *map(self._marked, self._own)])
        for clause in filter(words.content, _CLAUSES.split(plain)):
            if not _CONDITIONAL.search(clause):
                fault = self._fault(clause.strip(), self._grounds(clause))
            elif words.coverage(_CONDITIONAL.sub("", clause), known) < _MIN_COVERAGE:
                fault = "a guess in words that the evidence lacks"
            else:
                fault = self._lacking(f"I {clause}", self.question)
            if fault:
                return fault
        return ""

    def _fault(self, claim: str, grounds: Sequence[Citation]) -> str:
        # A denial may name what the question named. A plain statement may not.
        denial = self.finding.verdict == "corrected" and words.negated(claim)
        if fault := self._lacking(claim, self.question if denial else ""):
            return fault
        premise = self._premise(grounds)
        stated = self.finding.verdict == "stated"
        reworded = self._reworded(claim, premise, grounds)
        if reworded and not stated:
            return reworded
        if stated and (fault := self._rebuilt(claim, premise, grounds)):
            return fault
        if self._takes_over(claim, grounds) or self._recasts(claim, premise, grounds):
            return "said of somebody else"
        if stated and self._sounds_worse(claim, grounds):
            return "harder to follow than the narrator's words"
        entailed = self.entails(premise, claim)
        if reworded and not (entailed >= _MIN_REWORDED and self.is_same(premise, claim)):
            return reworded
        least = _MIN_RETOLD if stated else _MIN_ENTAILMENT
        return "" if entailed >= least else f"not entailed ({entailed:.2f})"

    def _sounds_worse(self, claim: str, grounds: Sequence[Citation]) -> bool:
        heard, own = self.edit(claim), [self.edit(self.told(cited)) for cited in grounds]
        lost = min((each.clear for each in own), default=0.0) - heard.clear
        return (
            lost > _ROUGHER or heard.unfit - max((each.unfit for each in own), default=1) > _ROUGHER
        )

    def _rebuilt(self, claim: str, premise: str, grounds: Sequence[Citation]) -> str:
        """Models pass new sentences that are made of the old ones' parts."""
        if any(later.start - earlier.end > _ADJOINING for earlier, later in pairwise(grounds)):
            return "joins sentences that were said apart"
        if clauses.drops_a_denial(" ".join(map(self.told, grounds)), claim):
            return "leaves out a denial"
        said, told = (
            [words.stem(word) for word in words.tokens(text) if words.content(word)]
            for text in (claim, premise)
        )
        said = [word for word in said if word in told]
        blocks = SequenceMatcher(None, said, told, autojunk=False).get_matching_blocks()
        kept = sum(block.size for block in blocks)
        if len(said) - kept > 1:
            return "its words are in another order"
        if (named := _IDENTIFIES.match(claim)) and named[0].lower() not in premise.lower():
            return "says who somebody was, and the narrator didn't"
        return ""

    def _reworded(self, claim: str, premise: str, grounds: Sequence[Citation]) -> str:
        """A fault that a second opinion can excuse."""
        if words.coverage(claim, f"{premise} {self.question}") < _MIN_COVERAGE:
            return "words that the evidence lacks"
        stated = self.finding.verdict == "stated"
        torn = stated and any(clauses.is_torn(self.told(cited), claim) for cited in grounds)
        return "drops a part of a clause" if torn else ""

    def _recasts(self, claim: str, premise: str, grounds: Sequence[Citation]) -> bool:
        """Whether a relative gets a part that the evidence gave to a "him" who may be another."""
        known = (self.life.person(lines.statement(cited, self.life).about) for cited in grounds)
        meant = kinship.family(" ".join(each.role for each in known if each))
        said, told = words.tokens(claim), words.tokens(premise)
        for at in range(2, len(said)):
            if said[at - 1] == "my" and kinship.family(said[at]) - meant:
                before = [told[n + 1 : n + 3] for n, w in enumerate(told) if w == said[at - 2]]
                if said[at - 1 : at + 1] not in before and any(_THEM & set(b[:1]) for b in before):
                    return True
        return False

    def _takes_over(self, claim: str, grounds: Sequence[Citation]) -> bool:
        """The checker lets "I was the only one" pass for "My father was the only one"."""
        said = words.tokens(re.sub(r"[“\"].*?(?:[”\"]|$)", "", claim))
        if not _SELF.intersection(said):
            return False
        known = [lines.statement(cited, self.life) for cited in grounds]
        if all(
            each.voice == "reported" or (each.about and not _SELF & set(words.tokens(each.told)))
            for each in known
        ):
            return True
        told = words.tokens(" ".join(each.told for each in known))
        for phrase in (said[n + 1 : n + 4] for n, word in enumerate(said[:-3]) if word == "i"):
            subjects = [told[n - 1] for n in range(1, len(told)) if told[n : n + 3] == phrase]
            if subjects and all(s in ("he", "she") or kinship.role(s) for s in subjects):
                return True
        return False


def is_hedged(text: str) -> bool:
    return bool(_HEDGE.search(text) or _CONDITIONAL.search(text))
