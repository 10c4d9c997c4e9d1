"""The least of a sentence that still says what one phrase of it says."""

import re

from thinkpersona.english import verbs, words
from thinkpersona.english.sentences import Span

_SHORT = 14  # words; such a sentence is left whole
_OWN = r"(?:I|[Ww]e|[Mm]y)\b"
_TIME = r"(?:(?:[Ii]n|[Ff]rom|[Bb]y|[Aa]round|[Aa]t) [^,;]{0,32}?\d\d,? )"
_STARTS = re.compile(
    rf"(?:^|[;—] ?|, (?:(?:and|but|so|where|when|at which \w+) )?| (?:and|but|so|then) )"
    rf"(?:then,? )?(?P<clause>{_TIME}?{_OWN})"
)
_ENDS = re.compile(
    r"[;—]|,? (?:but|because|which|who|so|where|although|though|while|when)\b"
    r"|, (?:and|I|we|as|\w+ing)\b"
    rf"| and (?:then |so )?(?:{_OWN}|(?:it|he|she|they|that|there)\b)"
)
_GOVERNED = re.compile(r"\b(?:if|unless|whether|said|says|told \w+|thought|asked|wish\w*)\b", re.I)
_FILLER = re.compile(
    r"^(?:(?:and|but|so|well|oh|yes|yeah|okay|now|anyway|you know|sure)\b[,.]? )+", re.I
)
_MORE_OF_A_NAME = re.compile(r"(?:(?:,| of(?: the)?| and| &)? (?!I\b)[A-Z][\w.-]*\w)+")
_NAME_SO_FAR = re.compile(r"(?:(?<= )(?!I )[A-Z][\w.-]* )+$")


def around(text: str, phrase: Span) -> str:
    """A run of the sentence's own words, as a whole sentence."""
    start, end = 0, len(text)
    if len(text.split()) > _SHORT:
        starts = [
            m.start("clause") for m in _STARTS.finditer(text) if m.start("clause") <= phrase.start
        ]
        start = starts[-1] if starts and not _GOVERNED.search(text[: starts[-1]]) else 0
        for match in _ENDS.finditer(text, phrase.end):
            if _is_whole(text[start : match.start()]):
                end = match.start()
                break
    clause = _FILLER.sub("", text[start:end].strip(" ,")) or text
    if sum(map(clause.count, '"“”')) % 2:
        clause = re.sub('["“”]', "", clause)
    clause += "" if clause.rstrip('"”').endswith((".", "!", "?")) else "."
    return clause[:1].upper() + clause[1:]


def whole_phrase(text: str, phrase: Span) -> Span:
    """With the rest of a name that it cuts through, and without small words at its edges."""
    start, end = phrase
    said = list(re.finditer(r"\S+", phrase.of(text)))
    kept = [
        w
        for w in said
        if w[0].lower() not in words.FUNCTION_WORDS or (w[0].isupper() and w[0] != "I")
    ]
    if not kept:
        return phrase
    start, end = phrase.start + kept[0].start(), phrase.start + kept[-1].end()
    if text[start].isupper() and (before := _NAME_SO_FAR.search(text[:start])):
        start = before.start()
    if kept[-1][0][0].isupper() and (more := _MORE_OF_A_NAME.match(text, end)):
        end = more.end()
    article = re.search(r"\b(?:an?|the|my|our) $", text[:start])
    return Span(article.start() if article else start, end)


def _is_whole(text: str) -> bool:
    """ "When I left school" waits for its main clause."""
    waits = re.match(r"(?:\w+,? )?(?:when|after|before|while|since|as|because|if)\b", text, re.I)
    main = text.partition(", ")[2] if waits else text
    return any(verbs.is_verb(word) for word in words.tokens(main))
