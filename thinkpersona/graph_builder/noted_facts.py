"""Facts from what the analyst noted and the extractor passed over, in the narrator's own words."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from thinkpersona.english import clauses, verbs, words
from thinkpersona.graph.life import Life, Statement
from thinkpersona.graph.schema import Claim, Fact, Span, touches
from thinkpersona.graph_builder import bearing, grounding
from thinkpersona.graph_builder.passages import Excerpt

_TELLING = 0.5  # the salience above which a sentence is worth a fact
_COVERED = 0.6  # of its words, which other facts hold already
_MAX_WORDS = 30
_SUBJECT = re.compile(r"(?<![\w'’])(?:I|[Ww]e|[Mm]y|[Oo]ur) ")
_MAX_LEAD, _MAX_HEAD = 3, 4  # words
_STATES = {"am", "is", "are", "was", "were", "have", "has", "had"}


def facts(excerpt: Excerpt, life: Life, known: Sequence[Fact]) -> list[Fact]:
    found: list[Fact] = []
    for passage, cited in excerpt.sentences:
        said = life.statement(cited)
        if not said or said.voice not in ("own", "written"):
            continue
        for claim in _claims(said, life):
            there = (f.sentence for f in (*known, *found) if touches(cited, f.span))
            least = 1 if claim.kind == "relationship" else _COVERED
            new = all(words.coverage(claim.sentence, each) < least for each in there)
            # A name from another passage would outlive that passage's forgetting.
            if new and not words.unsupported(f"So {claim.sentence}", cited.quote):
                span = Span(cited.start, cited.end)
                found.append(grounding.as_fact(claim, passage, span, cited.quote))
    return found


def _claims(said: Statement, life: Life) -> Iterator[Claim]:
    for person in life.people:
        if person.tie == said.cited and person.name and person.role:
            yield Claim(kind="relationship", head=person.name, relation="is my", tail=person.role)
    told = [clauses.afresh(said.told)] * (said.salience > _TELLING)
    told += [period.clause for period in life.periods if period.cited == said.cited]
    parted = filter(None, map(_parted, told))
    yield from (claim for claim in parted if bearing.borne_out(claim, said.told))


def _parted(sentence: str) -> Claim | None:
    """At its first verb, if it is short and its subject is the narrator or theirs."""
    subject = _SUBJECT.search(sentence)
    if not subject or len(sentence.split()) > _MAX_WORDS or not sentence.endswith("."):
        return None
    lead, rest = sentence[: subject.start()], sentence[subject.start() : -1].split()
    if len(lead.split()) > _MAX_LEAD or any(map(_is_verb, lead.split())):
        return None
    alone = rest[0] in ("I", "We", "we")
    is_verb = verbs.is_verb if alone else _is_verb
    at = next((n for n, word in enumerate(rest[: _MAX_HEAD + 1]) if n and is_verb(word)), 0)
    opening = " ".join(rest[1 : at + 1])
    if not at or len(rest) < at + 2 or "," in opening or _SUBJECT.search(opening):
        return None
    cut = 1 if alone else at  # "I", and "never married"
    head = " ".join(rest[:cut])
    claim = Claim(
        kind="attribute" if rest[at] in _STATES else "event",
        head=head if rest[0] == "I" else head[0].lower() + head[1:],
        relation=" ".join(rest[cut : at + 1]),
        tail=" ".join(rest[at + 1 :]),
    )
    return replace(claim, when=lead.strip(", ")) if words.numbers(lead) else claim


def _is_verb(word: str) -> bool:
    return word in _STATES or verbs.is_past(word)
