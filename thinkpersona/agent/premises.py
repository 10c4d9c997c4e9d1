"""Whether the record denies what a question takes for granted."""

import re
from collections.abc import Callable, Sequence

from thinkpersona.agent import answer_form, questions
from thinkpersona.english import kinship, words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation, touches
from thinkpersona.graph.store import Record

_ADVERBIAL = re.compile(r"^(?:why|when|where|how(?: long| often)?) (?=did|was|were|do\b)", re.I)
_SUBJECT = re.compile(r"^who (?!is|was|were|are|did|do\b)", re.IGNORECASE)
_NEVER_HAD = {"husband": "marry", "wife": "marry", "son": "children", "daughter": "children"}
_DENIED = 0.85
_SHARED = 0.5


def denial(question: str) -> str | None:
    """ "Why did you sell it?" gives "I did not sell it."; None if nothing is plainly assumed."""
    asked = person.first_person(questions.own_words(question))
    if words.negated(asked):
        return None
    if match := _ADVERBIAL.match(asked):
        return person.asserted(asked[match.end() :], denied=True)
    return _SUBJECT.sub("Nobody ", asked).rstrip("?") + "." if _SUBJECT.match(asked) else None


def is_denied(
    question: str, narrator: str, evidence: Sequence[Citation], entails: Callable[[str, str], float]
) -> bool:
    """Only by a plain "no" or "never": the checker also finds contradiction in unrelated things."""
    said, denied = person.premise(narrator, evidence), denial(question)
    if not denied or not words.negated(said) or words.coverage(question, said) < _SHARED:
        return False
    return entails(said, denied) >= _DENIED


def never_had(question: str, record: Record) -> tuple[Citation, ...]:
    """The words for "I never married", if the question is about "your husband"; so for children."""
    own = kinship.family(" ".join(re.findall(r"\byour \w+\b(?!['’-])", question, re.IGNORECASE)))
    for word in {_NEVER_HAD[role] for role in own & _NEVER_HAD.keys()}:
        for fact in record.facts(record.matching("facts", word, 10)):
            plain = words.content(fact.sentence) == words.content(word)
            if fact.head == "I" and plain and words.negated(fact.sentence):
                told = (c for passage in record.passages([fact.passage]) for c in passage.told)
                return tuple(citation for citation in told if touches(citation, fact.span))
    return ()


def is_replaced(question: str, key: str, window: str, narrator: str) -> bool:
    """Whether the answer is another name or number in place of one that the question gave."""
    if answer_form.wanted(question) in ("name", "number") or re.match(
        r"\W*(?:\w+ )?(?:who|whom|whose|which|where|when|how long)\b", question, re.IGNORECASE
    ):
        return False  # Then a new name or number is just what was asked for.
    names = words.names(question) - set(words.tokens(f"{window} {narrator}"))
    numbers = answer_form.new_numbers(window, question)
    short = len(key.split()) <= 4
    return short and bool(
        (names and answer_form.new_names(question, key))
        or (numbers and answer_form.new_numbers(question, key))
    )
