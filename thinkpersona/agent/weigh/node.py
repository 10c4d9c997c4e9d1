"""The `weigh` node. The reader or the chat model marks sentences, and the graph does the rest."""

import re
from collections.abc import Callable
from dataclasses import replace

from langgraph.runtime import Runtime

from thinkpersona.agent.state import Context, State, Update
from thinkpersona.agent.understand.listener import Kind
from thinkpersona.agent.weigh import (
    answers,
    beyond,
    courses,
    excerpts,
    model_reader,
    people,
    reader,
    second_opinion,
    stories,
    times,
)
from thinkpersona.agent.weigh.finding import REPLY_WORDS, Evidence, Finding
from thinkpersona.english import words
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.lines import lines

_INVITES = re.compile(r"\W*(?:did|do|have|were) you\b", re.IGNORECASE)
LOOKS = 2
_WINDOWS = (2, 1)  # that are read at each look
# Sums and lists come from the graph, which a chat model would only miscopy.
_READ: tuple[Kind, ...] = ("fact", "length", "story")


def _pointed(found: Evidence) -> Finding | None:
    if events := times.two_events(found.question.text):
        return times.apart(events, found)
    finding = answers.answer(found)
    if finding and finding.verdict == "stated" and finding.core:
        remark = times.dating(found.said(finding.core[0]))
        # "You left in 1945, right?" is answered by a year that was worked out.
        if remark and words.numbers(remark.text) & words.numbers(found.question.text):
            return replace(finding, closing=(remark,))
    # "Did you ever go abroad?" asks for the story, which seldom says so in as many words.
    asked = found.question
    invites = _INVITES.match(asked.text) and not asked.leans and not words.names(asked.text)
    return finding or (stories.story(found) if invites and not found.looked_before else None)


def _open(found: Evidence) -> Finding | None:
    if found.question.leans and (pointed := answers.answer(found)):
        return pointed
    reading = answers.best(found) if person.is_yes_no(found.question.text) else None
    if reading and answers.is_anothers(reading.sentence, found, answers.OWN_IF_ASKED):
        return answers.corrected(reading, found)
    doubt = answers.refutation(found)
    sure = doubt and doubt.refutes > max(reading.answers for reading in found.readings)
    denial = answers.corrected(doubt, found) if doubt and sure else None
    return (
        denial
        or people.portrait(found)
        or courses.lifes_work(found)
        or stories.story(found)
        or answers.answer(found)
        or stories.named(found)
    )


_WAYS: dict[Kind, Callable[[Evidence], Finding | None]] = {
    "fact": _pointed,
    "length": _pointed,
    "story": _open,
    "age": times.age,
    "year": times.year,
    "between": times.between,
    "list": courses.listed,
    "before": courses.next_to,
    "after": courses.next_to,
    "person": people.person,
}


def weigh(state: State, runtime: Runtime[Context]) -> Update:
    run, part = runtime.context, state.part
    run.check_cancelled()

    def heard(sentence: Citation) -> bool:
        return sentence in state.citations or run.conversation.has_heard(sentence)

    found = Evidence(
        question=part.question,
        narrator=run.narrator,
        hits=state.unread,
        readings=(),
        search=run.search,
        entails=run.entails,
        edit=run.edit,
        heard=heard,
        near=part.near,
        looked_before=state.looks > 0,
        room=REPLY_WORDS // (1 + len(state.verdicts) + len(state.waiting)),
    )
    with run.trace.timed("read"):
        finding = _judge(found, state, run)
        if finding and run.mode == "infer":
            finding = beyond.supposed(finding, found)
        if finding is None and state.looks + 1 == LOOKS and run.mode != "strict":
            everything = replace(found, hits=state.hits)
            finding = (beyond.inferred if run.mode == "infer" else beyond.improvised)(everything)
    finding = finding or Finding(verdict="unknown")
    run.trace.found(part.question.text, finding)
    return {"finding": finding, "looks": state.looks + 1}


def _judge(found: Evidence, state: State, run: Context) -> Finding | None:
    question = found.question
    shown = [lines(hit.passage, found.life) for hit in found.hits]
    alone = run.reader == "model" or (run.reader == "both" and state.part.language)
    by_model = alone and not state.part.goes_on
    if by_model and (ruling := model_reader.read(run.voice, question.text, shown)):
        if question.kind in _READ or state.part.language:
            # The encoders read English only.
            plausible = state.part.language or model_reader.is_plausible(ruling, found)
            return model_reader.finding(ruling, found) if plausible else None
        if not ruling.sentences and question.kind in ("before", "after", "person"):
            return None
    rated = run.reader == "both" and question.kind in _READ and not state.part.language
    windows = list(reader.together(shown))[: _WINDOWS[state.looks] + rated]
    readings = [each for window in windows for each in run.read(question.text, window)]
    found = replace(found, readings=readings)
    if state.part.goes_on:
        return stories.more(found)
    finding = _WAYS[question.kind](found)
    if rated and not times.two_events(question.text):
        finding = second_opinion.chosen(run.voice, finding, found)
    finding = finding or stories.offered(found)
    return finding and excerpts.framed(finding, found)
