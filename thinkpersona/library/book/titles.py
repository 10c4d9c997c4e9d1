"""A section's title: that of its longest story which reads as one. None is better than a stump."""

import re
from collections.abc import Collection

from thinkpersona.english import verbs, words
from thinkpersona.graph.life import Story
from thinkpersona.library.book import leaning
from thinkpersona.library.book.order import Section
from thinkpersona.library.book.text import Typesetter

_ENOUGH = 0.25  # of the section's words
_MAY_OPEN = {"i", "we", "my", "our", "a", "an", "the", "in", "at", "on", "to", "there", "no", "not"}
_SUBORDINATE = re.compile(r"\b(?:what|that|who|which|if|where|as)\b|[?\"“”—]")


def title(section: Section, setter: Typesetter, taken: Collection[str]) -> str:
    said = " ".join(each.told for each in section.told)
    for story, share in section.stories(setter.life):
        text = setter.spelling.meant(story.title)
        if share >= _ENOUGH and text not in taken and _is_whole(story, setter, said):
            return text
    return ""


def _is_whole(story: Story, setter: Typesetter, printed: str) -> bool:
    text, tokens = story.title, words.tokens(story.title)
    if not words.content(text) or _SUBORDINATE.search(text) or leaning.leans(text):
        return False
    if tokens[0] in words.FUNCTION_WORDS - _MAY_OPEN - {"when", "before", "after"}:
        return False
    if tokens[-1] in words.FUNCTION_WORDS or verbs.is_adverb(tokens[-1]):
        return False
    phrase = re.compile(rf"{re.escape(text)}(?!\w)", re.IGNORECASE)
    for said in setter.life.told_in(story):
        if match := phrase.search(said.told):
            # Cut from its noun, as in "on the sixth" floor, or at the stop of "Mr."
            rest = re.match(r"(\.?) (\w+)", said.told[match.end() :])
            cut = rest and (rest[1] or rest[2].lower() not in words.FUNCTION_WORDS)
            whole = not cut or (rest is not None and not rest[1] and verbs.is_past(rest[2]))
            return whole and phrase.search(printed) is not None
    return True
