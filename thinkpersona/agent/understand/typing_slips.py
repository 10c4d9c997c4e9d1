"""Slips of the keyboard, mended so that a keyword search can find the word that was meant."""

import re

from thinkpersona.english.dictionary import dictionary
from thinkpersona.tools.search import Search

_WORD = re.compile(r"(?<![\w'’])[a-z]{4,20}(?![\w'’])")


def mended(question: str, search: Search) -> str:
    """Only a word that neither the record nor the dictionary has, for one that the record has."""

    def is_recorded(word: str) -> bool:
        return bool(search.store.matching("passages", word, 1))

    def mend(match: re.Match[str]) -> str:
        word = match.group()
        if is_recorded(word) or word in dictionary():
            return word
        likely = sorted(dictionary().candidates(word) or (), key=lambda w: (-dictionary()[w], w))
        return next(filter(is_recorded, likely), word)

    return _WORD.sub(mend, question)
