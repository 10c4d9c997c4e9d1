"""An open question: the best story that this conversation hasn't heard, or more of the last one."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from thinkpersona.agent.weigh import exact, excerpts
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.english import words
from thinkpersona.graph.life import Statement, Story
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.topics import TOPICS
from thinkpersona.tools.search import aptness, fit

# docs/quality.md says how these were chosen.
THRESHOLD = 3.9
_SECOND = 5.0
_SAME_QUESTION = 0.72
OFFERED = 0.6  # the chance that a story is on a topic, from which that topic is offered
_RANK_WEIGHT = 0.65
_READ_WEIGHT = 0.8
_NEEDED_WEIGHT = 0.4
_READ_FADES = 0.65
_BROAD_WEIGHT = 2.0
_HEARD = 1.5
_TRIED = 3  # stories, which are cut to length and heard by the editor
_ROUGH_WEIGHT = 1.0
_THIN_WEIGHT = 3.0
_FULL = 30  # words
_SCANT = 16
_BESIDE = 300  # characters
_ON_TOPIC = 0.2
_SMOOTH = 0.45
_CLOSE = 0.7  # A second story that scores within this of the first is told too.
_MAX_SENTENCES = 5
_MORE_WORDS = 95
_ASKING = words.content("tell talk describe remember hear story like please")
_SUBJECT_WORDS = 2
_PARAGRAPH = 4  # characters


class Candidate(NamedTuple):
    score: float
    told: list[Statement]
    heart: Citation  # the sentence that earned the score


def story(found: Evidence) -> Finding | None:
    least = THRESHOLD + found.looked_before - found.leeway
    apt = [each for each in candidates(found) if each.score >= least]
    if not apt:
        return None
    if found.heard((first := apt[0]).heart):
        return _recalled(first, found)
    told = {
        each.heart: _excerpt(each.told, found, _MAX_SENTENCES - 1, heart=each.heart)
        for each in apt[:_TRIED]
        if not found.heard(each.heart)
    }

    def worth(each: Candidate) -> float:
        thin = max(1 - excerpts.size(told[each.heart], found) / _FULL, 0.0)
        rough = _roughness(told[each.heart], found)
        return each.score - _ROUGH_WEIGHT * rough - _THIN_WEIGHT * thin

    ranked = sorted((each for each in apt if told.get(each.heart)), key=worth, reverse=True)
    if not ranked:
        return None
    first, *others = ranked
    evidence, added = told[first.heart], tuple[Citation, ...]()
    if excerpts.size(evidence, found) < _SCANT:
        evidence = _filled(evidence, found)
    elif (
        others and breadth(found) > 0.3 and worth(others[0]) >= max(worth(first) - _CLOSE, _SECOND)
    ):
        shorter = _excerpt(first.told, found, 3, 55, first.heart)
        room = found.room - 12 - excerpts.size(shorter, found)
        second = _excerpt(others[0].told, found, 2, room, others[0].heart)
        fits = (
            excerpts.size(second, found) <= room
            and _count([*shorter, *second], found) <= _MAX_SENTENCES
        )
        if fits and _roughness(second, found) < _SMOOTH and not set(shorter) & set(second):
            evidence, added = (*shorter, *second), second
    return Finding(
        verdict="stated", evidence=evidence, core=evidence, second=added, score=first.score
    )


def _filled(evidence: tuple[Citation, ...], found: Evidence) -> tuple[Citation, ...]:
    """A scant answer, with what was said just before and after it on the same topic."""
    own = [cited for cited in evidence if cited.speaker == found.narrator]
    chosen = list(own)
    for said in found.life.around(own[0], 3) if own else ():
        apt = aptness(said, found.question.topics) - said.salience >= _ON_TOPIC
        close = abs(said.cited.start - own[0].start) < _BESIDE and not found.heard(said.cited)
        fits = excerpts.size([*chosen, said.cited], found) <= min(2 * _FULL, found.room)
        if apt and close and fits and excerpts.follows(said.cited, chosen, found):
            chosen.append(said.cited)
    return excerpts.whole(chosen, found)


def _recalled(candidate: Candidate, found: Evidence) -> Finding:
    """A sentence is enough to call a story back, and what follows it may be new."""
    heart = candidate.heart
    opening = (Remark("I touched on that before."), Remark(found.said(heart).told, (heart,)))
    rest = tuple(said.cited for said in _what_follows(heart, found)[:2] if said in candidate.told)
    fits = excerpts.size([heart, *rest], found) <= excerpts.MAX_WORDS
    rest = rest if fits and rest and excerpts.follows(rest[0], [heart], found) else ()
    return Finding(
        verdict="stated", opening=opening, evidence=rest, core=rest, score=candidate.score
    )


def offered(found: Evidence) -> Finding | None:
    """A subject that we offer has a story, however poorly its sentences read as an answer."""
    exactly = (name for name, each in TOPICS.items() if each.question == found.question.text)
    topic = next(exactly, None) or next(iter(found.question.topics), None)
    if topic is None or found.likeness(TOPICS[topic].question) < _SAME_QUESTION:
        return None
    apt = [story for story in found.life.stories if story.topics.get(topic, 0.0) >= OFFERED]
    for each in sorted(apt, key=lambda story: -fit(story, {topic: 1.0})):
        told = found.life.told_in(each)
        if not any(found.heard(said.cited) for said in told):
            evidence = _excerpt(told, found, _MAX_SENTENCES - 1)
            return Finding(verdict="stated", evidence=evidence, core=evidence) if evidence else None
    return None


def named(found: Evidence) -> Finding | None:
    """To "Tell me about the ferry", a story in which the narrator speaks of it."""
    asked = found.question
    wanted = words.content(asked.text) - _ASKING
    if asked.leans or not 0 < len(wanted) <= _SUBJECT_WORDS or "your" in words.tokens(asked.text):
        return None
    read = map(found.said, found.read)
    holding = [s for s in read if wanted <= words.content(s.told) and s.voice in ("own", "written")]
    if len({said.passage for said in holding}) < 2:  # It came up only in passing.
        return None
    fresh = [s for s in holding if not found.heard(s.cited) and excerpts.is_fit(s.cited, found)]
    for said in sorted(fresh, key=lambda s: -found.likeness(s.told) - 0.3 * (not s.about)):
        held = found.life.story_of(said.cited)
        told = found.life.told_in(held) if held else [said]
        evidence = _excerpt(told, found, _MAX_SENTENCES - 1, heart=said.cited)
        if said.cited in evidence:
            return Finding(verdict="stated", evidence=evidence, core=evidence)
    return None


def more(found: Evidence) -> Finding | None:
    """What comes next in the story that was being told, or else another one."""
    own = [cited for cited in found.near if cited.speaker == found.narrator]
    chosen: list[Citation] = []
    for said in _what_follows(own[-1], found) if own else ():
        full = excerpts.size([*chosen, said.cited], found) > min(_MORE_WORDS, found.room)
        if (chosen and full) or len(chosen) == _MAX_SENTENCES:
            break
        chosen.append(said.cited)
    if len(chosen) > 1 and excerpts.sound(chosen[-1], found).hangs >= excerpts.HANGS:
        chosen.pop()
    rest = Finding(verdict="stated", evidence=tuple(chosen), core=tuple(chosen))
    if excerpts.size(chosen, found) >= 8:
        return rest
    apt = [each.told for each in candidates(found) if each.score >= THRESHOLD - 1]
    best = sorted(found.life.stories, key=lambda story: -story.worth)
    for told in (*apt, *map(found.life.told_in, best)):
        fresh = not any(found.heard(said.cited) for said in told)
        if fresh and (evidence := _excerpt(told, found, _MAX_SENTENCES - 1)):
            opening = [Remark("Here is something else.")] * bool(own)
            return Finding(
                verdict="stated", evidence=evidence, core=evidence, opening=tuple(opening)
            )
    return rest if chosen else None


def _what_follows(cited: Citation, found: Evidence) -> list[Statement]:
    """The untold rest of its story, and the next story too if no question came between them."""
    following = [said for said in found.life.around(cited, 12) if said.cited.start >= cited.end]
    held, last = found.life.story_of(cited), cited
    rest = []
    for said in following:
        same = held is not None and found.life.story_of(said.cited) is held
        if not same and said.cited.start - last.end > _PARAGRAPH:
            break
        last = said.cited
        rest += [said] * (not found.heard(said.cited) and excerpts.is_fit(said.cited, found))
    return rest


def breadth(found: Evidence) -> float:
    """From 0 to 1: how nearly the question asks for no more than its topic."""
    plain = (TOPICS[topic].question for topic in list(found.question.topics)[:2])
    return min(max((max(map(found.likeness, plain), default=0.0) - 0.35) / 0.35, 0.0), 1.0)


def candidates(found: Evidence) -> list[Candidate]:
    """The best first. Without the graph's stories, each passage stands for one."""
    broad, topics = breadth(found), found.question.topics
    scored: dict[object, Candidate] = {}
    for reading in found.readings:
        sentence, hit = reading.sentence, found.hit(reading.sentence)
        if found.said(sentence).voice == "aside" or exact.stray_names(sentence, found):
            continue
        if exact.is_of_another(sentence, found):
            continue
        held: Story | None = found.life.story_of(sentence)
        told = found.life.told_in(held) if held else list(map(found.said, hit.passage.sentences))
        # The wider the question, the less the reader can say, and the more the topic does.
        read = max(reading.answers, -5.0) + _NEEDED_WEIGHT * reading.needed
        score = _RANK_WEIGHT * hit.rank + _READ_WEIGHT * (1 - _READ_FADES * broad) * read
        said = found.said(sentence)
        on_topic = aptness(said, topics) - said.salience + (fit(held, topics) if held else 0.0)
        score = score + (1 + _BROAD_WEIGHT * broad) * on_topic + said.salience
        score -= _HEARD * found.heard(sentence)
        key = held.id if held else hit.passage.id
        if key not in scored or score > scored[key].score:
            scored[key] = Candidate(score, told, sentence)
    return sorted(scored.values(), key=lambda each: -each.score)


