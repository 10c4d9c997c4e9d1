"""Which sentences to tell, so that a stranger can follow them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from thinkpersona.agent.weigh import exact
from thinkpersona.agent.weigh.editor import Sound
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.english import words
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation

MAX_WORDS = 72
OPENS, UNFIT, HANGS = 0.4, 0.45, 0.35  # the editor's chances from which each holds
_SETS_UP = 0.8
_BRIEF = 9  # words; such an answer says little without its question
_SAYS = 2  # content words
_LEAD_IN = 3  # sentences
_MOST = 5
_REPEATS = 0.7  # of its words, which another sentence has
_FRAME_WORDS = 32
_SAME_QUESTION = 0.55  # likeness
_TO_YOU = re.compile(r"\byou\b(?! know\b)", re.IGNORECASE)


def size(sentences: Iterable[Citation], found: Evidence) -> int:
    own = (s for s in set(sentences) if s.speaker == found.narrator)
    return sum(len(found.said(sentence).told.split()) for sentence in own)


def sound(sentence: Citation, found: Evidence) -> Sound:
    """As the editor hears it, with what the graph knows: a quotation needs its speaker."""
    said = found.said(sentence)
    heard = found.edit(said.told)
    asks_back = said.told.endswith("?") and not set(said.told) & set('"“”')
    if said.voice == "aside" or (asks_back and _TO_YOU.search(said.told)):
        return heard._replace(unfit=1.0)
    if words.has_gap(sentence.quote):  # The editor may take the gap for a pause.
        return heard._replace(unfit=max(heard.unfit, UNFIT))
    # A line of dialogue can sound like talk with the interviewer, and a punch line like a scrap.
    if heard.unfit >= UNFIT and _is_awaited(sentence, found):
        heard = heard._replace(unfit=0.0)
    elif set(said.told) & set('"“'):
        heard = heard._replace(unfit=heard.unfit / 2)
    leans = said.antecedent or (said.voice == "reported" and said.told[:1] in '"“')
    return heard._replace(opens=min(heard.opens, 0.2)) if leans else heard


def _is_awaited(sentence: Citation, found: Evidence) -> bool:
    """Whether the sentence before it, in its story, only set it up."""
    earlier = [s for s in found.life.around(sentence, 1) if s.cited.start < sentence.start]
    if not earlier or found.life.story_of(earlier[-1].cited) is not found.life.story_of(sentence):
        return False
    before = found.edit(earlier[-1].told)
    worded = len(words.content(found.said(sentence).told)) >= _SAYS
    return worded and before.hangs >= _SETS_UP and before.unfit < UNFIT


def is_fit(sentence: Citation, found: Evidence) -> bool:
    return sound(sentence, found).unfit < UNFIT


def stands(sentence: Citation, found: Evidence) -> bool:
    """Whether a visitor can follow it with nothing before it but their own question."""
    said = found.said(sentence)
    if said.voice == "own" and found.life.person(said.about) in found.asked_about:
        return True
    return sound(sentence, found).opens >= OPENS


def follows(sentence: Citation, chosen: Sequence[Citation], found: Evidence) -> bool:
    """Whether it can join these: it stands alone, or what it leans on is among them."""
    said = found.said(sentence)
    same = said.about and any(found.said(each).about == said.about for each in chosen)
    before = (s for s in reversed(neighbours(sentence, found)[0]) if not _is_filler(s, found))
    led = next(before, None) in chosen or bool(same and said.antecedent)
    return is_fit(sentence, found) and (led or stands(sentence, found))


def neighbours(sentence: Citation, found: Evidence) -> tuple[list[Citation], list[Citation]]:
    """The sentences of its story that come before it, and after it."""
    story = found.life.story_of(sentence)
    if story:
        told = [said.cited for said in found.life.told_in(story) if said.voice != "aside"]
    else:
        passages = [found.hit(sentence).passage] if found.was_returned(sentence) else []
        told = [each for p in passages for each in (p.lead, *p.sentences) if each]
    return (
        [each for each in told if each.start < sentence.start],
        [each for each in told if each.start > sentence.start],
    )


def whole(sentences: Sequence[Citation], found: Evidence) -> tuple[Citation, ...]:
    """With what they lean on: the sentence that names a "he", or the question that "No" answers."""
    chosen = set(sentences)
    room = min(MAX_WORDS, found.room - 12)
    for sentence in ordered(sentences):
        said = found.said(sentence)
        if follows(sentence, [s for s in chosen if s.start < sentence.start], found):
            continue
        if said.antecedent:
            chosen.add(said.antecedent)
            chosen.update(_bridge(said.antecedent, sentence, chosen, room, found))
        elif not question_of(sentence, found):
            chosen.update(_lead_in(sentence, chosen, room, found))
    last = max(chosen, key=lambda sentence: sentence.start, default=None)
    if last and sound(last, found).hangs >= HANGS:
        ending = [each for each in neighbours(last, found)[1][:1] if is_fit(each, found)]
        chosen.update(ending * (size([*chosen, *ending], found) <= room))
    for sentence in list(chosen):
        asked = question_of(sentence, found)
        if asked and (_is_bare(found.said(sentence)) or not stands(sentence, found)):
            chosen.add(asked)
    return ordered(chosen)


def gathered(ranked: Sequence[Citation], found: Evidence) -> Finding | None:
    """As many as fit and can be followed, the first in rank first, told in the record's order."""
    chosen: list[Citation] = []
    fresh = [sentence for sentence in ranked if not found.heard(sentence)] or ranked[:1]
    for sentence in dict.fromkeys(fresh):
        said = found.said(sentence)
        if (
            not is_fit(sentence, found)
            or said.told.endswith("?")
            or exact.is_of_another(sentence, found)
            or any(words.coverage(said.told, found.said(each).told) > _REPEATS for each in chosen)
        ):
            continue
        told = whole([*chosen, sentence], found)
        clear = follows(sentence, [each for each in told if each.start < sentence.start], found)
        if not chosen or (clear and size(told, found) <= found.room and len(told) <= _MOST):
            chosen.append(sentence)
    evidence = tuple(s for s in whole(chosen, found) if s in chosen or not found.heard(s))
    return Finding(verdict="stated", evidence=evidence, core=evidence) if chosen else None


