"""LIFECHOICE (Xu et al., 2024): a character's choice, from the book up to a cut-off.

CHARMAP runs beside its three baselines and one without any context.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, get_args

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from thinkpersona.english import sentences
from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks import books
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.gguf import chat
from thinkpersona.graph.schema import Passage, Span
from thinkpersona.graph.store import as_passage, flat
from thinkpersona.graph_builder import files
from thinkpersona.methods import charmap, descriptions, episodes
from thinkpersona.methods.charmap import Context, Dilemma, Method
from thinkpersona.system import forms, journal
from thinkpersona.system.journal import Journal, Row

AT_ONCE = 1
METHODS: tuple[Method, ...] = get_args(Method)
_CONTEXTS = 2  # the form in which they are kept
_LONGEST = 20  # characters of a word, on average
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


def read(path: Path, folder: Path | None) -> list[Item]:
    items = []
    for where, value in forms.values(path):
        for entry in value if isinstance(value, list) else [value]:
            try:
                book, case = _case(entry, where, folder or path.parent)
                if case.answer >= len(case.dilemma.options) or not case.text.strip():
                    raise InputError("It needs a text, and an answer among its options.")
            except InputError as error:
                raise InputError(f"{where}: {str(error).removeprefix(f'{where}: ')}") from error
            items.append(Item(book, case))
    if not items:
        raise InputError(f"{path} holds no decision. Give LIFECHOICE's file, or a decisions.jsonl.")
    return items


def _case(entry: Any, where: str, folder: Path) -> tuple[str, Case]:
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
    if not (file := folder / Path(line.book).name).is_file():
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
    """The judge, if there is one, writes any summary and picks its episodes."""
    case, writer = item.data, setup.judge or setup.model
    way, budget = setup.options["description"], setup.options["words"]
    wrote = None if way == "graph" else chat.identity(writer)
    key = journal.key(_CONTEXTS, case.text, case.dilemma, wrote, way, budget)
    kept = Journal(setup.out / "decisions-contexts.jsonl")
    made = kept.row(key, lambda: _contexts(case, writer, way, budget, setup.out))
    scores: dict[str, bool] = {}
    weighed = {}
    for method in METHODS if setup.options.get("decides", True) else ():
        description, picked, rows = made[method]
        context = Context(description, picked, list(map(as_passage, rows)))
        weighed[method] = charmap.weigh(setup.model, case.dilemma, context)
        scores[method] = weighed[method].index(max(weighed[method])) == case.answer
    for method, spans in made["quoted"].items() if case.support else ():
        found = any(Span(*span).overlaps(each) for span in spans for each in case.support)
        scores[f"support: {method}"] = found
    return {"answer": case.answer, "probabilities": weighed, "scores": scores}


def figures(rows: Sequence[Row]) -> Figures:
    """With CHARMAP's lead over each baseline. Both played every item, so its interval is paired."""
    shares = means(row["scores"] for row in rows)
    found: Figures = {}
    for kind in ("", "support: "):
        own = {name.removeprefix(kind): v for name, v in shares.items() if name.startswith(kind)}
        own = {name: share for name, share in own.items() if ":" not in name}
        found |= {f"{kind}{name}": share for name, share in own.items()}
        others = (name for name in own if name != "charmap")
        found |= {f"{kind}charmap less {name}": own["charmap"] - own[name] for name in others}
    return found


def _contexts(
    case: Case, writer: BaseChatModel, way: descriptions.Way, budget: int, out: Path
) -> Row:
    """Each method's context, and under `quoted` the spans of the book that it shows."""
    name = case.dilemma.character
    with books.indexed(case.text, name, out) as search:
        recalled: list[charmap.Episode] | None = None
        if way == "graph":
            description, recalled = episodes.recall(search, case.dilemma, ends_there=True)
        else:
            found, read = search.store.passages(), _READ * budget
            summary = descriptions.summarised(writer, name, found, way, read=read, size=budget // 3)
            description = sentences.texts(summary)

        @cache
        def retrieve(query: str) -> list[Passage]:
            return [hit.passage for hit in search.recall(query)]

        memory = charmap.Memory(
            model=writer,
            description=description,
            retrieve=retrieve,
            budget=budget,
            recalled=recalled,
        )
        made = {method: memory.context(method, case.dilemma) for method in METHODS}
    quoted: dict[str, list[Span]] = {
        method: [passage.span for passage in context.passages]
        + [
            Span(e.cited.start, e.cited.end)
            for e in recalled or ()
            if e.text in context.description
        ]
        for method, context in made.items()
        if method != "no-context" and (recalled or method != "description")
    }
    # A control: the words just before the cut-off, which take no search to find.
    last = "".join(re.findall(r"\s*\S+\s*", case.text[-_LONGEST * budget :])[-budget:])
    quoted["last-words"] = [Span(len(case.text) - len(last), len(case.text))]
    rows = {m: (c.description, c.episodes, list(map(flat, c.passages))) for m, c in made.items()}
    return rows | {"quoted": quoted}


@lru_cache(maxsize=8)
def _book(path: Path, _modified: int) -> str:
    return files.read_text(path)
