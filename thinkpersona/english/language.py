"""Whether text is in another language. Calling English foreign is the worse mistake."""

import unicodedata

import pycld2

from thinkpersona.english.dictionary import dictionary
from thinkpersona.english.words import FUNCTION_WORDS

_SAMPLES, _SAMPLE = 10, 2_000  # stretches read from a long text, and characters in each
_FEWEST_WORDS = 3
# What casual English is mistaken for: Scots, Nigerian Pidgin and Latin phrases.
_AS_ENGLISH = {"en", "un", "sco", "pcm", "la"}
# A few words of English can look like Manx or Corsican, which a visitor is less likely to write.
_SHORT = 100  # characters
_WIDELY_SPOKEN = {"de", "es", "fr", "id", "it", "nl", "pl", "pt", "ro", "sw", "tl", "tr", "vi"}


def foreign(text: str) -> str | None:
    """The language's name, such as "Spanish", if the text surely isn't English."""
    sample = _sample(text)
    latin = not _is_other_script(sample)
    if latin and not _enough(sample):
        return None
    guess = not latin or (len(sample) < _SHORT and _is_strange(sample))
    reliable, _, ranked = pycld2.detect(sample, isPlainText=True, bestEffort=guess)
    name, code, percent, _ = ranked[0]
    if latin and len(sample) < _SHORT and code not in _WIDELY_SPOKEN:
        return None
    # Codes that start with xx stand for a script or a joke, and name no language.
    if not reliable or percent < 60 or code in _AS_ENGLISH or code.startswith(("xx", "zz")):
        return None
    return "Chinese" if code.startswith("zh") else str(name).replace("_", " ").title()


def _sample(text: str) -> str:
    """Stretches from all over the text, without the control characters that CLD2 refuses."""
    step = max(_SAMPLE, len(text) // _SAMPLES)
    stretches = "".join(text[at : at + _SAMPLE] for at in range(0, len(text), step))
    return "".join(c if c.isprintable() else " " for c in stretches)


def _common_words(text: str) -> list[str]:
    """Names come from every language, so none counts."""
    found = "".join(c if c.isalpha() else " " for c in text).split()
    return [w.lower() for n, w in enumerate(found) if not (n and w.istitle())]


def _is_strange(text: str) -> bool:
    """CLD2 names no language for a short question unless it is told to guess."""
    common = _common_words(text)
    unknown = sum(word not in dictionary() for word in common)
    return unknown > 1 and 2 * unknown >= len(common)


def _enough(text: str) -> bool:
    """Whether there is something to judge by."""
    common = _common_words(text)
    english = sum(len(word) > 2 and word in FUNCTION_WORDS for word in common)
    return len(common) >= _FEWEST_WORDS and 3 * english < len(common)


def _is_other_script(text: str) -> bool:
    letters = [c for c in text if c.isalpha()]
    others = sum(not unicodedata.name(letter, "").startswith("LATIN") for letter in letters)
    return others > 1 and 2 * others > len(letters)
