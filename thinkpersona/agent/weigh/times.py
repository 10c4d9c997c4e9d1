"""Ages and years, worked out from the graph where the narrator didn't say them."""

import re
from dataclasses import replace

from thinkpersona.agent.look_up import calls
from thinkpersona.agent.weigh import answers, exact, excerpts
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.english import words
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.search import Focus

_SAME_EVENT = 0.45  # likeness to the question, with a share of the passage's rank
_WORDS = 60
_APART = re.compile(
    r"how (?:long|many years) (?:(?:was (?:it|there) )?between (.+) and"
    r"|(?:after|before) (.+?),? (?:did|was|were|had)\b(?= (?:you|your|the|he|she|they|it)\b)"
    r"|had you (.+?) (?:when|before|by the time)) (.+)",
    re.IGNORECASE,
)


def age(found: Evidence) -> Finding | None:
    reading, born = answers.best(found), found.life.born
    if reading and answers.is_anothers(reading.sentence, found, answers.OWN_IF_ASKED):
        return answers.corrected(reading, found)
    if reading and any(len(number) < 3 for number in words.numbers(reading.key)):
        of_another_story = found.near and not found.is_near(reading.sentence)
        if not of_another_story and (found.near or found.said(reading.sentence) in _events(found)):
            return answers.stated(reading, found)
    for said in _events(found):
        if said.age is not None:
            return _told(said, found)
        if said.when and born and 0 < (years := said.when.year - born.year) < 110:
            then = "that was" if said.when.how != "near" else "that was around"
            text = f"I was about {years}: I was born in {born.year}, and {then} {said.when.year}."
            return _told(said, found, Remark(text, (*said.when.basis, *born.basis)))
    return None


def year(found: Evidence) -> Finding | None:
    reading = answers.best(found)
    if reading and answers.is_anothers(reading.sentence, found, answers.OWN_IF_ASKED):
        return answers.corrected(reading, found)
    if reading and (remark := dating(found.said(reading.sentence))):
        return replace(answers.stated(reading, found), closing=(remark,))
    if reading and calls.timeline(found.said(reading.sentence).told):
        return answers.stated(reading, found)
    for said in _events(found):
        if said.when and said.when.how != "near":
            return _told(said, found, dating(said))
    return answers.answer(found)


def between(found: Evidence) -> Finding | None:
    """What is dated to the years that were asked about, as much as a reply can tell."""
    call = calls.timeline(found.question.text)
    if call is None:
        return answers.answer(found)
    years = range(call.args["start"], call.args["end"] + 1)
    dated = [said for said, _ in found.search.dated(years[0], years[-1])]
    named = (found.said(s) for hit in found.hits for s in hit.passage.sentences)
    dated = dated or [s for s in named if set(map(str, years)) & words.numbers(s.told)]
    chosen: list[Statement] = []
    for said in sorted(dated, key=lambda said: (bool(said.about), -said.salience)):
        if not chosen or excerpts.size([s.cited for s in (*chosen, said)], found) <= _WORDS:
            chosen.append(said)
    core = tuple(said.cited for said in chosen)
    if len(core) == 1:  # "1947 was the hard one" only opens its story.
        for each in excerpts.neighbours(core[0], found)[1][:2]:
            when = found.said(each).when
            if (when and when.year not in years) or excerpts.size([*core, each], found) > _WORDS:
                break
            core += (each,) * excerpts.follows(each, core, found)
    closing = tuple(filter(None, map(dating, chosen))) if len(chosen) == 1 else ()
    evidence = excerpts.whole(core, found)
    return (
        Finding(verdict="stated", evidence=evidence, core=core, closing=closing) if core else None
    )


def two_events(question: str) -> tuple[str, str] | None:
    """Of a question such as "How long after the flood did you move?"."""
    match = _APART.search(question)
    return (match[1] or match[2] or match[3], match[4]) if match else None


def apart(events: tuple[str, str], found: Evidence) -> Finding | None:
    """The years between two events that both have a year, or both an age."""
    reading = answers.best(found, margin=1.0)
    if reading and {"later", "after", "before", "earlier"} & set(words.tokens(reading.key)):
        return answers.stated(reading, found)
    first, second = (_timed(event, found) for event in events)
    if not first or not second or first is second:
        return None
    if first.age is not None and second.age is not None:
        years, basis = abs(first.age - second.age), list[Citation]()
    elif first.when and second.when:
        years = abs(first.when.year - second.when.year)
        basis = [*first.when.basis, *second.when.basis]
    else:
        return None
    length = {0: "within a year or so", 1: "about a year"}.get(years, f"about {years} years")
    core = excerpts.ordered([first.cited, second.cited])
    remark = Remark(f"That would make it {length}.", (*core, *basis))
    # In the narrator's own words, since a retelling would run the two events together.
    both = tuple(Remark(found.said(each).told, (each,)) for each in core)
    return Finding(verdict="stated", opening=both, closing=(remark,))


def _timed(event: str, found: Evidence) -> Statement | None:
    """The dated sentence that tells of an event, if one clearly does."""
    search = replace(found.search, focus=Focus())
    scored = [
        (search.likeness(event, said.told) + 0.04 * hit.rank, said)
        for hit in search.recall(event)[:4]
        for said in map(found.said, hit.passage.sentences)
        if said.age is not None or (said.when and said.when.how != "near")
    ]
    score, said = max(scored, key=lambda each: each[0], default=(0.0, None))
    return said if score >= _SAME_EVENT + 0.2 else None


def dating(said: Statement) -> Remark | None:
    if said.when is None or said.when.how != "worked out":
        return None
    return Remark(f"That would be {said.when.year}, by the dates I gave.", said.when.basis)


def _events(found: Evidence) -> list[Statement]:
    """The sentences that tell of the event whose time is asked for, the likeliest first."""
    scored = []
    for hit in found.hits[:5]:
        for sentence in hit.passage.sentences:
            said, text = found.said(sentence), found.question.text
            stray = exact.stray_names(sentence, found) or exact.is_of_another(sentence, found)
            stray = stray or exact.times_another_event(sentence, found)
            anothers = answers.is_anothers(sentence, found)
            if said.voice in ("own", "written") and not stray and not anothers:
                score = found.likeness(said.told) + 0.2 * words.coverage(text, said.told)
                followed = any(c.start <= sentence.start < c.end for c in found.near)
                scored.append((score + 0.04 * hit.rank + 0.2 * followed, said))
    scored.sort(key=lambda each: -each[0])
    best = max(scored[0][0] - 0.1, _SAME_EVENT) if scored else 0
    return [said for score, said in scored if score >= best]


def _told(said: Statement, found: Evidence, remark: Remark | None = None) -> Finding:
    repeated = bool(remark and found.near and found.heard(said.cited))
    evidence = () if repeated else excerpts.whole([said.cited], found)
    closing = (remark._replace(grounds=(*remark.grounds, said.cited)),) if remark else ()
    return Finding(verdict="stated", evidence=evidence, core=evidence, closing=closing)
