"""CharacterBench (Zhou et al., 2024): one reply an item, which a judge scores.

A subset's score is 5 * mean(prediction) / max(gold), and the total is the mean of the subsets.
Ours: the judge's prompt, in place of the benchmark's own tuned judge.
"""

import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.gguf.template import Message
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 2


class _Utterance(BaseModel):
    speaker: str
    utterance: str


class _Query(BaseModel):
    response: str


class _Talk(BaseModel):
    character_name: str
    character_profile: str | dict[str, Any]
    dialogue: list[_Utterance]
    messages: _Query


class _Entry(_Talk):
    annotation_score: int = Field(ge=0)
    translation_en: _Talk | None = None


class Case(NamedTuple):
    talk: _Talk
    subset: str
    range: tuple[int, int]


def read(path: Path, english: bool) -> list[Item]:
    """`path` is one subset's file, or a folder of them."""
    items = []
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        entries, subset = forms.rows(_Entry, file), file.stem.removesuffix("_test")
        gold = [entry.annotation_score for entry in entries]
        for entry in entries:
            talk = (english and entry.translation_en) or entry
            items.append(Item(subset, Case(talk, subset, (min(1, *gold), max(1, *gold)))))
    if not items:
        raise InputError(f"{path} holds no JSON file. Give CharacterBench's test files.")
    return items


def play(item: Item, setup: Setup) -> Row:
    talk, subset, (low, high) = item.data
    name, profile = talk.character_name, talk.character_profile
    if not isinstance(profile, str):
        profile = json.dumps(profile, ensure_ascii=False)
    lines = [f"{'User' if t.speaker == 'user' else name}: {t.utterance}" for t in talk.dialogue]
    script = "\n".join([*lines, f"User: {talk.messages.response}"])
    role = f"You are {name}. {profile}\nSay {name}'s next turn, and nothing else."
    reply = setup.reply([Message("system", role), Message("user", script)])
    score, ruling = setup.rating(
        f"Profile of {name}: {profile}\n\n{script}\n\n{name}'s reply: {reply}\n\n"
        f"Judge that reply's {subset.removesuffix('_human').replace('_', ' ')}. {high} is best.",
        low,
        high,
    )
    return {
        "reply": reply,
        "scores": {subset: None if score is None else 5 * score / high},
        "unparsed": [ruling] if score is None else [],
    }


def figures(rows: Sequence[Row]) -> Figures:
    subsets = means(row["scores"] for row in rows)
    return subsets | {"total": statistics.fmean(subsets.values())} if subsets else {}
