"""LIFECHOICE (Xu et al., 2024): a character's choice, from the book up to a cut-off.

CHARMAP runs beside its three baselines and one without any context.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.gguf import chat
from thinkpersona.graph.schema import Passage, Source, Span
from thinkpersona.graph.sqlite import SqliteStore
from thinkpersona.graph.store import Shard, Vector, as_passage, flat
from thinkpersona.graph_builder import files, passages
from thinkpersona.graph_builder.transcript import Transcript, Turn
from thinkpersona.library import models
from thinkpersona.methods import charmap, descriptions
from thinkpersona.methods.charmap import Context, Dilemma, Method
from thinkpersona.system import forms, journal
from thinkpersona.system.journal import Journal, Row
from thinkpersona.tools.search import Search

AT_ONCE = 1
METHODS: tuple[Method, ...] = get_args(Method)
_READ = 4  # words of the book, for each word of the budget


class _Line(BaseModel):
    book: str
    character: str
    cutoff: PositiveInt
    scenario: str
    question: str = ""
    options: list[str]
    answer: NonNegativeInt
    support: list[Span] = []


class _Choice(BaseModel):
    scenario: str = Field(alias="Scenario")
    question: str = Field(alias="Question")
    options: list[str] = Field(alias="Options")
    answer: str = Field(alias="Correct Answer", pattern=r"^\W*[A-Z]\b")


class _LifeChoice(BaseModel):
    character_name: str
    book: str = ""
    input_text: str
    choice: _Choice = Field(alias="Multiple Choice Question")


class Case(NamedTuple):
    text: str  # Nothing after the cut-off is ever held.
    dilemma: Dilemma
    answer: int
    support: list[Span]


def read(path: Path, books: Path | None) -> list[Item]:
    items = []
    for where, value in forms.values(path):
        for entry in value if isinstance(value, list) else [value]:
            try:
                book, case = _case(entry, where, books or path.parent)
                if case.answer >= len(case.dilemma.options) or not case.text.strip():
                    raise InputError("It needs a text, and an answer among its options.")
            except InputError as error:
                raise InputError(f"{where}: {str(error).removeprefix(f'{where}: ')}") from error
            items.append(Item(book, case))
    if not items:
        raise InputError(f"{path} holds no decision. Give LIFECHOICE's file, or a decisions.jsonl.")
    return items


def _case(entry: Any, where: str, books: Path) -> tuple[str, Case]:
    if isinstance(entry, dict) and "input_text" in entry:
        row = forms.checked(_LifeChoice, entry, where)
        asked = row.choice
        options = tuple(re.sub(r"^\W*[A-Z] ?[.):]\s*", "", option) for option in asked.options)
        dilemma = Dilemma(
            character=row.character_name,
            scenario=asked.scenario,
            question=asked.question,
            options=options,
        )
        letter = re.sub(r"^\W*", "", asked.answer)[0]
        return row.book, Case(row.input_text, dilemma, ord(letter) - ord("A"), [])
    line = forms.checked(_Line, entry, where)
    if not (file := books / Path(line.book).name).is_file():
        raise InputError(f"There is no book {file}. Give its folder with --books.")
    dilemma = Dilemma(
        character=line.character,
        scenario=line.scenario,
        question=line.question,
        options=tuple(line.options),
    )
    text = _book(file, file.stat().st_mtime_ns)[: line.cutoff]
    return line.book, Case(text, dilemma, line.answer, line.support)


def play(item: Item, setup: Setup) -> Row:
    """The judge, if there is one, writes the description and picks the episodes."""
    case, writer = item.data, setup.judge or setup.model
    way, budget = setup.options["description"], setup.options["words"]
    key = journal.key(case.text, case.dilemma, chat.identity(writer), way, budget)
    kept = Journal(setup.out / "decisions-contexts.jsonl")
    contexts = kept.row(key, lambda: _contexts(case, writer, way, budget))
    scores: dict[str, bool] = {}
    weighed = {}
    for method in METHODS:
        description, episodes, rows = contexts[method]
        shown = list(map(as_passage, rows))
        weighed[method] = charmap.weigh(
            setup.model, case.dilemma, Context(description, episodes, shown)
        )
        scores[method] = weighed[method].index(max(weighed[method])) == case.answer
        if case.support and method not in ("description", "no-context"):
            found = any(p.span.overlaps(span) for p in shown for span in case.support)
            scores[f"support: {method}"] = found
    return {"answer": case.answer, "probabilities": weighed, "scores": scores}


def figures(rows: Sequence[Row]) -> Figures:
    return dict(sorted(means(row["scores"] for row in rows).items(), key=lambda f: ":" in f[0]))


def _contexts(case: Case, writer: BaseChatModel, way: descriptions.Way, budget: int) -> Row:
    name, local = case.dilemma.character, models.local()
    source = Source(name="book", digest="book", text=case.text, narrator=name)
    whole = Transcript(text=case.text, turns=(Turn(speaker=None, span=Span(0, len(case.text))),))
    found = passages.passages(source, whole)
    description = descriptions.summarised(
        writer, name, found, way, read=_READ * budget, size=budget // 3
    )
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(SqliteStore(Path(scratch, "book.sqlite"))) as store,
    ):
        indexed = Shard(source, [(p, _vector(local.embed, p.text), "done") for p in found])
        store.put(indexed, local.embedder)
        search = Search(
            store=store, embed=local.embed, rerank=local.rerank, use_graph=False, limit=15
        )

        @cache
        def retrieve(query: str) -> list[Passage]:
            return [hit.passage for hit in search.recall(query)]

        memory = charmap.Memory(
            model=writer, description=description, retrieve=retrieve, budget=budget
        )
        made = {method: memory.context(method, case.dilemma) for method in METHODS}
    return {m: (c.description, c.episodes, list(map(flat, c.passages))) for m, c in made.items()}


@lru_cache(maxsize=8)
def _book(path: Path, _modified: int) -> str:
    return files.read_text(path)


@lru_cache(maxsize=50_000)  # A book's cut-offs share their passages.
def _vector(embed: Callable[[str], Vector], text: str) -> Vector:
    return embed(text)
