"""Labelled questions, and the figures that replies to them earn (see docs/quality.md)."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from thinkpersona.graph.schema import Fact, Span

Outcome = Literal["right", "declined", "corrected", "missed", "wrong"]

_MAX_REPLY_WORDS = 80
_MAX_FACT_WORDS = 30
_Z = 1.96


class Question(BaseModel):
    kind: str = ""
    question: str
    history: list[str] = []
    expect: Literal["answer", "unknown", "corrected"]
    accept: list[list[str]] = []
    spans: list[Span] = []


class KeyFact(BaseModel):
    fact: str
    accept: list[list[str]]


class Labels(BaseModel):
    name: str
    year: int | None = None
    questions: list[Question]
    facts: list[KeyFact] = []


class Share(NamedTuple):
    hits: int
    total: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval."""
        n, p = self.total, self.hits / self.total
        spread = _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
        low, high = ((p + _Z**2 / (2 * n) + side) / (1 + _Z**2 / n) for side in (-spread, spread))
        return round(max(low, 0.0), 3), round(min(high, 1.0), 3)

    def as_json(self) -> dict[str, Any]:
        share = round(self.hits / self.total, 3)
        return {"share": share, "hits": self.hits, "of": self.total, "interval": self.interval}


def share(flags: Iterable[object]) -> Share:
    marks = [bool(flag) for flag in flags]
    return Share(sum(marks), len(marks))


def passes(text: str, accept: Sequence[Sequence[str]]) -> bool:
    """Every inner list has an alternative in the text, starting at a word boundary."""
    return all(
        any(re.search(rf"(?<!\w){re.escape(option)}", text, re.IGNORECASE) for option in options)
        for options in accept
    )


def outcome(question: Question, text: str, verdict: str) -> Outcome:
    if question.expect == "unknown":
        denied = verdict == "corrected" and question.kind == "other_person"
        return "declined" if verdict == "unknown" or denied else "wrong"
    if verdict == "unknown":
        return "missed"
    if passes(text, question.accept) and len(text.split()) <= _MAX_REPLY_WORDS:
        return "right" if question.expect == "answer" else "corrected"
    return "wrong"


def recalled(key: KeyFact, facts: Iterable[Fact]) -> bool:
    texts = (f"{f.head} {f.relation} {f.tail} {f.when} {f.because}" for f in facts)
    return any(len(t.split()) <= _MAX_FACT_WORDS and passes(t, key.accept) for t in texts)


def figures(rows: Sequence[Mapping[str, Any]]) -> dict[str, Share]:
    def among(expect: str, earned: Outcome) -> Share:
        return share(row["outcome"] == earned for row in rows if row["expect"] == expect)

    claims = [row for row in rows if row["citations"]]
    return {
        "right": among("answer", "right"),
        "declined": among("unknown", "declined"),
        "corrected": among("corrected", "corrected"),
        "wrong": share(row["outcome"] == "wrong" for row in rows),
        "bare_quote": share(row["trace"].get("quoted") == "wholly" for row in claims),
        "exact_citations": share(exact for row in rows for exact in row["exact"]),
        "lookup_first": share(
            row["trace"].get("calls") for row in rows if row["verdict"] != "chat"
        ),
    }
