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
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means, share
from thinkpersona.methods.judging import Probe
from thinkpersona.methods.role_play import Role
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 2
JUDGED_ONLY = True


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
    reply = setup.act(Role(name=name, system=role, profile=profile), script)
    quality = subset.removesuffix("_human").replace("_", " ")
    score, ruling = setup.rating(_prompt(name, profile, script, reply, quality, high), low, high)
    return {
        "reply": reply,
        "scores": {subset: None if score is None else 5 * score / high},
        "unparsed": [ruling] if score is None else [],
    }


def trial(probe: Probe, reply: str, setup: Setup) -> float | None:
    asked = probe.name, probe.profile, f"User: {probe.question}", reply, "attribute consistency"
    return share(setup.rating(_prompt(*asked, 5), 1, 5)[0])


def _prompt(name: str, profile: str, script: str, reply: str, quality: str, high: int) -> str:
    return (
        f"Profile of {name}: {profile}\n\n{script}\n\n{name}'s reply: {reply}\n\n"
        f"Judge that reply's {quality}. {high} is best."
    )


def figures(rows: Sequence[Row]) -> Figures:
    subsets = means(row["scores"] for row in rows)
    return subsets | {"total": statistics.fmean(subsets.values())} if subsets else {}
