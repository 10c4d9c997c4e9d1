"""Grammatical person: a question to "you" is about the "I" of the narrator's own words."""

import re
from collections.abc import Iterable

from thinkpersona.graph import words
from thinkpersona.graph.schema import Citation

_AUXILIARY = (
    "am|are|is|was|were|do|does|did|have|has|had|can|could|will|would|should|might|must"
    "|aren't|isn't|wasn't|weren't|don't|doesn't|didn't|haven't|hadn't|couldn't|wouldn't"
)
_PREAMBLE = re.compile(
    r"^\W*(?:(?:and|so|but|well|now|okay|ok|oh|hey|hi|hello|please|honestly)\b\W*)*"
    r"(?:(?:(?:can|could|would|will) you (?:please )?)?(?:tell|remind) me,? (?=wh|how)"
    r"|do you (?:remember|recall|know) (?=wh|how)"
    r"|is it true,? (?:that )?|i (?:hear|heard|understand|gather|read),? (?:that )?)?",
    re.IGNORECASE,
)
_OBJECT = (
    r"(?:to|for|with|at|of|about|from|by|on|like|without|gave|give|gives|told|tell|taught|teach"
    r"|made|make|took|take|ask|asked|hire|hired|help|helped|call|called|pay|paid|send|sent|offer"
    r"|offered|treat|treated|raise|raised|brought|bring|let|got|get|led|drew|kept|show|showed)"
)
_SWAPS = {
    "are you": "am I",
    "were you": "was I",
    "weren't you": "wasn't I",
    "you are": "I am",
    "you were": "I was",
    "you weren't": "I wasn't",
    "you're": "I'm",
    "yourself": "myself",
    "yours": "mine",
    "your": "my",
    "ur": "my",
    "you": "I",
    "u": "I",
    # Whoever asks is somebody else.
    "i'm": "the visitor is",
    "i": "the visitor",
    "me": "the visitor",
    "my": "the visitor's",
}
_PRONOUN = re.compile(
    rf"(?<![\w.])(?:(?P<governor>{_OBJECT}) you\b(?!')|{'|'.join(_SWAPS)})(?!\w|\.\w)",
    re.IGNORECASE,
)
_NUMERAL = re.compile(r"(?:War|Part|Phase|Class|Grade) $")
_YES_NO = re.compile(rf"^(?P<verb>{_AUXILIARY}) (?P<rest>.+)", re.IGNORECASE)
_YES = re.compile(
    r"\W*(?:oh\W+|well\W+)?(?:yes|yeah|yep|right|sure|correct|i did|i was)\b(?![ '’]n)", re.I
)
_NO = re.compile(
    r"\W*(?:oh\W+|well\W+)?(?:no\s*(?:[,.!;]|$)|nope|never\b|not a|i never did|i did ?n[o'’]t\W*$)",
    re.I,
)


def first_person(question: str) -> str:
    """ "And where were you born?" becomes "where was I born?"."""
    plain = words.one_line(question).replace("’", "'")
    plain = _PREAMBLE.sub("", plain) or plain

    def swap(match: re.Match[str]) -> str:
        if match["governor"]:
            return f"{match['governor']} me"
        if _NUMERAL.search(plain[: match.start()]):
            return match.group()
        return _SWAPS.get(match.group().lower(), match.group())

    return _PRONOUN.sub(swap, plain)


def is_yes_no(question: str) -> bool:
    return _YES_NO.match(first_person(question)) is not None


def statement(question: str, *, denied: bool = False) -> str:
    """What a yes or a no would assert: "Did you ever sing?" gives "I did (not) sing."."""
    asked = re.sub(r"\b(?:ever|really|actually|myself) ?", "", first_person(question)).rstrip("?. ")
    match = _YES_NO.match(asked)
    if not match:
        return f"It is not true that {asked}." if denied else f"{asked}."
    verb = match["verb"].lower().removesuffix("n't") + (" not" if denied else "")
    subject = re.match(r"(?:my|the|our) \S+|(?:[A-Z]\S* )*[A-Z]\S*(?<=\w\w)|\S+", match["rest"])
    split = subject.end() if subject else 0
    return f"{match['rest'][:split]} {verb}{match['rest'][split:]}."


def premise(narrator: str, evidence: Iterable[Citation]) -> str:
    """Evidence as the narrator's own statement, for the entailment model."""
    said: list[str] = []
    question = ""
    for citation in evidence:
        text = words.spoken(citation.quote)
        if citation.speaker != narrator:
            question = text
            continue
        if question and question.count("?") <= 1 and (_YES.match(text) or _NO.match(text)):
            said.append(statement(question, denied=bool(_NO.match(text))))
        elif question.endswith("?") and not is_yes_no(question):
            said.append(first_person(question))
        said.append(as_self(text, narrator))
        question = ""
    return " ".join(said)


def as_self(text: str, narrator: str) -> str:
    """Life histories are partly told by their writer: "Rosa said" is then the narrator's "I"."""
    parts = [re.escape(part) for part in narrator.split() if len(part) > 2 and part[-1] != "."]
    if not parts or not narrator[0].isupper():
        return text
    # In the narrator's own words, or next to another name or a comma, it may be a namesake.
    if re.search(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b", text):
        return text
    name = rf"(?<![\"“])(?<!named )(?<!called )\b(?:{re.escape(narrator)}|{parts[0]}(?! [A-Z]|,))"
    return re.sub(rf"{name}\b", "I", re.sub(rf"{name}['’]s\b", "my", text))
