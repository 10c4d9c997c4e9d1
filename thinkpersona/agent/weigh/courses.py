"""Questions about a whole life: all of something, or what came before or after."""

import math
import re
from collections.abc import Sequence

from thinkpersona.agent.weigh import answers, excerpts, stories
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.agent.weigh.reader import Reading
from thinkpersona.english import dates, words
from thinkpersona.graph.life import Period, PeriodKind
from thinkpersona.graph.topics import TOPICS

# The topics that the life course holds.
COURSES: dict[str, PeriodKind] = {
    "work": "job",
    "home": "home",
    "schooling": "school",
    "love": "marriage",
}
_MAIN_JOBS = 3
_OTHER_JOBS_WORDS = 40
_OFTEN = 100  # passages
_SAME_PERIOD = 0.4
_LIKELY = 0.4
_NEIGHBOURS = 3
_ADDED = 2  # sentences that the reader finds and the life course lacks
_IN_TURN = "Let me go through them."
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
        side = _SIDE.search(asked.text)
        if side and (beyond := _beyond(side, found)):
            periods = [each for each in periods if each in beyond[1:]] or periods
        told = _clauses(periods, found, found.room - len(_IN_TURN.split()))
        told += _left_out(told, found)
        return Finding(verdict="stated", opening=(Remark(_IN_TURN),) * (len(told) > 2) + told)
    if not stories.story(found) and not answers.best(found):
        return None
    return excerpts.gathered([reading.sentence for reading in _one_a_passage(found)], found)


def _left_out(told: Sequence[Remark], found: Evidence) -> tuple[Remark, ...]:
    """The narrator's own sentences that answer as well, where there is room for them."""
    added: list[Remark] = []
    for reading in _one_a_passage(found)[: _ADDED + 1]:
        said, known = found.said(reading.sentence), " ".join(r.text for r in (*told, *added))
        sound = excerpts.sound(said.cited, found)
        own = said.voice in ("own", "written") and not said.about
        new = (
            all(said.cited not in r.grounds for r in told)
            and words.coverage(said.told, known) < 0.6
        )
        fits = len(f"{_IN_TURN} {known} {said.told}".split()) <= found.room
        sure = answers.score(reading, found) > answers.THRESHOLD + 1
        if own and new and fits and sure and min(sound.opens, sound.clear) > 0.5:
            added.append(Remark(said.told, (said.cited,)))
    return tuple(added[:_ADDED])


def _one_a_passage(found: Evidence) -> list[Reading]:
    ranked = sorted(found.readings, key=lambda each: -each.needed - answers.score(each, found))
    firsts = {found.hit(each.sentence).passage.id: each for each in reversed(ranked)}
    return [each for each in ranked if each in firsts.values()]


def next_to(found: Evidence) -> Finding | None:
    """The periods on one side of the one that is named, or else what was told next."""
    asked, reading = found.question.text, answers.best(found)
    side = _SIDE.search(asked)
    after = side["side"].lower() == "after" if side else found.question.kind == "after"
    if side and (beyond := _beyond(side, found))[1:]:
        nearest = [each for each in found.life.periods if each in beyond[: 1 + _NEIGHBOURS]]
        return Finding(verdict="stated", opening=_clauses(nearest, found, found.room))
    if found.near and after and not (side and words.content(side["event"])):
        return stories.more(found)
    if reading and not found.heard(reading.sentence):
        return answers.stated(reading, found)
    return stories.more(found) if after and found.near else answers.answer(found)


def _beyond(side: re.Match[str], found: Evidence) -> list[Period]:
    """The period that is named, and then those on that side of it, the nearest first."""
    after, kind = side["side"].lower() == "after", _periods(found)
    meant = _period_of(side["event"], found, last=after) if kind else None
    if meant is None:
        return []
    course = [each for each in found.life.periods if each in kind or each is meant]
    beyond = course[course.index(meant) :: 1 if after else -1]
    beyond = [each for each in beyond if each.cited != meant.cited]
    # Where one ended as the other began, the undated ones between them are parts of the later.
    if not after and meant.start:
        beyond = beyond[next((n for n, p in enumerate(beyond) if p.end == meant.start), 0) :]
    return [meant, *beyond]


