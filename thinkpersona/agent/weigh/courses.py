"""Questions about a whole life: all of something, what came before or after, who someone was."""

import re
from collections.abc import Sequence
from dataclasses import replace

from thinkpersona.agent.weigh import answers, exact, excerpts, stories
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.english import dates, kinship, words
from thinkpersona.graph.life import Period, PeriodKind, Person
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.topics import TOPICS

# The topics that the life course holds.
COURSES: dict[str, PeriodKind] = {
    "work": "job",
    "home": "home",
    "schooling": "school",
    "love": "marriage",
}
_OTHER_JOBS_WORDS = 40
_SAME_PERIOD = 0.4
_LIKELY = 0.4
_NEIGHBOURS = 3
_PORTRAIT_WORDS = 78
_SIDE = re.compile(r"\b(?P<side>before|prior to|after)\b(?P<event>[^,?]*)", re.IGNORECASE)
_PLAIN = 0.6  # likeness to the topic's own question
_CAREER = 10  # years


def listed(found: Evidence) -> Finding | None:
    """From the life course where it holds them, and else a sentence from each apt passage."""
    asked = found.question
    if asked.leans:
        return answers.answer(found)
    periods = _periods(found)
    if len(periods) > 1:
        if asked.topics.get("home"):  # One lived where one went to school.
            also = {reading.sentence for reading in _one_a_passage(found)[:3]}
            periods = [
                period
                for period in found.life.periods
                if period in periods or (period.kind == "school" and period.cited in also)
            ]
        return Finding(verdict="stated", opening=_clauses(periods, found.room))
    if not stories.story(found) and not answers.best(found):
        return None
    return _gathered([reading.sentence for reading in _one_a_passage(found)], found, alone=True)


def _one_a_passage(found: Evidence) -> list[Reading]:
    ranked = sorted(found.readings, key=lambda each: -each.needed - answers.score(each, found))
    firsts = {found.hit(each.sentence).passage.id: each for each in reversed(ranked)}
    return [each for each in ranked if each in firsts.values()]


def next_to(found: Evidence) -> Finding | None:
    """The periods on one side of the one that is named, or else what was told next."""
    asked, reading = found.question.text, answers.best(found)
    side = _SIDE.search(asked)
    after = side["side"].lower() == "after" if side else found.question.kind == "after"
    meant = _period_of(side["event"], found, last=after) if side else None
    if meant and (kind := _periods(found)):
        course = [each for each in found.life.periods if each in kind or each is meant]
        beyond = course[course.index(meant) :: 1 if after else -1]
        others = [p for p in beyond if p.cited != meant.cited]
        nearest = others[:_NEIGHBOURS]
        if told := [each for each in course if each in nearest or each is meant] * bool(nearest):
            return Finding(verdict="stated", opening=_clauses(told, found.room))
    if found.near and after and not (side and words.content(side["event"])):
        return stories.more(found)
    if reading and not found.heard(reading.sentence):
        return answers.stated(reading, found)
    return stories.more(found) if after and found.near else answers.answer(found)


def _period_of(event: str, found: Evidence, *, last: bool) -> Period | None:
    """The first period that tells of the event, or the last."""
    wanted = found.search.embed(event)

    def named(period: Period) -> float:
        likeness = float((wanted * found.search.embed(period.clause)).sum())
        return likeness + 0.4 * words.coverage(event, period.clause)

    scored = [(named(period), period) for period in found.life.periods]
    least = max([_SAME_PERIOD, *(score - 0.12 for score, _ in scored)])
    apt = [period for score, period in scored if score >= least]
    return apt[-1 if last else 0] if apt else None


def person(found: Evidence) -> Finding | None:
    """Their tie to the narrator, of each who has that name, and then the most of what they did."""
    people = found.search.people(found.question.text)[:2]
    if not people or not any(each.name for each in people):
        return stories.story(found) or answers.answer(found)
    return _of_people(people, found)


def portrait(found: Evidence) -> Finding | None:
    """For "Tell me about your mother", which asks no more than who she was."""
    text = found.question.text
    people = found.search.people(text)[:2]
    named = " ".join(f"{each.name} {' '.join(each.aliases)} tell" for each in people)
    rest = {word for word in words.tokens(text) if words.content(word) and not kinship.role(word)}
    if not people or words.content(" ".join(rest)) - words.content(f"{named} like"):
        return None
    fresh = [s for each in people for s in each.mentions if not found.heard(s)]
    return _of_people(people, found) if len(fresh) > 1 else None


