"""Grammatical person: a question to "you" is about the "I" of the narrator's own words."""

import re

from thinkpersona.graph import words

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
    rf"(?<![\w.])(?:(?P<governor>{_OBJECT}) you\b(?!')|{'|'.join(_SWAPS)})(?!\w|\.\w)", re.IGNORECASE
)
_NUMERAL = re.compile(r"(?:War|Part|Phase|Class|Grade) $")
_YES_NO = re.compile(rf"^(?P<verb>{_AUXILIARY}) (?P<rest>.+)", re.IGNORECASE)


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


def statement(question: str) -> str:
    """What a yes would assert: "Did you ever sing?" gives "I did sing."."""
    asked = re.sub(r"\b(?:ever|really|actually|myself) ?", "", first_person(question)).rstrip("?. ")
    match = _YES_NO.match(asked)
    if not match:
        return f"{asked}."
    verb = match["verb"].lower().removesuffix("n't")
    subject = re.match(r"(?:my|the|our) \S+|(?:[A-Z]\S* )*[A-Z]\S*(?<=\w\w)|\S+", match["rest"])
    split = subject.end() if subject else 0
    return f"{match['rest'][:split]} {verb}{match['rest'][split:]}."
