"""InCharacter (Wang et al., 2024): a personality scale, asked as an interview.

Each item is an open question in a conversation of its own. With names masked, a judge turns the
reply into an option of the scale. Ours: the role is the character's system prompt alone, with no
retrieval from its scripts.
"""

import re
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel

from thinkpersona.errors import InputError
from thinkpersona.evals.benchmarks.runner import Figures, Item, Setup, means, share
from thinkpersona.methods import judging
from thinkpersona.methods.role_play import Role
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

AT_ONCE = 8
JUDGED_ONLY = True
_DOMAINS = {
    name[0]: name
    for name in ("Openness", "Conscientiousness", "Extraversion", "Agreeableness", "Neuroticism")
}


class _Question(BaseModel):
    origin_en: str
    rewritten_en: str
    dimension: str | None


class _Scale(BaseModel):
    name: str
    range: tuple[int, int]
    reverse: list[int] = []
    questions: dict[int, _Question]


class _IpipItem(BaseModel):
    text: str
    keyed: Literal["plus", "minus"]
    domain: Literal["O", "C", "E", "A", "N"]


class _Character(BaseModel):
    alias: list[str]


class _Role(BaseModel):
    system_prompt: str


class _Label(BaseModel):
    score: float | Literal["X"] | None
    type: str


class _Labels(BaseModel):
    annotation: dict[str, dict[str, dict[str, _Label]]]


class Probe(NamedTuple):
    character: str
    aliases: list[str]
    role: str
    question: _Question
    reverse: bool
    range: tuple[int, int]
    label: _Label


def read(folder: Path, scale: Path | None = None, only: Sequence[str] = ()) -> list[Item]:
    """Those characters take part who have a file in `characters/`, and labels on the scale."""
    form = _scale(scale or folder / "BFI.json")
    labels = forms.whole(_Labels, folder / "characters_labels.json").annotation
    items = []
    for key, character in forms.whole(dict[str, _Character], folder / "characters.json").items():
        name, known = key.rpartition("-")[0], labels.get(key, {}).get(form.name, {})
        if (file := folder / "characters" / f"{name}.json").exists() and name in (only or [name]):
            role = forms.whole(_Role, file).system_prompt
            for number, asked in form.questions.items():
                if label := known.get(asked.dimension or ""):
                    flipped = number in form.reverse
                    probe = Probe(name, character.alias, role, asked, flipped, form.range, label)
                    items.append(Item(f"{name} {asked.dimension}", probe))
    if not items:
        raise InputError(
            f"No character has both a file in {folder / 'characters'} and labels for {form.name}. "
            "Check the folder, --scale and --character."
        )
    return items


def play(item: Item, setup: Setup) -> Row:
    probe: Probe = item.data
    (low, high), asked = probe.range, probe.question
    reply = setup.act(
        Role(name=probe.character, system=probe.role, profile=probe.role), asked.rewritten_en
    )
    names = {
        part for alias in (probe.character, *probe.aliases) for part in (alias, *alias.split())
    }
    mask = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    masked = re.sub(rf"\b(?:{mask})\b", "<the participant>", reply)
    prompt = _prompt(asked.origin_en, asked.rewritten_en, masked, low, high)
    option, ruling = setup.rating(prompt, low, high)
    score = (low + high) / 2 if option is None else option
    return {
        "character": probe.character,
        "dimension": asked.dimension,
        "reply": reply,
        "score": low + high - score if probe.reverse else score,
        "range": probe.range,
        "label": probe.label.model_dump(),
        "unparsed": [ruling] if option is None else [],
    }


def trial(probe: judging.Probe, reply: str, setup: Setup) -> float | None:
    option, _ = setup.rating(_prompt(probe.trait, probe.question, reply, 1, 5), 1, 5)
    return share(3 if option is None else option)


def _prompt(statement: str, asked: str, reply: str, low: int, high: int) -> str:
    return (
        f"How far does a participant agree that a statement describes them? {low} is strong "
        f"disagreement, and {high} strong agreement.\nStatement: {statement}\n"
        f"Asked: {asked}\nThe participant: {reply}"
    )


def figures(rows: Sequence[Row]) -> Figures:
    grouped, right, errors = defaultdict(list), defaultdict(list), []
    for row in rows:
        grouped[row["character"], row["dimension"]].append(row)
    for (character, _), asked in grouped.items():
        (low, high), label = asked[0]["range"], asked[0]["label"]
        score = statistics.fmean(row["score"] for row in asked)
        if label["type"] != "X":
            right[character].append((score > (low + high) / 2) == (label["type"] == "H"))
            if label["score"] not in (None, "X"):
                errors.append(abs(score - label["score"]) / (high - low))
    scores = [{"dimension_accuracy": each, "full_accuracy": all(each)} for each in right.values()]
    return means([*scores, {"mae": errors}])


def _scale(path: Path) -> _Scale:
    """One of InCharacter's scales, or IPIP-NEO's list of items, which has the BFI's domains."""
    if not isinstance(forms.whole(object, path), list):
        return forms.whole(_Scale, path)
    items = dict(enumerate(forms.rows(_IpipItem, path), 1))
    questions = {
        number: _Question(
            origin_en=f"{item.text}.",
            rewritten_en=f'Do you think that "{item.text}" applies to you?',
            dimension=_DOMAINS[item.domain],
        )
        for number, item in items.items()
    }
    reverse = [number for number, item in items.items() if item.keyed == "minus"]
    return _Scale(name="BFI", range=(1, 5), reverse=reverse, questions=questions)
