"""Grammatical person: a question to "you" is about the "I" of the narrator's own words."""

import re
from collections.abc import Sequence

from thinkpersona.english import narration, words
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
_TAG = re.compile(
    rf",\s*(?:right|correct|true|no|yes|(?:{_AUXILIARY}) \w+(?: right| so)?)\W*$", re.IGNORECASE
)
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


def is_no(answer: str) -> bool:
    return _NO.match(answer) is not None


def statement(question: str, *, denied: bool = False) -> str:
    """What a yes or a no would assert: "Did you ever sing?" gives "I did (not) sing."."""
    return asserted(first_person(question), denied=denied)


def put_forward(question: str) -> str | None:
    """What a question asks to have confirmed, as "Did you sing?" and "You sang, right?" do."""
    asked = _TAG.sub("", first_person(question))
    if _YES_NO.match(asked):
        return asserted(asked, denied=False)
    return f"{asked.rstrip('?. ')}." if _TAG.search(first_person(question)) else None


def asserted(asked: str, *, denied: bool) -> str:
    """The same, of a question that is in the first person already."""
    asked = re.sub(r"\b(?:ever|really|actually|myself) ?", "", asked).rstrip("?. ")
    match = _YES_NO.match(asked)
    if not match:
        return f"It is not true that {asked}." if denied else f"{asked}."
    verb = match["verb"].lower().removesuffix("n't") + (" not" if denied else "")
    subject = re.match(r"(?:my|the|our) \S+|(?:[A-Z]\S* )*[A-Z]\S*(?<=\w\w)|\S+", match["rest"])
    split = subject.end() if subject else 0
    return f"{match['rest'][:split]} {verb}{match['rest'][split:]}."


def premise(narrator: str, evidence: Sequence[Citation], before: Sequence[Citation] = ()) -> str:
    """Evidence as the narrator's own statement. What came `before` shows who "she" is."""
    said: list[str] = []
    question = ""
    told = list(narration.as_self((words.spoken(c.quote) for c in (*before, *evidence)), narrator))
    for citation, text in zip(evidence, told[len(before) :], strict=True):
        if citation.speaker != narrator:
            question = words.spoken(citation.quote)
            continue
        said.append(answered(question, text))
        question = ""
    return " ".join(said)


def answered(question: str, answer: str) -> str:
    """An answer to the interviewer, with what its "yes" or "no" asserts, for the checker."""
    if question and question.count("?") <= 1 and (_YES.match(answer) or _NO.match(answer)):
        return f"{statement(question, denied=bool(_NO.match(answer)))} {answer}"
    if question.endswith("?") and not is_yes_no(question):
        return f"{first_person(question)} {answer}"
    return answer


def second_person(statement: str) -> str:
    """ "I was with my son" becomes "you were with your son"."""
    swaps = {"I was": "you were", "I am": "you are", "I": "you", "me": "you", "my": "your"}
    swaps |= {"My": "your", "mine": "yours", "myself": "yourself", "our": "your"}
    return re.sub(rf"(?<!War )\b(?:{'|'.join(swaps)})\b", lambda m: swaps[m.group()], statement)
