"""The interviewer questions the graph-backed agent, and what is grounded becomes training rows."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.reply import Reply, resolved
from thinkpersona.agent.verdicts import Reasoning
from thinkpersona.english import words
from thinkpersona.errors import ThinkPersonaError
from thinkpersona.fieldwork import leads
from thinkpersona.fieldwork.interviewer import Interviewer
from thinkpersona.gguf import chat
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library
from thinkpersona.system import cluster, forms, journal
from thinkpersona.training.rows import Kind, Person, Row, ToolCall

# A thread is the unit of work, and depends on no other.
_THREAD: tuple[Kind, ...] = ("open", "unanswerable", "false-premise", "open", "follow-up")
_TEMPERATURE = 0.6
_VALIDATION_SHARE = 10  # one person in


@dataclass(frozen=True, kw_only=True)
class Teacher:
    model: str | None = None
    interviewer: str | None = None
    reasoning: Reasoning = "plain"
    seed: int = 0


class Thread(NamedTuple):
    person: str
    number: int
    turns: int
    facts: int  # so that a persona that has grown is asked anew


@dataclass
class Dataset:
    rows: list[Row] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    failed: list[str] = field(default_factory=list)
    _seen: set[tuple[str, frozenset[str]]] = field(default_factory=set)

    def add(self, row: Row, fault: str = "") -> None:
        asked = row.person, frozenset(words.tokens(row.resolved or row.question))
        fault = fault or ("" if row.is_grounded else "ungrounded")
        fault = fault or ("duplicate" if asked in self._seen else "")
        if fault:
            self.dropped[fault] += 1
        else:
            self._seen.add(asked)
            self.rows.append(row)

    def split(self, seed: int) -> None:
        people = sorted({row.person for row in self.rows}, key=partial(journal.key, seed))
        held = set(people[1::_VALIDATION_SHARE])
        for row in self.rows:
            row.split = "validation" if row.person in held else "train"


def run(
    library: Library,
    names: Sequence[str],
    teacher: Teacher,
    progress: Progress,
    *,
    turns: int,
    kept: journal.Journal,
    address: str | None = None,
) -> Dataset:
    """A name may also be a JSON file of the ThinkPersona paper's data set."""
    files = [Path(name) for name in names if name.lower().endswith((".json", ".jsonl"))]
    given = [row for file in files for person in forms.rows(Person, file) for row in person.rows()]
    threads = [
        Thread(name, number, min(len(_THREAD), turns - start), facts)
        for name in library.catalog.among([name for name in names if Path(name) not in files])
        for facts in [library.open(name, on_progress=progress).runtime.store.counts()["facts"]]
        for number, start in enumerate(range(0, turns, len(_THREAD)))
    ]
    due = [thread for thread in threads if not kept.get(journal.key(thread, teacher))]
    dataset, work = Dataset(), partial(_thread, library, teacher)
    results = cluster.spread(work, due, address, shared=library.catalog.shared)
    for done, (thread, result) in enumerate(results, len(threads) - len(due) + 1):
        if isinstance(result, ThinkPersonaError):
            dataset.failed.append(f"{thread.person}: {result}")
        else:
            kept.put(journal.key(thread, teacher), {"turns": result})
        progress("Interviewing", done, len(threads))
    for thread in threads:
        for turn in (kept.get(journal.key(thread, teacher)) or {}).get("turns", ()):
            dataset.add(Row.model_validate(turn["row"]), turn["fault"])
    for row in given:
        dataset.add(row)
    dataset.split(teacher.seed)
    return dataset


def _thread(library: Library, teacher: Teacher, thread: Thread) -> list[dict[str, Any]]:
    persona = library.open(thread.person)
    model = library.catalog.models().choose(teacher.interviewer or teacher.model)
    asker = chat.sampling(model, _TEMPERATURE, teacher.seed * 1000 + thread.number)
    interviewer = Interviewer(asker, persona.narrator)
    rng = random.Random(f"{teacher.seed} {thread.person}")
    facts = [fact for fact in persona.runtime.store.facts() if fact.tail]
    rng.shuffle(facts)
    gaps = leads.untold(persona.runtime.store)
    false = list(filter(None, (leads.falsified(fact, rng) for fact in facts)))

    made: list[dict[str, Any]] = []
    history: list[Reply] = []
    for step, kind in enumerate(_THREAD[: thread.turns]):
        true, lead = "", leads.FOLLOW_UP
        if kind == "false-premise" and false:
            question, true = false[thread.number % len(false)]
        else:
            if kind == "unanswerable" and gaps:
                lead = gaps[thread.number % len(gaps)]
            elif kind != "follow-up" or not history[-1].citations:
                kind, at = "open", thread.number * len(_THREAD) + step
                lead = leads.recorded(facts[at % len(facts)]) if facts else leads.OPENING
            earlier = Exchange(history[-1].question, history[-1].text) if history else None
            question = interviewer.ask(lead, earlier)
        history = history[-1:] if kind == "follow-up" else []
        reply = persona.ask(
            question,
            history=history,
            mode="strict",
            model=teacher.model,
            reasoning=teacher.reasoning,
        )
        row = _row(thread.person, persona.narrator, kind, reply, history)
        made.append({"fault": _fault(row, true), "row": row.model_dump(mode="json")})
        history = [reply]
    return made


def _row(name: str, narrator: str, kind: Kind, reply: Reply, history: list[Reply]) -> Row:
    trace = reply.trace
    results = [message["content"] for message in trace["messages"] if message["role"] == "tool"]
    calls = zip(trace["calls"], results, strict=True)
    # The reasoning is unchecked. A refusal has none, and nor has a voice that only retells.
    said = [words.spoken(cited.quote) for cited in reply.citations if cited.speaker == narrator]
    reasoning = trace["reasoning"] or trace.get("psy_cot", {}).get("logic", "")
    reasoning = (reasoning or f"My record says: “{said[0]}”") if said else "My record does not say."
    return Row(
        person=name,
        narrator=narrator,
        kind=kind,
        earlier=(history[0].question, history[0].text) if history else None,
        question=reply.question,
        resolved=resolved(reply),
        tool_calls=[ToolCall(**call, result=result) for call, result in calls],
        evidence=reply.citations,
        key=trace["findings"][-1]["key"] if trace["findings"] else "",
        reasoning=reasoning,
        psy_cot=trace.get("psy_cot"),
        verdict=reply.verdict,
        answer=reply.text,
    )


def _fault(row: Row, true: str) -> str:
    """Each kind of question has its right verdict. Any other would teach the teacher's mistake."""
    if row.kind == "unanswerable":
        return "" if row.verdict == "unknown" else "answered, though meant to be unanswerable"
    if row.kind == "false-premise":
        return "" if row.verdict == "corrected" and true in row.answer else "premise not corrected"
    return "" if row.verdict == "stated" else "unanswered"