def framed(finding: Finding, found: Evidence) -> Finding:
    """What leans on the interviewer's question is told with it, if the visitor's differs."""
    if finding.verdict != "stated" or finding.opening or len(finding.evidence) < 2:
        return finding
    asked, first = finding.evidence[:2]
    question = words.spoken(asked.quote)
    if asked.speaker == found.narrator or stands(first, found) or not question.endswith("?"):
        return finding
    fits = len(question.split()) <= min(_FRAME_WORDS, found.room - size(finding.evidence, found))
    if not fits or found.likeness(question) >= _SAME_QUESTION:
        return finding
    return replace(finding, opening=(Remark(f"I was once asked, “{question}”", (asked,)),))


def _lead_in(
    sentence: Citation, chosen: set[Citation], room: int, found: Evidence
) -> list[Citation]:
    """Back to the nearest sentence that stands alone, or else to the one that comes closest."""
    back: list[Citation] = []
    for each in reversed(neighbours(sentence, found)[0][-_LEAD_IN:]):
        if each in chosen:
            return back
        if size([*chosen, *back, each], found) > room:
            break
        if is_fit(each, found):
            back.append(each)
            if stands(each, found):
                return back
        elif not _is_filler(each, found):
            break
    gains = [0.0, *(sound(each, found).opens - sound(sentence, found).opens - 0.1 for each in back)]
    return back[: gains.index(max(gains))]


def _bridge(
    first: Citation, last: Citation, chosen: set[Citation], room: int, found: Evidence
) -> list[Citation]:
    """The one sentence that stands between two, where it sets the later one up."""
    between = [each for each in neighbours(last, found)[0] if each.start > first.start]
    needed = len(between) == 1 and is_fit(between[0], found)
    needed = needed and sound(between[0], found).hangs >= HANGS
    return between if needed and size([*chosen, *between], found) <= room else []


def is_empty(sentence: Citation, found: Evidence) -> bool:
    """Whether it tells a stranger nothing, even with what can be told before it: "I didn't go."."""
    told = whole([sentence], found)
    brief = len(words.content(" ".join(found.said(each).told for each in told))) < _SAYS
    return brief and told[0].speaker == found.narrator and not stands(told[0], found)


def _is_filler(sentence: Citation, found: Evidence) -> bool:
    """Whether what comes after it can't be leaning on it."""
    return len(words.content(found.said(sentence).told)) < 2 and not is_fit(sentence, found)


def _is_bare(said: Statement) -> bool:
    return len(said.told.split()) <= _BRIEF or words.negated(said.told[:9])


def ordered(sentences: Iterable[Citation]) -> tuple[Citation, ...]:
    return tuple(sorted(set(sentences), key=lambda sentence: (sentence.source, sentence.start)))


def question_of(sentence: Citation, found: Evidence) -> Citation | None:
    """The interviewer's question, if the sentence opens its answer."""
    key = found.said(sentence).passage
    passages = found.search.store.passages([key]) if key else [hit.passage for hit in found.hits]
    return next((p.asked for p in passages if p.span.start == sentence.start), None)
