"""Life histories are partly told by their writer. "Rosa said she..." is then the narrator's "I"."""

import re
from collections.abc import Iterable, Iterator, Sequence

from thinkpersona.english import kinship

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur)\b")
_PRONOUNS = (
    {"he": "I", "his": "my", "him": "me", "himself": "myself"},
    {"she": "I", "her": "my", "herself": "myself"},
)
_WORD = re.compile(r"[^\W\d_]+|[\"“]")
_OPENS_WITH_THEM = re.compile(r"(?:[^,\"“]{0,40}, )?(?:he|she|his|her)\b", re.IGNORECASE)
_QUOTED = r"“[^”]*”?|\"[^\"]*\"?"
_REPORTED = re.compile(
    r"((?<!\bI)(?<!\b[Ww]e)(?<!\band) (?:said|says|asked|told|wrote)\b[^“\"\0.]{0,24})"
    rf"({_QUOTED})"
)
_BEFORE_A_PLACE = {"in", "to", "from", "at", "of", "for", "the", "on", "near"}


def as_self(sentences: Iterable[str], narrator: str) -> Iterator[str]:
    """The sentences, with the narrator's name and the pronouns after it in the first person."""
    about = False
    swaps: dict[str, str] = {}
    for sentence in sentences:
        named = _named(sentence, narrator)
        subject = named != sentence and re.match(r"(?:[^,]{0,60}, )?(?:I|my)\b", named) is not None
        follows = about and _OPENS_WITH_THEM.match(sentence) and not _FIRST_PERSON.search(sentence)
        about = bool(subject or follows)
        yield _pronouns(named, swaps) if about else named


def unreported(sentences: Sequence[str]) -> list[str]:
    """The sentences, with what they quote somebody else as saying blanked out."""
    text = "\0".join(sentences)
    # Only among the narrator's own "I". In a writer's frame, "he said" brings in the narrator.
    if _FIRST_PERSON.search(re.sub(_QUOTED, "", text)):
        text = _REPORTED.sub(lambda m: m[1] + "\0" * m[2].count("\0"), text)
    return text.split("\0")


def _named(text: str, narrator: str) -> str:
    parts = [re.escape(part) for part in narrator.split() if len(part) > 2 and part[-1] != "."]
    # In the narrator's own words, or next to another name or a comma, it may be a namesake.
    if not parts or not narrator[0].isupper() or _FIRST_PERSON.search(text):
        return text
    name = rf"(?<![\"“])(?<!named )(?<!called )\b(?:{re.escape(narrator)}|{parts[0]}(?! [A-Z]|,))"
    return re.sub(rf"{name}\b", "I", re.sub(rf"{name}['’]s\b", "my", text))


def _pronouns(text: str, swaps: dict[str, str]) -> str:
    """Up to a quotation or another person, after whom "he" may be anyone. Sets `swaps` once."""
    pieces, at, last, capital = [], 0, "", False
    for match in _WORD.finditer(text):
        word, plain = match.group(), match.group().lower()
        name = word[0].isupper() and bool(last) and word != "I"
        if (
            word in '"“'
            or kinship.role(word)
            or (name and not capital and last not in _BEFORE_A_PLACE)
        ):
            break
        swaps.update(() if swaps else next((p for p in _PRONOUNS if plain in p), {}))
        if plain in swaps:
            pieces += [text[at : match.start()], swaps[plain]]
            at = match.end()
        last, capital = plain, name
    return "".join(pieces) + text[at:]
