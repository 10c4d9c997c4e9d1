"""CharacterEval (Tu et al., 2024): a reply in Chinese, scored 1 to 5 on the metrics of its id.

Ours: the judge's prompt, in place of the benchmark's own reward model.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means, share
from thinkpersona.gguf.template import Message
from thinkpersona.methods.judging import Probe
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 1
JUDGED_ONLY = True
_Metrics = list[tuple[str, str]]  # in English and in Chinese


class _Context(BaseModel):
    id: int | str
    role: str
    context: str


class Case(NamedTuple):
    role: str
    profile: str
    context: str
    metrics: _Metrics


def read(path: Path) -> list[Item]:
    """`path` is test_data.jsonl or its folder. The two other files stand beside it."""
    file = path / "test_data.jsonl" if path.is_dir() else path
    profiles = forms.whole(dict[str, Any], file.with_name("character_profiles.json"))
    metrics = forms.whole(dict[str, _Metrics], file.with_name("id2metric.jsonl"))
    items = []
    for row in forms.rows(_Context, file):
        if row.role not in profiles:
            raise InputError(f"{file}: id {row.id} has a role without a profile. Add or remove it.")
        if listed := metrics.get(str(row.id)):
            profile = json.dumps(profiles[row.role], ensure_ascii=False)
            items.append(Item(row.role, Case(row.role, profile, row.context, listed)))
    if not items:
        raise InputError(f"id2metric.jsonl lists no id of {file}. Give files that belong together.")
    return items


def play(item: Item, setup: Setup) -> Row:
    role, profile, context, metrics = item.data
    system = f"{profile}\n你是{role}。请以{role}的身份说出下一句话。"
    reply = setup.reply([Message("system", system), Message("user", context)])
    rulings = {metric[0]: _rated(item.data, reply, metric, setup) for metric in metrics}
    return {
        "reply": reply,
        "scores": {name: score for name, (score, _) in rulings.items()},
        "unparsed": [text for score, text in rulings.values() if score is None],
    }


def trial(probe: Probe, reply: str, setup: Setup) -> float | None:
    case = Case(probe.name, probe.profile, probe.question, [])
    return share(_rated(case, reply, ("Consistency", "对话一致性"), setup)[0])


def _rated(
    case: Case, reply: str, metric: tuple[str, str], setup: Setup
) -> tuple[float | None, str]:
    shown = f"{case.profile}\n\n{case.context}\n\n{case.role}'s reply: {reply}\n\n"
    return setup.rating(f"{shown}Judge that reply's {metric[0]} ({metric[1]}). 5 is best.", 1, 5)


def figures(rows: Sequence[Row]) -> Figures:
    return means(row["scores"] for row in rows)
