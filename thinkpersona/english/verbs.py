"""What a dictionary knows of verbs."""

from functools import lru_cache

_WITH_I = {
    "is": "am",
    "isn't": "am not",
    "has": "have",
    "hasn't": "haven't",
    "does": "do",
    "doesn't": "don't",
}


def is_verb(word: str) -> bool:
    return "VERB" in _lemmas(word) or "AUX" in _lemmas(word)


def is_past(word: str) -> bool:
    lemmas = _lemmas(word).get("VERB", ())
    return (any(lemma != word.lower() for lemma in lemmas) and not word.endswith(("s", "ing"))) or (
        word.lower() == "was"
    )


def is_verb_form(word: str) -> bool:
    """Whether it is a verb's past or its "-ing"."""
    return word.islower() and (is_past(word) or (word.endswith("ing") and is_verb(word)))


def is_common(word: str) -> bool:
    """Whether it is an ordinary word when it has no capital."""
    return bool(_lemmas(word))


def is_only_noun(word: str) -> bool:
    return set(_lemmas(word)) == {"NOUN"}


def may_be_noun(word: str) -> bool:
    return "NOUN" in _lemmas(word) or not _lemmas(word)


def is_adverb(word: str) -> bool:
    return "ADV" in _lemmas(word) and word.lower().endswith(("ly", "er", "way", "day", "times"))


def with_i(verb: str) -> str:
    """ "lives" gives "live". Any other word is left as it is."""
    if found := _WITH_I.get(verb.replace("’", "'")):
        return found
    if verb == "was" or not verb.endswith("s") or not verb.islower():
        return verb
    return next(iter(_lemmas(verb).get("VERB", ())), verb)


@lru_cache(maxsize=20_000)
def _lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    return dict(getAllLemmas(word.lower()))
