"""Labelled questions, and the figures that replies to them earn (see docs/quality.md)."""

import math
import re
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from thinkpersona.english import sentences, words
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Fact, Span

Outcome = Literal["right", "declined", "corrected", "missed", "wrong"]

_MAX_REPLY_WORDS = 80
_MAX_FACT_WORDS = 30
_TELLING = 20  # characters; a shorter sentence may stand anywhere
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

    replies = [row["reply"] for row in rows if row["reply"]["trace"]]
    return {
        "right": among("answer", "right"),
        "declined": among("unknown", "declined"),
        "corrected": among("corrected", "corrected"),
        "wrong": share(row["outcome"] == "wrong" for row in rows),
        "bare_quote": share(r["trace"]["quoted"] == "wholly" for r in replies if r["citations"]),
        "added_quote": share(r["trace"]["quoted"] == "in part" for r in replies if r["citations"]),
        "exact_citations": share(exact for row in rows for exact in row["exact"]),
        "lookup_first": share(r["trace"]["calls"] for r in replies if r["verdict"] != "chat"),
    }


def as_json(shares: Mapping[str, Share]) -> dict[str, Any]:
    return {name: earned.as_json() for name, earned in shares.items() if earned.total}


def mean(values: Sequence[float]) -> dict[str, Any]:
    """Of scores between 0 and 1, with the normal 95% interval."""
    middle = statistics.fmean(values)
    spread = _Z * statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 1.0
    interval = round(max(middle - spread, 0.0), 3), round(min(middle + spread, 1.0), 3)
    return {"share": round(middle, 3), "of": len(values), "interval": interval}


def looked_up(trace: Mapping[str, Any], gold: Sequence[str]) -> bool:
    """Whether any tool's result held a sentence of the labelled evidence."""
    results = " ".join(m["content"] for m in trace["messages"] if m["role"] == "tool")
    said = [words.one_line(sentence) for text in gold for sentence in sentences.texts(text)]
    return any(s in results for s in [s for s in said if len(s) > _TELLING] or said)


def label_files(data: Path) -> list[Path]:
    paths = [data] if data.is_file() else sorted(data.glob("*.json"))
    if not paths:
        raise InputError(f"{data} holds no labelled interviews. See docs/quality.md for the form.")
    return paths
