"""Questions about a whole life: all of something, what came before or after, who someone was."""

from collections.abc import Sequence

from thinkpersona.agent.weigh import answers, exact, excerpts, stories
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.english import dates, words
from thinkpersona.graph.life import Period, PeriodKind
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.topics import TOPICS

# The topics that the life course holds.
COURSES: dict[str, PeriodKind] = {
    "work": "job",
    "home": "home",
    "schooling": "school",
    "love": "marriage",
}
_LIST_WORDS = 110
_OTHER_JOBS_WORDS = 40
_SAME_PERIOD = 0.3
_PLAIN = 0.6  # likeness to the topic's own question
_CAREER = 10  # years


def listed(found: Evidence) -> Finding | None:
    periods = _periods(found)
    if len(periods) > 1:
        return Finding(verdict="stated", opening=_clauses(periods))
    ranked = sorted(found.readings, key=lambda each: -each.needed - answers.score(each, found) / 2)
    if not stories.story(found) and not answers.best(found):
        return None
    return _gathered(
        [each.sentence for each in ranked[:7] if each.needed > -2 or each is ranked[0]], found
    )


def next_to(found: Evidence) -> Finding | None:
    """The period on one side of the one that is named, or else what was told next."""
    periods, step = _periods(found), 1 if found.question.kind == "after" else -1
    asked = found.question.text

    def named(period: Period) -> float:
        return found.likeness(period.what) / 2 + words.coverage(period.what, asked)

    reading = answers.best(found)
    meant = max(periods[::-step], key=named, default=None)
    if meant and named(meant) >= _SAME_PERIOD + 0.2:
        side = periods[periods.index(meant) :: step]
        if other := next((p for p in side if p.cited != meant.cited and named(p) < 0.5), None):
            return Finding(verdict="stated", opening=_clauses([other, meant][::-step]))
    if reading and not found.heard(reading.sentence):
        return answers.stated(reading, found)
    return stories.more(found) if step > 0 and found.near else answers.answer(found)


def person(found: Evidence) -> Finding | None:
    """Their tie to the narrator, of each who has that name, and then the most of what they did."""
    people = found.search.people(found.question.text)[:2]
    if not people or not any(each.name for each in people):
        return stories.story(found) or answers.answer(found)
    about = {sentence for each in people for sentence in each.mentions}
    stories_of = {story.id for story in map(found.life.story_of, about) if story}

    def merit(sentence: Citation) -> float:
        reading, said = found.read.get(sentence), found.said(sentence)
        read = max(reading.needed, reading.answers / 2) if reading else -2.5
        return read + 2 * said.salience + 1.5 * (sentence in about)

    near = {s for s in found.read if (story := found.life.story_of(s)) and story.id in stories_of}
    ties = [each.tie or each.mentions[0] for each in people if each.mentions]
    return _gathered([*ties, *sorted(about | near, key=merit, reverse=True)[:6]], found)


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
        return None
    others = _clauses([job for job in jobs if job.cited != longest.cited], _OTHER_JOBS_WORDS)
    return Finding(verdict="stated", opening=(*_clauses([longest]), *others))


def _years(period: Period) -> int:
    between = period.end - period.start if period.start and period.end else 0
    return between or dates.lasted(period.clause) or 0


def _periods(found: Evidence) -> list[Period]:
    kind = COURSES.get(next(iter(found.question.topics), ""))
    return [period for period in found.life.periods if period.kind == kind]


def _clauses(periods: Sequence[Period], room: int = _LIST_WORDS) -> tuple[Remark, ...]:
    """In the order lived. Where they don't all fit, those go that add least for their length."""
    kept = list({period.cited: period for period in periods}.values())

    def adds(period: Period) -> float:
        rest = " ".join(other.clause for other in kept if other is not period)
        new = 1.2 - words.coverage(period.what, rest)
        return period.chance * new / (8 + len(period.clause.split()))

    while sum(len(period.clause.split()) for period in kept) > room and len(kept) > 1:
        kept.remove(min(kept, key=adds))
    return tuple(Remark(period.clause, (period.cited,)) for period in kept)


def _gathered(ranked: Sequence[Citation], found: Evidence) -> Finding | None:
    """As many as fit, the first in rank first, told in the record's order."""
    chosen: list[Citation] = []
    for sentence in dict.fromkeys(ranked):
        told = excerpts.whole([*chosen, sentence], found)
        apt = found.said(sentence).voice != "aside" and not exact.is_of_another(sentence, found)
        if apt and (not chosen or excerpts.size(told, found) <= _LIST_WORDS) and len(chosen) < 5:
            chosen.append(sentence)
    evidence = excerpts.whole(chosen, found)
    return Finding(verdict="stated", evidence=evidence, core=evidence) if chosen else None
