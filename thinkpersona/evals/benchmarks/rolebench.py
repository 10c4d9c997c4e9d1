"""RoleBench (Wang et al., 2023): a reply in a role, against reference replies."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel, Field

from thinkpersona.english import words
from thinkpersona.evals.benchmarks import overlap
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means
from thinkpersona.methods import psy_cot
from thinkpersona.methods.role_play import Role
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 12
_LOOP = 6  # words in a row that a reply says twice


class Question(BaseModel):
    role: str
    question: str
    generated: list[str] = Field(min_length=1)
    description: str = ""


class Prediction(BaseModel):
    """A line of LLaMA-Factory's generated_predictions.jsonl, which needs no model."""

    predict: str
    label: str


def read(path: Path) -> list[Item]:
    """The roles' descriptions are in a desc.json beside the file, if anywhere."""
    file = path.with_name("desc.json")
    described = forms.whole(dict[str, str], file) if file.exists() else {}
    items = []
    for where, value in forms.values(path):
        if isinstance(value, dict) and "predict" in value:
            items.append(Item("", forms.checked(Prediction, value, where)))
        else:
            row = forms.checked(Question, value, where)
            row.description = described.get(row.role, "")
            items.append(Item(row.role, row))
    return items


def play(item: Item, setup: Setup) -> Row:
    row = item.data
    if isinstance(row, Prediction):
        return {"reply": row.predict, "scores": overlap.scores(row.predict, [row.label])}
    system = f"You are {row.role}. {row.description} Answer as {row.role} would, in character."
    reply = setup.act(
        Role(name=row.role, system=system, profile=row.description), row.question.strip()
    )
    return {"reply": reply, "scores": overlap.scores(reply, row.generated)}


def figures(rows: Sequence[Row]) -> Figures:
    return means(row["scores"] | _faults(row.get("reply", "")) for row in rows)


@lru_cache(maxsize=10_000)  # The bootstrap meets each reply a thousand times.
def _faults(reply: str) -> dict[str, bool]:
    """Ours: two that overlap with a reference hardly shows."""
    said = words.tokens(reply)
    runs = [tuple(said[at : at + _LOOP]) for at in range(len(said) - _LOOP + 1)]
    return {"reasons_aloud": psy_cot.is_aloud(reply), "repeats_itself": len({*runs}) < len(runs)}
