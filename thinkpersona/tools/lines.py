"""A passage as the models read it: the narrator's "I", and whose deed or words each sentence is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from thinkpersona.english import words
from thinkpersona.graph.life import Life, Person, Statement
from thinkpersona.graph.schema import Citation, Passage

_MAX_QUESTION = 220
_MARK = re.compile(r"\[[^\[\]]*\]")


class Line(NamedTuple):
    cited: Citation
    text: str
    own: bool  # false for the interviewer's question, which can never be the answer


def lines(passage: Passage, life: Life) -> list[Line]:
    said = [sentence for sentence in (passage.lead, *passage.sentences) if sentence]
    shown = [Line(s, _marked(statement(s, life), life), True) for s in said]
    if asked := passage.asked:
        return [Line(asked, _asked(asked), False), *shown]
    return shown


def of_evidence(evidence: Sequence[Citation], narrator: str, life: Life) -> list[str]:
    return [
        _marked(statement(c, life), life) if c.speaker == narrator else _asked(c) for c in evidence
    ]


def text(passage: Passage, life: Life) -> str:
    return " ".join(line.text for line in lines(passage, life))


def statement(sentence: Citation, life: Life) -> Statement:
    """What the graph knows of a sentence, or else just its words."""
    known = life.statement(sentence)
    return known or Statement(cited=sentence, passage="", told=words.spoken(sentence.quote))


def called(person: Person) -> str:
    """As the narrator would: "my brother Sam"."""
    if not person.role or words.coverage(person.role, person.name) == 1:
        return person.name
    return f"my {person.role} {person.name}".strip()


def unmarked(sentence: str, shown: Sequence[str]) -> str:
    """Without marks like those of these lines, which a model may copy or reword in its speech."""
    marked = any(_MARK.match(line) for line in shown)
    return words.one_line(_MARK.sub("", sentence) if marked else sentence)


def _asked(question: Citation) -> str:
    return f"Q: {words.spoken(question.quote)[-_MAX_QUESTION:]}"


def _marked(said: Statement, life: Life) -> str:
    person = life.person(said.about)
    if said.voice == "reported":
        return f"[said by {called(person) if person else 'someone'}] {said.told}"
    if person and words.coverage(called(person), said.told) == 0:
        return f"[{called(person)}] {said.told}"
    return said.told
