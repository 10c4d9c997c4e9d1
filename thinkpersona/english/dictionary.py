"""The words of English, with how common each is."""

from functools import cache

from spellchecker import SpellChecker


@cache
def dictionary() -> SpellChecker:
    return SpellChecker(distance=1)