def _period_of(event: str, found: Evidence, *, last: bool) -> Period | None:
    """The first period that tells of the event, or the last."""

    def named(period: Period) -> float:
        likeness = found.search.likeness(event, period.clause)
        return likeness + 0.4 * words.coverage(event, period.clause)

    scored = [(named(period), period) for period in found.life.periods]
    least = max([_SAME_PERIOD, *(score - 0.12 for score, _ in scored)])
    apt = [period for score, period in scored if score >= least]
    return apt[-1 if last else 0] if apt else None


def lifes_work(found: Evidence) -> Finding | None:
    """To "What did you do for a living?", the jobs that the record is about, not the first told."""
    asked = found.question
    if next(iter(asked.topics), "") != "work" or asked.leans:
        return None
    if found.likeness(TOPICS["work"].question) < _PLAIN:
        return None
    jobs = [job for job in _periods(found) if not found.heard(job.cited)]

    def weight(job: Period) -> float:
        named = [word for word in words.tokens(job.what) if words.content(word)]
        often = [math.sqrt(len(found.search.mentions(word, _OFTEN))) / 2 for word in named]
        sound = found.edit(job.clause)
        told = max(often, default=0.0) + min(_years(job) / _CAREER, 2.0)
        return (
            told
            * job.chance
            * (0.5 + sound.opens * sound.clear)
            * math.sqrt(found.said(job.cited).salience)
        )

    if len(jobs) < 2:
        return None
    main, *others = sorted(jobs, key=weight, reverse=True)[:_MAIN_JOBS]
    turn = jobs.index(main)  # What followed it comes next, since that may say "there".
    rest = [j for j in (*jobs[turn:], *jobs[:turn]) if j in others and j.cited != main.cited]
    told = (Remark(main.clause, (main.cited,)), *_clauses(rest, found, _OTHER_JOBS_WORDS))
    return Finding(verdict="stated", opening=told)


def _years(period: Period) -> int:
    between = period.end - period.start if period.start and period.end else 0
    return between or dates.lasted(period.clause) or 0


def _periods(found: Evidence) -> list[Period]:
    kind = COURSES.get(next(iter(found.question.topics), ""))
    return [each for each in found.life.periods if each.kind == kind and _is_sound(each, found)]


def _is_sound(period: Period, found: Evidence) -> bool:
    """An office that "we" moved is told much as a home is."""
    topics = found.said(period.cited).topics
    at_work = topics.get("work", 0.0) > max(topics.get(t, 0.0) for t in ("home", "origins"))
    office = period.kind == "home" and at_work and "i" not in words.tokens(period.clause)
    return (
        period.chance >= _LIKELY and not office and found.edit(period.clause).unfit < excerpts.UNFIT
    )


def _clauses(periods: Sequence[Period], found: Evidence, room: int) -> tuple[Remark, ...]:
    """In the order lived. Where they don't all fit, those go that add least for their length."""
    kept = list({period.cited: period for period in periods}.values())

    def adds(period: Period) -> float:
        rest = " ".join(other.clause for other in kept if other is not period)
        new, sound = 1.2 - words.coverage(period.what, rest), found.edit(period.clause)
        apt = 0.3 + max(found.likeness(period.clause), 0.0)
        plain = 0.5 + sound.opens * sound.clear
        return period.chance * new * apt * plain / (8 + len(period.clause.split()))

    while sum(len(period.clause.split()) for period in kept) > room and len(kept) > 1:
        kept.remove(min(kept, key=adds))
    return tuple(Remark(_as_own(period, found), (period.cited,)) for period in kept)


def _as_own(period: Period, found: Evidence) -> str:
    """A writer may tell of the narrator's birth as the mother's deed."""
    born = found.life.born
    birth = period.kind == "home" and born and born.how == "said" and period.cited in born.basis[:1]
    if birth and not {"i", "me"}.intersection(words.tokens(period.clause)):
        return f"I was born in {period.what}."
    return period.clause
