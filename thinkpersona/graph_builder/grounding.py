"""Tie an extracted claim to the words that state it, or drop it.

A small model names the wrong sentence and swaps who did what, so neither its sentence number
nor its claim is trusted.
"""

import hashlib
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace

from thinkpersona.english import kinship, narration, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, Claim, Fact, Passage, Source, Span
from thinkpersona.graph_builder import tidying
from thinkpersona.graph_builder.passages import Excerpt

# (premise, hypothesis) -> the probability that the one entails the other
Entails = Callable[[str, str], float]

_MIN_COVERAGE = 0.5
_MIN_ENTAILMENT = 0.5
_SURE = 0.9
_ASIDES = re.compile(r"\bI (?:mean|guess|don['’]t know)\b")
_FIRST_PERSON = {"i", "me", "my", "myself", "we", "us", "our"}
_SAYS_NO = re.compile(r"\W*(?:oh\W+)?no\W*$", re.IGNORECASE)
_GIVES_A_REASON = re.compile(r"\b(?:because|cause|so|since|reason|why|in order)\b", re.I)
_UNREAL = {"if", "almost", "nearly", "thought", "wish", "wished", "might", "pretended"}
_BETWEEN = set(
    "also always just still then often never really had have has did do was were".split()
)
_MAX_SENTENCES = 3


def ground(
    claim: Claim, named: int, excerpt: Excerpt, source: Source, entails: Entails
) -> Fact | None:
    """The claim as a fact. `named` is the sentence that the model gave; it only breaks ties."""
    said = [sentence for _, sentence in excerpt.sentences]
    if not (tidy := tidying.tidied(claim, source.narrator)):
        return None
    claim, core = tidy, replace(tidy, when="", because="").sentence
    # Unit 0 is the question, which only counts together with the sentence that answers it.
    units = [excerpt.asked, *said]
    run = _best_run(core, named + 1, units, source.narrator)
    if run is None:
        return None
    first, last = run
    if re.match(r"(?:I|[Ww]e|[Mm]y)\b", claim.head) and _is_reported(core, excerpt, first, last):
        return None
    stating = [unit for unit in units[first : last + 1] if unit]
    before = [unit for unit in (excerpt.passages[0].lead, *units[1:first]) if unit]
    premise = person.premise(source.narrator, stating, before)
    # A verb that the narrator didn't use is the model's own reading, and must be surer.
    needed = _MIN_ENTAILMENT if words.coverage(claim.relation, premise) == 1 else _SURE
    opinion = (
        claim.head == "I" and claim.relation.startswith("believe") and len(claim.tail.split()) > 3
    )
    # Nobody says "I believe" before each thing that they believe.
    ways = [_hypothesis(claim), *[f"{claim.tail[:1].upper()}{claim.tail[1:]}."] * opinion]
    if not opinion and _lacks_its_subject(claim, premise, answers=not first):
        return None
    if not first and _SAYS_NO.match(said[0].quote) and not words.negated(core) and last == 1:
        return None
    if _is_anothers(claim, premise) or all(entails(premise, way) < needed for way in ways):
        return None

    if claim.when and not _holds(claim.when, _text(units[first : last + 1]), 1.0):
        claim = replace(claim, when="")
    if claim.because:
        wider = [(a, b) for a in (first, max(first - 1, 1)) for b in (last, last + 1)]
        holding = (r for r in wider if _holds(claim.because, _text(units[r[0] : r[1] + 1]), 0.85))
        reason = next(holding, None)
        if reason and _GIVES_A_REASON.search(_text(units[reason[0] : reason[1] + 1])):
            first, last = min(first, reason[0]), min(reason[1], len(said))
        else:
            claim = replace(claim, because="")

    quoted = [unit for unit in units[first : last + 1] if unit]
    span = Span(quoted[0].start, quoted[-1].end)
    passage = excerpt.sentences[max(run[1], 1) - 1][0]
    return as_fact(claim, passage, span, span.of(source.text))


