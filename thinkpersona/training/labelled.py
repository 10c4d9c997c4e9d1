"""Labelled interviews: a `.txt`, with its facts and QRA rows in a `.json` beside it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from thinkpersona.agent.prompts import Exchange, with_borrowed
from thinkpersona.agent.verdicts import Verdict
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation, Claim, Passage, Source, Span
from thinkpersona.graph_builder import passages, speakers
from thinkpersona.graph_builder.formats import plain
from thinkpersona.system import forms


@dataclass(frozen=True, kw_only=True)
class LabelledFact(Claim):
    spans: list[Span]


class Qra(BaseModel):
    question: str
    history: list[str] = []
    tool: str
    argument: str = ""
    spans: list[Span] = []
    reasoning: str
    psy_cot: tuple[str, str, str] | None = None
    verdict: Verdict
    answer: str

    @property
    def earlier(self) -> Exchange | None:
        return Exchange(*self.history[-2:]) if len(self.history) >= 2 else None

    @property
    def standalone(self) -> str:
        return with_borrowed(self.question, self.argument, self.earlier)


class _Labels(BaseModel):
    name: str
    facts: list[LabelledFact] = []
    qra: list[Qra]


@dataclass(frozen=True, kw_only=True)
class Interview:
    source: Source
    passages: list[Passage]
    facts: list[LabelledFact]
    qra: list[Qra]

    def sentences(self) -> list[tuple[Passage, Citation]]:
        return [(p, sentence) for p in self.passages for sentence in p.sentences]


def touches(sentence: Citation, spans: list[Span]) -> bool:
    return any(span.overlaps(Span(sentence.start, sentence.end)) for span in spans)


def load(folder: Path) -> list[Interview]:
    found = [_interview(path) for path in sorted(folder.glob("*.json"))]
    if not found:
        raise InputError(
            f"{folder} holds no labelled interviews. See docs/training.md for the form."
        )
    return found


def transcript(path: Path, name: str) -> tuple[Source, list[Passage]]:
    """A labelled text's passages. Its offsets are those of the file, read as UTF-8."""
    try:
        text = path.read_text(encoding="utf-8")
    except (OSError, UnicodeError) as error:
        raise InputError(f"The labels need the UTF-8 text {path}. Put it there.") from error
    read = speakers.unified(plain.read(text))
    try:
        label, _ = speakers.narrator(read, name, path.name)
    except InputError:  # The labels may know the narrator by a nickname.
        label, _ = speakers.narrator(read, None, path.name)
    digest = hashlib.sha256(text.encode()).hexdigest()
    source = Source(name=path.stem, digest=digest, text=text, narrator=name, label=label)
    return source, passages.passages(source, read)


def _interview(path: Path) -> Interview:
    labels = forms.whole(_Labels, path)
    source, found = transcript(path.with_suffix(".txt"), labels.name)
    return Interview(source=source, passages=found, facts=labels.facts, qra=labels.qra)
