"""Ages and years, worked out from the graph where the narrator didn't say them."""

from dataclasses import replace

from thinkpersona.agent.look_up import calls
from thinkpersona.agent.weigh import answers, exact, excerpts
from thinkpersona.agent.weigh.finding import Evidence, Finding, Remark
from thinkpersona.english import words
from thinkpersona.graph.life import Statement
from thinkpersona.graph.schema import Citation

_SAME_EVENT = 0.45  # likeness to the question, with a share of the passage's rank


def age(found: Evidence) -> Finding | None:
    reading, born = answers.best(found), found.life.born
    if reading and any(len(number) < 3 for number in words.numbers(reading.key)):
        of_another_story = found.near and not _is_near(reading.sentence, found)
        if not of_another_story:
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
        if not chosen or excerpts.size([s.cited for s in (*chosen, said)], found) <= 60:
            chosen.append(said)
    core = tuple(said.cited for said in chosen)
    closing = tuple(filter(None, map(dating, chosen))) if len(chosen) == 1 else ()
    evidence = excerpts.whole(core, found)
    return (
        Finding(verdict="stated", evidence=evidence, core=core, closing=closing) if core else None
    )


def dating(said: Statement) -> Remark | None:
    if said.when is None or said.when.how != "worked out":
        return None
    return Remark(f"That would be {said.when.year}, by the dates I gave.", said.when.basis)


def _events(found: Evidence) -> list[Statement]:
    """The sentences that tell of the event whose time is asked for, the likeliest first."""
    scored = []
    for hit in found.hits[:3]:
        for sentence in hit.passage.sentences:
            said, text = found.said(sentence), found.question.text
            stray = exact.stray_names(sentence, found) or exact.is_of_another(sentence, found)
            if said.voice in ("own", "written") and not stray:
                score = found.likeness(said.told) + 0.2 * words.coverage(text, said.told)
                followed = any(c.start <= sentence.start < c.end for c in found.near)
                scored.append((score + 0.04 * hit.rank + 0.2 * followed, said))
    scored.sort(key=lambda each: -each[0])
    best = max(scored[0][0] - 0.1, _SAME_EVENT) if scored else 0
    return [said for score, said in scored if score >= best]


def _is_near(sentence: Citation, found: Evidence) -> bool:
    return any(said.cited == sentence for c in found.near for said in found.life.around(c, 3))


def _told(said: Statement, found: Evidence, remark: Remark | None = None) -> Finding:
    repeated = bool(remark and found.near and found.heard(said.cited))
    evidence = () if repeated else excerpts.whole([said.cited], found)
    closing = (remark._replace(grounds=(*remark.grounds, said.cited)),) if remark else ()
    return Finding(verdict="stated", evidence=evidence, core=evidence, closing=closing)