def _of_people(people: Sequence[Person], found: Evidence) -> Finding | None:
    about = {sentence for each in people for sentence in each.mentions}
    stories_of = {story.id for story in map(found.life.story_of, about) if story}

    def merit(sentence: Citation) -> float:
        reading, said = found.read.get(sentence), found.said(sentence)
        read = max(reading.needed, reading.answers / 2) if reading else -2.5
        return read + 2 * said.salience + 1.5 * (sentence in about)

    near = {s for s in found.read if (story := found.life.story_of(s)) and story.id in stories_of}
    ties = [each.tie or each.mentions[0] for each in people if each.mentions]
    ranked = [*ties, *sorted(about | near, key=merit, reverse=True)[:6]]
    plain = len(people) == 1 and len(words.content(found.question.text)) < 3
    return _gathered(
        ranked, replace(found, room=min(found.room, _PORTRAIT_WORDS)) if plain else found
    )


def lifes_work(found: Evidence) -> Finding | None:
    """To "What did you do for a living?", the job that lasted longest and not the first told."""
    asked = found.question
    if next(iter(asked.topics), "") != "work" or asked.leans:
        return None
    if found.likeness(TOPICS["work"].question) < _PLAIN:
        return None
    jobs = [job for job in _periods(found) if not found.heard(job.cited)]
    longest = max(jobs, key=_years, default=None)
    if longest is None or _years(longest) < _CAREER:
        sure = sorted(jobs, key=lambda job: -job.chance)[:4]
        told = _clauses([job for job in jobs if job in sure], excerpts.MAX_WORDS)
        return Finding(verdict="stated", opening=told) if len(told) > 1 else None
    others = _clauses([job for job in jobs if job.cited != longest.cited], _OTHER_JOBS_WORDS)
    return Finding(verdict="stated", opening=(*_clauses([longest], found.room), *others))


def _years(period: Period) -> int:
    between = period.end - period.start if period.start and period.end else 0
    return between or dates.lasted(period.clause) or 0


def _periods(found: Evidence) -> list[Period]:
    kind = COURSES.get(next(iter(found.question.topics), ""))
    return [each for each in found.life.periods if each.kind == kind and _is_sound(each, found)]


def _is_sound(period: Period, found: Evidence) -> bool:
    """An office that moved is told much as a home is."""
    topics = found.said(period.cited).topics
    at_work = topics.get("work", 0.0) > max(topics.get(t, 0.0) for t in ("home", "origins"))
    return period.chance >= _LIKELY and not (period.kind == "home" and at_work)


def _clauses(periods: Sequence[Period], room: int) -> tuple[Remark, ...]:
    """In the order lived. Where they don't all fit, those go that add least for their length."""
    kept = list({period.cited: period for period in periods}.values())

    def adds(period: Period) -> float:
        rest = " ".join(other.clause for other in kept if other is not period)
        new = 1.2 - words.coverage(period.what, rest)
        return period.chance * new / (8 + len(period.clause.split()))

    while sum(len(period.clause.split()) for period in kept) > room and len(kept) > 1:
        kept.remove(min(kept, key=adds))
    return tuple(Remark(period.clause, (period.cited,)) for period in kept)


def _gathered(
    ranked: Sequence[Citation], found: Evidence, *, alone: bool = False
) -> Finding | None:
    """As many as fit, the first in rank first, told in the record's order."""

    def told(sentences: Sequence[Citation]) -> tuple[Citation, ...]:
        leaning = [s for s in sentences if found.said(s).antecedent or not alone]
        return excerpts.ordered([*sentences, *excerpts.whole(leaning, found)])

    chosen: list[Citation] = []
    fresh = [sentence for sentence in ranked if not found.heard(sentence)] or ranked[:1]
    for sentence in dict.fromkeys(fresh):
        said = found.said(sentence)
        apt = said.voice != "aside" and not exact.is_of_another(sentence, found)
        fits = excerpts.size(told([*chosen, sentence]), found) <= found.room and len(chosen) < 5
        clear = said.antecedent or excerpts.follows(sentence, chosen, found)
        if apt and not said.told.endswith("?") and ((fits and clear) or not chosen):
            chosen.append(sentence)
    evidence = tuple(s for s in told(chosen) if s in chosen or not found.heard(s))
    return Finding(verdict="stated", evidence=evidence, core=evidence) if chosen else None
