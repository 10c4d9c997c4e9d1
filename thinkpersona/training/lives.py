"""Labelled lives: an interview's stories and people, and visitors' turns (see docs/training.md).

The labels hold spans, not the interview. Its text lies beside them, or in a folder of texts.
"""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from thinkpersona.errors import InputError
from thinkpersona.graph.life import PeriodKind, Voice
from thinkpersona.graph.schema import Passage, Source, Span
from thinkpersona.system import forms
from thinkpersona.training import labelled


class StoryLabel(BaseModel):
    span: Span
    worth: int
    topics: list[str]
    core: list[Span]
    title: Span | None = None


class OtherLabel(BaseModel):
    who: str
    spans: list[Span]


class PersonLabel(BaseModel):
    names: list[str]
    tie: str
    at: Span | None = None  # the words that give the tie


class PeriodLabel(BaseModel):
    kind: PeriodKind
    what: Span


class TurnLabel(BaseModel):
    """One with a `standalone` form leans on the turn before it."""

    kind: str
    topics: list[str] = []
    say: str
    asks: list[Span] = []  # where in `say` the questions stand, if it holds more
    standalone: str = ""
    verdict: Literal["stated", "unknown", "denied", "other"]
    evidence: list[Span] = []  # what the reply is made from
    also: list[Span] = []  # whatever else would ground a fitting reply
    key: Span | None = None
    reply: str = ""
    shown: list[Span] = []  # what the reply was edited from, if that isn't just the evidence
    round: int = 1  # A recipe can keep to those of one round of labelling.

    @property
    def heart(self) -> list[Span]:
        """What answers most nearly, if anything does."""
        return [self.key] if self.key else self.evidence[:1]

    @property
    def asked(self) -> str:
        return " ".join(span.of(self.say) for span in self.asks) or self.say

    @property
    def question(self) -> str:
        return self.standalone or self.asked


class Labels(BaseModel):
    name: str
    text: str
    sha256: str
    within: list[Span]  # the parts of the text that were labelled, and that count as the record
    stories: list[StoryLabel] = []
    voices: dict[Voice, list[Span]] = {}
    others: list[OtherLabel] = []
    people: list[PersonLabel] = []
    periods: list[PeriodLabel] = []
    turns: list[TurnLabel] = []
    sounds: dict[str, list[int]] = {}  # where the sentences of each of the editor's labels start


@dataclass(frozen=True, kw_only=True)
class LabelledLife:
    source: Source
    passages: list[Passage]
    labels: Labels


def load(folder: Path, texts: Path | None, rounds: Collection[int] = (1,)) -> list[LabelledLife]:
    """In an order that mixes the kinds of narrator. The first few are held out by every trainer."""
    paths = sorted(
        folder.glob("lives/*.json"), key=lambda p: hashlib.sha256(p.name.encode()).digest()
    )
    if not paths:
        raise InputError(f"{folder} has no lives/*.json. See docs/training.md for the form.")
    return [_of_rounds(_life(path, texts), rounds) for path in paths]


def either(folder: Path, texts: Path | None, rounds: Collection[int]) -> list[LabelledLife]:
    """Of a folder of labelled lives, or of labelled interviews, whose questions become turns."""
    if (folder / "lives").is_dir():
        return load(folder, texts, rounds)
    return list(map(_from_interview, labelled.load(folder)))


def _of_rounds(life: LabelledLife, rounds: Collection[int]) -> LabelledLife:
    turns = [turn for turn in life.labels.turns if turn.round in rounds]
    return replace(life, labels=life.labels.model_copy(update={"turns": turns}))


def _from_interview(interview: labelled.Interview) -> LabelledLife:
    verdicts = {"stated": "stated", "unknown": "unknown", "corrected": "denied"}
    turns = [
        {"kind": "fact", "say": row.question, "verdict": verdict, "evidence": row.spans}
        for row in interview.qra
        if not row.history and (verdict := verdicts.get(row.verdict))
    ]
    source = interview.source
    whole = {"text": source.name, "sha256": source.digest, "within": [(0, len(source.text))]}
    labels = Labels.model_validate({"name": source.narrator, "turns": turns, **whole})
    return LabelledLife(source=source, passages=interview.passages, labels=labels)


def _life(path: Path, texts: Path | None) -> LabelledLife:
    labels = forms.whole(Labels, path)
    places = [folder / labels.text for folder in (path.parent, texts) if folder]
    file = next((place for place in places if place.is_file()), None)
    if file is None:
        raise InputError(f"{path} labels {labels.text}. Give the folder that has it as --texts.")
    source, passages = labelled.transcript(file, labels.name)
    if source.digest != labels.sha256:
        raise InputError(f"{file} is not the text that {path} labels. Give the unchanged file.")
    kept = [p for p in passages if any(map(p.span.overlaps, labels.within))]
    return LabelledLife(source=source, passages=kept, labels=labels)
