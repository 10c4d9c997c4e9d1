"""LoCoMo (Maharana et al., 2024): questions about long conversations between two people.

Each speaker becomes a persona. A question goes to the speakers that it names, as a question to
"you". Evidence recall is the mean share of a question's evidence turns among the top five.
"""

import json
import random
import re
from bisect import bisect_right
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from thinkpersona.english import words
from thinkpersona.evals import scoring
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library
from thinkpersona.library.persona import Persona
from thinkpersona.system import forms
from thinkpersona.system.journal import Journal, Row

_TOP = 5
_UNANSWERABLE = 5
_AGREEMENT = {"is": "are", "was": "were", "has": "have", "does": "do"}


class _Question(BaseModel):
    question: str
    category: int
    answer: str | int = ""
    evidence: list[str] = []


class _Utterance(BaseModel):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str = ""


class _Sample(BaseModel):
    sample_id: str
    qa: list[_Question]
    conversation: dict[str, str | list[_Utterance]]


@dataclass(frozen=True)
class _Talk:
    personas: dict[str, Persona]
    starts: list[int]
    turns: list[str]

    def row(self, asked: _Question) -> Row:
        hits = [
            hit
            for name in self._named(asked.question)
            for hit in replace(self.personas[name].runtime.search(), limit=3 * _TOP).recall(
                _to_you(asked.question, name)
            )
        ]
        hits.sort(key=lambda hit: -hit.rank)
        found = (self.turns[bisect_right(self.starts, h.passage.span.start) - 1] for h in hits)
        top = list(dict.fromkeys(found))[:_TOP]
        gold = {f"D{a}:{b}" for a, b in re.findall(r"D:?(\d+):(\d+)", " ".join(asked.evidence))}
        recall = len(gold.intersection(top)) / len(gold) if gold else None
        return {**asked.model_dump(), "top": top, "evidence_recall": recall}

    def answer(self, asked: _Question, model: str | None) -> Row:
        name = self._named(asked.question)[0]
        reply = self.personas[name].ask(_to_you(asked.question, name), model=model)
        declined = reply.verdict in ("unknown", "corrected")
        earned = 0.0 if reply.verdict == "unknown" else f1(reply.text, str(asked.answer))
        score = float(declined) if asked.category == _UNANSWERABLE else earned
        return {**asked.model_dump(), "text": reply.text, "answer_f1": score}

    def _named(self, question: str) -> list[str]:
        named = [name for name in self.personas if re.search(rf"\b{re.escape(name)}\b", question)]
        return sorted(named, key=question.index) or list(self.personas)


def run(
    path: Path,
    out: Path,
    model: str | None,
    progress: Progress,
    *,
    facts: bool,
    answers: int | None,
    every: int = 1,
) -> dict[str, dict[str, Any]]:
    """`answers` limits how many questions are also answered, drawn at random with a fixed seed."""
    samples = forms.whole(list[_Sample], path)
    journal = Journal(out / "rows.jsonl")
    keys = [(sample.sample_id, n) for sample in samples for n in range(len(sample.qa))]
    chosen = set(random.Random(0).sample(keys, len(keys))[:answers])
    rows = []
    for number, sample in enumerate(samples):
        talk = _talk(
            sample, out / f"{'graph' if facts else 'passages'}-{number}", model, facts, progress
        )
        for n, asked in enumerate(sample.qa):
            key = f"{sample.sample_id} {n} {facts}"
            if asked.category != _UNANSWERABLE and n % every == 0:
                rows.append(journal.row(key, partial(talk.row, asked)))
            if (sample.sample_id, n) in chosen:
                rows.append(journal.row(f"{key} {model}", partial(talk.answer, asked, model)))
            progress(f"{sample.sample_id}: Asking", n + 1, len(sample.qa))

    groups = {f"category {n}": {n} for n in range(1, 6)} | {"categories 1-4": {1, 2, 3, 4}}
    figures = {
        group: {
            figure: scoring.mean(values)
            for figure in ("evidence_recall", "answer_f1")
            if (values := [v for r in rows if r["category"] in among for v in _given(r, figure)])
        }
        for group, among in groups.items()
    }
    (out / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")
    return figures


def f1(reply: str, answer: str) -> float:
    """Over stemmed words without articles, much as LoCoMo's own scorer counts them."""
    said, wanted = (
        Counter(words.stem(t) for t in words.tokens(text) if t not in ("a", "an", "the", "and"))
        for text in (reply, answer)
    )
    return 2 * (said & wanted).total() / (said.total() + wanted.total() or 1)


def _given(row: Row, figure: str) -> list[float]:
    return [] if row.get(figure) is None else [row[figure]]


def _talk(sample: _Sample, home: Path, model: str | None, facts: bool, progress: Progress) -> _Talk:
    turns = [t for value in sample.conversation.values() if isinstance(value, list) for t in value]
    text, starts = "", []
    for turn in turns:
        photo = f" I shared {turn.blip_caption}." if turn.blip_caption else ""
        starts.append(len(text))
        text += f"{turn.speaker}: {words.one_line(turn.text)}{photo}\n\n"
    home.mkdir(parents=True, exist_ok=True)
    (file := home / "conversation.txt").write_text(text, encoding="utf-8")
    library, personas = Library(home), {}
    for n, name in enumerate(dict.fromkeys(turn.speaker for turn in turns)):
        library.catalog.index(str(n), [file], name, None, progress)
        if facts:
            library.build(str(n), [], model=model, on_progress=progress)
        personas[name] = library.open(str(n))
    return _Talk(personas, starts, [turn.dia_id for turn in turns])


def _to_you(question: str, name: str) -> str:
    own = re.escape(name)
    question = re.sub(rf"\b{own}['’]s\b", "your", question)
    question = re.sub(
        rf"\b(is|was|has|does) {own}\b",
        lambda m: f"{_AGREEMENT[m[1].lower()]} you",
        question,
        flags=re.I,
    )
    return re.sub(rf"\b{own}\b", "you", question)
