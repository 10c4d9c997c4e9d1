"""Which sentences to tell, so that they make sense alone."""

import re
from collections.abc import Iterable, Sequence

from thinkpersona.agent.weigh.finding import Evidence
from thinkpersona.english import words
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation

MAX_WORDS = 72
_BRIEF = 9  # words; such an answer says little without its question
_POINTING = set("he she him her his they them their it mine those these then there".split())
_LEANS_BACK = re.compile(
    r"\W*(?:(?:and|but|so|well|then|now)\W+)?(?:he|she|it|they|that|this|his|her|their|because)\b",
    re.IGNORECASE,
)


def size(sentences: Iterable[Citation], found: Evidence) -> int:
    own = (s for s in set(sentences) if s.speaker == found.narrator)
    return sum(len(found.said(sentence).told.split()) for sentence in own)


def leans_back(said: Statement) -> bool:
    return bool(said.antecedent or said.voice == "reported" or _LEANS_BACK.match(said.told))


def dangles(said: Statement) -> bool:
    """Whether a listener who missed the sentence before it would be lost."""
    opening = words.tokens(said.told)[:9]
    pointing = next((n for n, word in enumerate(opening) if word in _POINTING), None)
    named = pointing is not None and words.names(" ".join(said.told.split()[:pointing]))
    return leans_back(said) or is_fragment(said) or (pointing is not None and not named)


def is_fragment(said: Statement) -> bool:
    mine = {"i", "we", "my"}.intersection(words.tokens(said.told)[:2])
    return said.told.endswith("?") or len(said.told.split()) < (4 if mine else 7)


def follows(sentence: Citation, chosen: Sequence[Citation], found: Evidence) -> bool:
    """Whether it can join these: it stands alone, or what it leans on is among them."""
    said = found.said(sentence)
    same = said.about and any(found.said(each).about == said.about for each in chosen)
    before = [
        each.cited for each in found.life.around(sentence, 1) if each.cited.start < sentence.start
    ]
    return not dangles(said) or bool(set(before) & set(chosen) or (same and said.antecedent))


def neighbours(sentence: Citation, found: Evidence) -> tuple[list[Citation], list[Citation]]:
    """The sentences of its story that come before it, and after it."""
    story = found.life.story_of(sentence)
    if story:
        told = [said.cited for said in found.life.told_in(story) if said.voice != "aside"]
    else:
        passage = found.hit(sentence).passage
        told = [each for each in (passage.lead, *passage.sentences) if each]
    return (
        [each for each in told if each.start < sentence.start],
        [each for each in told if each.start > sentence.start],
    )


def whole(sentences: Sequence[Citation], found: Evidence) -> tuple[Citation, ...]:
    """With what they lean on: the sentence that names a "he", or the question that "No" answers."""
    chosen = set(sentences)
    for sentence in sentences:
        said, before = found.said(sentence), neighbours(sentence, found)[0]
        named = any(found.said(s).about == said.about for s in chosen if s.start < sentence.start)
        if said.antecedent and not named:
            chosen.add(said.antecedent)
        elif dangles(said) and before and before[-1] not in chosen and not (named and said.about):
            fits = size([*chosen, before[-1]], found) <= min(MAX_WORDS, found.room - 12)
            if fits and not question_of(sentence, found):
                chosen.add(before[-1])
    for sentence in list(chosen):
        said = found.said(sentence)
        bare = len(said.told.split()) <= _BRIEF or leans_back(said) or words.negated(said.told[:9])
        if bare and (asked := question_of(sentence, found)):
            chosen.add(asked)
    return ordered(chosen)


def ordered(sentences: Iterable[Citation]) -> tuple[Citation, ...]:
    return tuple(sorted(set(sentences), key=lambda sentence: (sentence.source, sentence.start)))


def question_of(sentence: Citation, found: Evidence) -> Citation | None:
    """The interviewer's question, if the sentence opens its answer."""
    key = found.said(sentence).passage
    passages = found.search.store.passages([key]) if key else [hit.passage for hit in found.hits]
    return next((p.asked for p in passages if p.span.start == sentence.start), None)