def _merit(said: Statement, found: Evidence) -> float:
    reading = found.read.get(said.cited)
    needed = max(reading.needed, reading.answers / 2, -3.0) if reading else -2.5
    return 0.9 + 0.3 * needed + 0.6 * aptness(said, found.question.topics)


def _excerpt(
    story: Sequence[Statement],
    found: Evidence,
    most: int,
    room: int = 0,
    heart: Citation | None = None,
) -> tuple[Citation, ...]:
    """The run of untold sentences that says most, within a reply's length."""
    told = [s for s in story if not found.heard(s.cited) and excerpts.is_fit(s.cited, found)]
    runs = [told[at : at + count] for at in range(len(told)) for count in range(1, most + 1)]

    def merit(run: Sequence[Statement]) -> float:
        merits, cited = [_merit(said, found) for said in run], [said.cited for said in run]
        over = excerpts.size(cited, found) - min(room or excerpts.MAX_WORDS, found.room)
        holds = 2.0 * (heart in cited) + 0.5 * (run[0] is story[0])
        rough = 3 * _roughness(cited, found)
        return holds + 2 * max(merits) + sum(merits) - rough - 0.2 * max(over, 0)

    best = max(runs, key=merit, default=[])
    return excerpts.whole([said.cited for said in best], found)


def _roughness(sentences: Sequence[Citation], found: Evidence) -> float:
    """About 1 for each thing that would trip a listener: a lost start, a jump, a missing end."""
    own = [sentence for sentence in sentences if sentence.speaker == found.narrator]
    if not own:
        return 0.0
    sounds = [excerpts.sound(sentence, found) for sentence in own]
    opens = max(sounds[0].opens, 0.6 * excerpts.stands(own[0], found))
    within = sum(0.3 * (1 - sound.clear) + sound.unfit for sound in sounds)
    jumps = sum(not excerpts.follows(each, own[:at], found) for at, each in enumerate(own) if at)
    return max(1 - opens / 0.7, 0.0) + within / math.sqrt(len(own)) + jumps + sounds[-1].hangs


def _count(sentences: Sequence[Citation], found: Evidence) -> int:
    return sum(sentence.speaker == found.narrator for sentence in set(sentences))