def as_fact(claim: Claim, passage: Passage, span: Span, quote: str) -> Fact:
    core = replace(claim, when="", because="").sentence
    key = hashlib.sha256(f"{passage.id} {words.fold(core)}".encode()).hexdigest()[:10]
    return Fact(
        **asdict(claim), id=key, passage=passage.id, source=passage.source, span=span, quote=quote
    )


def distinct(facts: Sequence[Fact]) -> list[Fact]:
    """Without those that say nothing beyond another at the same place."""
    kept: list[Fact] = []
    for fact in sorted(
        facts, key=lambda f: (f.kind != "relationship", -len(words.content(f.sentence)))
    ):
        alike = (
            k for k in kept if k.span.overlaps(fact.span) and (k.head == "I") == (fact.head == "I")
        )
        if all(words.coverage(fact.sentence, other.sentence) < 1 for other in alike):
            kept.append(fact)
    return kept


def _is_reported(core: str, excerpt: Excerpt, first: int, last: int) -> bool:
    """Whether its words are inside somebody else's quoted speech, whose "I" is not ours."""
    lead = excerpt.passages[0].lead
    said = [lead.quote if lead else "", *(sentence.quote for _, sentence in excerpt.sentences)]
    own = narration.unreported(said)
    whole, left = (" ".join(texts[max(first, 1) : last + 1]) for texts in (said, own))
    return words.coverage(core, left) < 0.5 * words.coverage(core, whole)


def _lacks_its_subject(claim: Claim, premise: str, *, answers: bool) -> bool:
    """The model makes the narrator the doer of "Ashes were swept up". An answer needs no "I"."""
    said = set(words.tokens(_ASIDES.sub("", premise)))
    if set(words.tokens(claim.head)) & _FIRST_PERSON and not said & _FIRST_PERSON and not answers:
        return True
    return words.coverage(claim.head, premise) < 0.5


def _is_anothers(claim: Claim, premise: str) -> bool:
    """Whether, wherever its verb stands, somebody else does it, or it is only imagined.

    The checker takes "He sends me a card" for "I send a card".
    """
    said, own = words.tokens(premise), set(words.tokens(claim.sentence))
    verbs = words.content(claim.relation)
    mine = words.fold(claim.head) in ("i", "we")
    person = mine or bool(kinship.roles(claim.head))
    others = {"he", "she", "they", "it"} if mine else {"i", "it"} if person else {"i"}
    before = [
        [word for word in said[max(n - 4, 0) : n] if word not in _BETWEEN]
        for n, word in enumerate(said)
        if words.stem(word) in verbs
    ]
    passive = claim.relation.split()[0] in ("was", "were", "is", "am", "got")
    return bool(before) and all(
        (not passive and set(lead[-1:]) & others) or set(lead[-2:]) & _UNREAL - own
        for lead in before
    )


def _best_run(
    core: str, named: int, units: list[Citation | None], narrator: str
) -> tuple[int, int] | None:
    """The shortest run of sentences that holds the claim's names, numbers and most of its words."""
    scored = []
    for first in range(0 if units[0] else 1, len(units)):
        for last in range(max(first, 1), min(first + _MAX_SENTENCES, len(units))):
            text = _text(units[first : last + 1])
            if _holds(core, f"{text} {narrator}", _MIN_COVERAGE):
                score = words.coverage(core, text) - 0.12 * (last - first) + 0.05 * (last == named)
                scored.append((score, first, last))
    return max(scored)[1:] if scored else None


def _holds(claim: str, text: str, share: float) -> bool:
    # "So" keeps a name that opens the claim from passing as a sentence's capital.
    return words.coverage(claim, text) >= share and not words.unsupported(f"So {claim}", text)


def _text(units: list[Citation | None]) -> str:
    return " ".join(words.spoken(unit.quote) for unit in units if unit)


def _hypothesis(claim: Claim) -> str:
    return f"{claim.head[0].upper()}{claim.head[1:]} {claim.relation} {claim.tail}".rstrip() + "."
