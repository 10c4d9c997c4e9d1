"""What `train sft` is given, as examples to train on and to validate with."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from langchain_core.messages import convert_to_messages

from thinkpersona.errors import InputError
from thinkpersona.gguf import tool_calls
from thinkpersona.gguf.template import COMPACT, CONVERSING
from thinkpersona.system import forms
from thinkpersona.training import conversations, examples, labelled, lives, rows
from thinkpersona.training.examples import Example
from thinkpersona.training.recipe import Recipe


class Data(NamedTuple):
    train: list[Example]
    validation: list[Example]
    style: str | None  # of our own prompts, if it teaches them


def load(path: Path, recipe: Recipe, texts: Path | None = None, also: Sequence[Path] = ()) -> Data:
    rng = random.Random(recipe.seed)
    parts = [_read(each, recipe, texts, rng) for each in (path, *also)]
    train = [example for part in parts for example in part.train]
    validation = [example for part in parts for example in part.validation]
    style = max((part.style for part in parts if part.style), default=None)
    kept, validation = (
        [e for e in part if e.task != examples.PSY_COT or recipe.reasoning == "psy-cot"]
        for part in ([*train, *(examples.invented() if style else ())], validation)
    )
    kept = [e for e in kept if rng.random() < recipe.mix.get(e.task, 1.0)]
    return Data(kept, validation, style)


def _read(path: Path, recipe: Recipe, texts: Path | None, rng: random.Random) -> Data:
    if (path / "lives").is_dir():
        lived = lives.load(path, texts, recipe.rounds)
        made = [list(conversations.from_life(life, recipe)) for life in lived]
        train, validation = by_person(made, recipe)
        if recipe.prompts == "instructed":
            return Data([*train, *conversations.roles(path)], validation, None)
        return Data([*train, *conversations.roles(path)], validation, CONVERSING)
    if path.is_dir():
        interviews = labelled.load(path)
        rng.shuffle(interviews)
        made = [list(examples.from_interview(interview, rng)) for interview in interviews]
        train, validation = by_person(made, recipe)
    else:
        values = forms.values(path)
        first = values[0][1] if isinstance(values[0][1], dict) else {}
        if "evidence" not in first and "qra" not in first:
            return Data([e for where, value in values for e in _chat(value, where)], [], None)
        train, validation = _people(values, recipe) if "qra" in first else _rows(values)
    if not train:
        raise InputError(f"{path} gives nothing to train on. Give it grounded rows for training.")
    return Data(train, validation, COMPACT)


def by_person(people: list[list[Example]], recipe: Recipe) -> tuple[list[Example], list[Example]]:
    """So that the validation loss is that of narrators never seen."""
    held = min(recipe.validation_narrators, len(people) - 1)
    return [e for one in people[held:] for e in one], [e for one in people[:held] for e in one]


def _rows(values: list[tuple[str, Any]]) -> tuple[list[Example], list[Example]]:
    parts: dict[str, list[Example]] = {"train": [], "validation": []}
    for where, value in values:
        row = forms.checked(rows.Row, value, where)
        parts[row.split] += examples.from_row(row, where)
    return parts["train"], parts["validation"]


def _people(values: list[tuple[str, Any]], recipe: Recipe) -> tuple[list[Example], list[Example]]:
    made = []
    for where, value in values:
        told = forms.checked(rows.Person, value, where).rows()
        made.append([e for row in told if row.is_grounded for e in examples.from_row(row, where)])
    return by_person(made, recipe)


def _chat(value: Any, where: str) -> list[Example]:
    """Each of the assistant's turns, tool calls too, in the form that `ChatGGUF` sends them."""
    try:
        given = [{**m, "content": m.get("content") or ""} for m in value["messages"]]
        messages = tool_calls.conversation(convert_to_messages(given), value.get("tools") or ())
        valid = len(messages) > 1 and messages[-1].role == "assistant" and messages[-1].content
    except (ValueError, KeyError, TypeError, AttributeError):
        valid = False
    if not valid:
        raise InputError(
            f'{where}: expected {{"messages": [...]}} with a role and a text content each, '
            "ending on the assistant's. Mend or remove the line."
        )
    return [
        Example("chats", messages[:n], message.content, where)
        for n, message in enumerate(messages)
        if n and message.role == "assistant"
    ]
