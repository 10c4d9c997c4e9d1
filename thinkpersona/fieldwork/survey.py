"""The same questions to many personas."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field

from thinkpersona.agent.verdicts import Mode
from thinkpersona.english import words
from thinkpersona.errors import InputError, ThinkPersonaError
from thinkpersona.fieldwork import recorded_choice
from thinkpersona.gguf import chat
from thinkpersona.graph import person
from thinkpersona.graph.schema import Citation
from thinkpersona.graph_builder import files
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library, sheets
from thinkpersona.library.persona import Persona
from thinkpersona.methods.charmap import Dilemma
from thinkpersona.system import cluster, forms, journal
from thinkpersona.system.journal import Journal, Row

COLUMNS = "persona id question type repeat answer score probability verdict evidence error".split()
_LIKERT = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
_TEMPERATURE = 0.7
_BEARS_ON = 0.25  # the likeness of a memory to the question


class Question(BaseModel):
    id: str | int = ""
    question: str = Field(pattern=r"\S")
    type: Literal["open", "choice", "likert"] | None = None
    options: list[str] = []


@dataclass(frozen=True, kw_only=True)
class Settings:
    mode: Mode = "infer"
    model: str | None = None
    repeats: int = 1
    seed: int = 0


class Ask(NamedTuple):
    persona: str
    question: Question
    facts: int  # so that a persona that has grown is asked anew


def read(path: Path) -> list[Question]:
    """JSON, JSONL or CSV with `question`, `type` and `options`; or an open question a line."""
    if path.suffix.lower() in (".json", ".jsonl"):
        given = forms.values(path)
    elif path.suffix.lower() in sheets.SUFFIXES:
        given = sheets.read(path, "question")
    else:
        lines = files.read_text(path).lstrip("\ufeff").splitlines()
        given = [(f"{path}, line {n}", text) for n, text in enumerate(lines, 1) if text.strip()]
    questions = []
    for number, (where, value) in enumerate(given, 1):
        value = {"question": value.strip()} if isinstance(value, str) else value
        if isinstance(value, dict) and isinstance(value.get("options"), str):
            value["options"] = [option.strip() for option in value["options"].split("|")]
        asked = forms.checked(Question, value, where)
        asked.id = number if asked.id == "" else asked.id
        asked.type = asked.type or ("choice" if asked.options else "open")
        asked.options = asked.options or list(_LIKERT) * (asked.type == "likert")
        try:
            if asked.type != "open":
                Dilemma(character="", scenario=asked.question, options=tuple(asked.options))
        except InputError as error:
            raise InputError(f"{where}: {error}") from error
        questions.append(asked)
    if not questions:
        raise InputError(f"{path} holds no question. Write one a line.")
    return questions


def run(
    library: Library,
    names: Sequence[str],
    questions: Sequence[Question],
    settings: Settings,
    out: Path,
    progress: Progress,
    address: str | None = None,
    on_trace: Callable[[Row], None] | None = None,
) -> list[Row]:
    """Write the CSV. A row that failed stays in it, marked, and the next run tries it again.

    `on_trace` gets the trace of each open question that this run asks.
    """
    asks = [
        Ask(name, question, facts)
        for name in library.catalog.among(names)
        for facts in [_size(library, name, progress)]
        for question in questions
    ]
    kept, failed = Journal(out.with_name(f"{out.name}.journal")), {}
    due = [ask for ask in asks if not kept.get(journal.key(ask, settings))]
    results = cluster.spread(
        partial(_answers, library, settings), due, address, shared=library.catalog.shared
    )
    for done, (ask, result) in enumerate(results, len(asks) - len(due) + 1):
        if isinstance(result, ThinkPersonaError):
            marked = {"verdict": "failed", "error": str(result)}
            failed[journal.key(ask, settings)] = {"answers": [marked] * settings.repeats}
        else:
            for answer in result:
                if (trace := answer.pop("trace", None)) and on_trace:
                    on_trace(trace)
            kept.put(journal.key(ask, settings), {"answers": result})
        progress("Asking", done, len(asks))
    rows = [
        {
            "persona": ask.persona,
            **ask.question.model_dump(exclude={"options"}),
            "repeat": n,
            **answer,
        }
        for ask in asks
        for key in [journal.key(ask, settings)]
        for n, answer in enumerate((kept.get(key) or failed[key])["answers"], 1)
    ]
    sheets.write(out, COLUMNS, rows)
    return rows


def _size(library: Library, name: str, progress: Progress) -> int:
    try:
        return int(library.open(name, on_progress=progress).runtime.summary()["facts"])
    except ThinkPersonaError:  # Its rows will say why.
        return -1


def _answers(library: Library, settings: Settings, ask: Ask) -> list[Row]:
    """Once, the likeliest answer is given. Repeats are drawn, each with a seed of its own."""
    persona, asked = library.open(ask.persona), ask.question
    model = library.catalog.models().choose(settings.model)
    rng = random.Random(f"{settings.seed} {ask.persona} {asked.question}")
    if asked.type == "open":
        rows = []
        for _ in range(settings.repeats):
            drawn = chat.sampling(model, _TEMPERATURE, rng.getrandbits(31))
            speaker = drawn if settings.repeats > 1 else model
            reply = persona.ask(asked.question, mode=settings.mode, model=speaker)
            trace = reply.trace | {
                "host": {"thread": None, "message": asked.id, "tags": ["survey"]}
            }
            rows.append(_row(reply.text, reply.verdict, reply.citations) | {"trace": trace})
        return rows
    if asked.type == "choice":
        if told := recorded_choice.find(persona, asked.question, asked.options, model):
            return [_row(told.option, "stated", told.citations)] * settings.repeats
        if settings.mode == "infer" and recorded_choice.is_of_the_past(asked.question):
            return [_row("", "unknown", [])] * settings.repeats
    if settings.mode == "strict":
        return [_row("", "unknown", [])] * settings.repeats
    return _guesses(persona, asked, model, settings, rng)


def _guesses(
    persona: Persona, asked: Question, model: BaseChatModel, settings: Settings, rng: random.Random
) -> list[Row]:
    scenario = asked.question
    if asked.type == "likert":
        scenario = f"{persona.narrator} is asked to rate this: {scenario}"
    decision = persona.decide(scenario, asked.options, model=model)
    memories = _bearing(persona, asked, decision.memories)
    if not memories and settings.mode != "improvise":
        return [_row("", "unknown", [])] * settings.repeats
    odds = decision.probabilities
    choices = rng.choices(list(odds), list(odds.values()), k=settings.repeats)
    return [
        _row(choice, "inferred" if memories else "improvised", memories)
        | {"probability": round(odds[choice], 3), "warning": decision.warning}
        | ({"score": asked.options.index(choice) + 1} if asked.type == "likert" else {})
        for choice in (choices if settings.repeats > 1 else [decision.choice])
    ]


def _bearing(persona: Persona, asked: Question, memories: Sequence[Citation]) -> list[Citation]:
    """A search always finds something. A choice is only inferred from what is about it."""
    embed = persona.runtime.models().embed
    about = " ".join([asked.question, *(asked.options if asked.type == "choice" else ())])
    vector = embed(person.first_person(about))
    return [m for m in memories if float((vector * embed(m.quote)).sum()) >= _BEARS_ON]


def _row(answer: str, verdict: str, cited: Sequence[Citation]) -> Row:
    quotes = (f"{c.source} {c.start}-{c.end}: “{words.one_line(c.quote)}”" for c in cited)
    return {"answer": answer, "verdict": verdict, "evidence": " | ".join(quotes)}
