"""What a record lacks, and so what the next interview should ask.

Nothing is stored for this. It is read from the saved chats, so forgetting reaches it too.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, zip_longest

from thinkpersona.agent.reply import Reply, resolved
from thinkpersona.english import kinship, sentences, words
from thinkpersona.errors import RunError
from thinkpersona.fieldwork import leads
from thinkpersona.fieldwork.leads import Lead
from thinkpersona.graph.store import Vector
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library.chats import Chats, as_reply
from thinkpersona.library.persona import Persona

_MOST = 50  # of the questions asked in vain. Each costs a turn.
_IN_VAIN = ("unknown", "inferred", "improvised")
_LONGEST = 300  # characters
_LOOSE_ENDS = 6
_SAME = 0.88  # cosine
_ASKING = re.compile(r"\b(?:who|when|where|why|how (?:many|much|old|long))\b")
_YOU = {"you", "your", "yours", "yourself", "u", "ur"}
_UNNAMED = re.compile(r"^(?:\w+ ){0,3}(?:he|she|they|him|her|them|his|their)\b")
_REQUEST = re.compile(r"(?:please )?(?:tell|describe|talk|say|share|give)\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Gaps:
    topics: list[str]  # that have no story
    unanswered: list[str]  # what visitors asked in vain, the most asked first
    leads: list[Lead]  # for the next interview

    def as_json(self) -> dict[str, list[str]]:
        questions = [lead.plain for lead in self.leads]
        return {"topics": self.topics, "unanswered": self.unanswered, "questions": questions}


def find(persona: Persona, chats: Chats, progress: Progress) -> Gaps:
    record = persona.runtime.store
    same = _Likeness(cache(lambda text: persona.runtime.models().embed(text)))
    # The narrator was asked these. Even "I don't remember" is an answer, so none is put again.
    put = [passage.asked.quote for passage in record.passages() if passage.asked]
    settled = {_gist(question) for whole in put for question in (whole, *sentences.texts(whole))}
    vain = [q for q in same.distinct(_asked_in_vain(chats)) if _gist(q) not in settled]
    unanswered = list(islice(_still_unknown(persona, vain, progress), _MOST))

    known = words.content(" ".join([persona.narrator, *(p.name for p in record.life().people)]))
    wanted = [Lead(q, _tidied(q), verbatim=True) for q in unanswered if _is_personal(q, known)]
    loose = list(leads.loose_ends(record))[:_LOOSE_ENDS]
    own = filter(None, chain(*zip_longest(leads.untold(record), loose)))
    chosen = []
    for lead in (*wanted, *own):
        if settled.isdisjoint(map(_gist, (lead.plain, sentences.texts(lead.plain)[0]))):
            settled.add(_gist(lead.plain))
            chosen.append(lead)
    return Gaps(topics=leads.storyless(record), unanswered=unanswered, leads=chosen)


def _asked_in_vain(chats: Chats) -> Iterator[str]:
    for chat in chats.listing():
        with suppress(RunError):  # A damaged chat hides no other.
            for turn in chats.turns(chat["id"]):
                yield from filter(_stands_alone, map(words.one_line, _missed(as_reply(turn))))


def _missed(reply: Reply) -> list[str]:
    """A message may hold several questions, and each may be looked up twice."""
    last = {found["question"]: found["verdict"] for found in reply.trace.get("findings", ())}
    missed = [question for question, verdict in last.items() if verdict in _IN_VAIN]
    return missed or [resolved(reply)] * (reply.verdict in _IN_VAIN)


def _stands_alone(question: str) -> bool:
    """A follow-up may not: forgetting takes the trace that says what "why?" was about."""
    said = words.tokens(question)
    matter = words.content(question) or (_YOU.intersection(said) and len(said) > 3)
    return bool(matter) and len(question) <= _LONGEST and not _UNNAMED.match(" ".join(said))


def _still_unknown(persona: Persona, questions: Sequence[str], progress: Progress) -> Iterator[str]:
    """The record may have grown since, or the visitor may have asked it as of some year."""
    for done, question in enumerate(questions, 1):
        if persona.ask(question, mode="strict").verdict == "unknown":
            yield question
        progress("Asking again", done, len(questions))


def _is_personal(question: str, names: set[str]) -> bool:
    """Nobody is interviewed about the capital of France."""
    about = _YOU.intersection(words.tokens(question)) or kinship.roles(question)
    return bool(about or names & words.content(question) or _REQUEST.match(question))


def _tidied(question: str) -> str:
    text = re.sub(r"\bi\b", "I", question.rstrip("?!. "))
    text = re.sub(r"\bur\b", "your", re.sub(r"\bu\b(?!\.)", "you", text))
    return text[0].upper() + text[1:] + ("." if _REQUEST.match(text) else "?")


def _gist(question: str) -> tuple[frozenset[str], frozenset[str]]:
    """What it asks about, and what it asks of that."""
    said = [kinship.role(token) or token for token in words.tokens(question) if token not in _YOU]
    matter = words.content(" ".join(said)) or set(said)
    return frozenset(matter), frozenset(_ASKING.findall(" ".join(said)))


@dataclass(frozen=True)
class _Likeness:
    embed: Callable[[str], Vector]

    def distinct(self, questions: Iterable[str]) -> list[str]:
        """One of each meaning, the most asked first."""
        groups: list[list[str]] = []
        by_gist: dict[object, list[str]] = {}
        for question in questions:
            by_gist.setdefault(_gist(question), []).append(question)
        kinds: dict[object, list[list[str]]] = {}
        for alike in sorted(by_gist.values(), key=len, reverse=True):
            rivals = kinds.setdefault(_particulars(alike[0]), [])
            if group := next((g for g in rivals if self._near(g[0], alike[0])), None):
                group += alike
            else:
                rivals.append(alike)
                groups.append(alike)
        return [max(group, key=_is_written_out) for group in sorted(groups, key=len, reverse=True)]

    def _near(self, one: str, other: str) -> bool:
        return float(self.embed(one) @ self.embed(other)) >= _SAME


def _particulars(question: str) -> tuple[frozenset[str], ...]:
    """To an embedder, a question about a mother is much like the same about a father."""
    found = kinship.roles(question), words.names(question), words.numbers(question)
    return _gist(question)[1], *map(frozenset, found)


def _is_written_out(question: str) -> bool:
    return question[0].isupper() and question[-1] in "?."
