"""Your own persona, or traces that you collected, against your own labels."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from thinkpersona.agent.reply import Reply
from thinkpersona.english import words
from thinkpersona.errors import InputError
from thinkpersona.evals import scoring
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import sheets
from thinkpersona.library.persona import Persona
from thinkpersona.system import forms
from thinkpersona.system.journal import Row

log = logging.getLogger(__name__)

COLUMNS = "persona question expect outcome fault verdict reply evidence label trace".split()
_CLAIMS = ("stated", "inferred", "corrected", "improvised")


class Label(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    question: str = Field(pattern=r"\S")
    expect: Literal["answer", "unknown", "corrected", "chat"]
    accept: list[list[str]] = []
    reject: list[str] = []
    history: list[str] = []
    tool: str | None = None
    persona: str | None = None

    @field_validator("expect", "tool", mode="before")
    @classmethod
    def _lower(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("reject", "history", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return _parts(value, "|") if isinstance(value, str) else value

    @field_validator("accept", mode="before")
    @classmethod
    def _grouped(cls, value: object) -> object:
        if isinstance(value, str | int):
            return [found for group in _parts(str(value), ";") if (found := _parts(group, "|"))]
        flat = isinstance(value, list) and value and not any(isinstance(v, list) for v in value)
        return [value] if flat else value


Labels = dict[str, Label]  # by where each stands


def read(path: Path) -> Labels:
    """A sheet, a JSON list, JSON Lines, or an object with `questions`."""
    sheet = path.suffix.lower() in sheets.SUFFIXES
    given: list[tuple[str, Any]] = (
        sheets.read(path, "question") if sheet else forms.values(path, within="questions")
    )
    labels, unread = {}, set()
    for where, row in given:
        if isinstance(row, dict):
            unread |= row.keys() - Label.model_fields.keys()
            row = {"expect": "answer", **row} if row.get("accept") else row
        labels[where] = forms.checked(Label, row, where)
    if not labels:
        raise InputError(f"{path} holds no labels. Write a question a row.")
    if unread:
        log.warning("%s: these are not scored: %s.", path, ", ".join(sorted(unread)))
    return labels


def asked(
    persona: Persona, labels: Labels, progress: Progress, **settings: Any
) -> Iterator[tuple[str, Row]]:
    """The trace of each label that is for this persona. `settings` are those of `ask`."""
    due = {where: label for where, label in labels.items() if _is_for(label, persona.name)}
    for done, (where, label) in enumerate(due.items(), 1):
        history: list[Reply] = []
        for message in (*label.history, label.question):
            history.append(persona.ask(message, history=history, **settings))
        progress("Asking", done, len(due))
        yield where, history[-1].trace


def matched(traces: Sequence[Row], labels: Labels) -> Iterator[tuple[str, Row]]:
    """By the question's words, and by the exchange before it where a label has a history."""
    by_question: dict[str, list[str]] = {}
    for where, label in labels.items():
        by_question.setdefault(_plain(label.question), []).append(where)
    for trace in traces:
        alike = by_question.get(_plain(trace["messages"][0]["content"]), [])
        fitting = [where for where in alike if _is_for(labels[where], trace["persona"])]
        following = [where for where in fitting if _follows(trace, labels[where].history)]
        for where in following or [where for where in fitting if not labels[where].history]:
            yield where, trace


def report(pairs: Sequence[tuple[str, Row]], labels: Labels, out: Path | None) -> dict[str, Any]:
    """The figures, each failure, and the labels that matched nothing. `out` gets every row."""
    rows = [_row(where, labels[where], trace) for where, trace in pairs]
    used = {where for where, _ in pairs}
    unmatched = [
        {"label": where, "question": label.question, "expect": label.expect}
        for where, label in labels.items()
        if where not in used
    ]
    if out:
        sheets.write(out, COLUMNS, [*rows, *(row | {"outcome": "unmatched"} for row in unmatched)])
    shares = {"passed": scoring.share(not row["fault"] for row in rows)}
    for expect in sorted({row["expect"] for row in rows}):
        shares[expect] = scoring.share(not row["fault"] for row in rows if row["expect"] == expect)
    failures = [row for row in rows if row["fault"]]
    return {"figures": scoring.as_json(shares), "failures": failures, "unmatched": unmatched}


def _row(where: str, label: Label, trace: Row) -> Row:
    last = trace["messages"][-1]
    text = last["content"] if last["role"] == "assistant" else ""
    fault = _fault(label, trace, text)
    return {
        "persona": trace["persona"],
        "question": trace["messages"][0]["content"],
        "expect": label.expect,
        "outcome": "failed" if fault else "passed",
        "fault": fault,
        "verdict": trace["verdict"],
        "reply": text,
        "evidence": " | ".join(citation["quote"] for citation in trace["citations"]),
        "label": where,
        "trace": trace.get("id"),
    }


def _fault(label: Label, trace: Row, text: str) -> str | None:
    if not (verdict := trace["verdict"]):
        return f"the turn ended with {trace['error']}"
    if verdict not in (_CLAIMS if label.expect == "answer" else (label.expect,)):
        return f"{verdict}, not {label.expect}"
    if lacking := [group for group in label.accept if not scoring.passes(text, [group])]:
        return f"lacks {' or '.join(lacking[0])}"
    if held := [word for word in label.reject if scoring.passes(text, [[word]])]:
        return f"holds {held[0]}"
    if label.tool and label.tool not in (call["name"] for call in trace["calls"]):
        return f"never called {label.tool}"
    return None


def _is_for(label: Label, persona: str) -> bool:
    return not label.persona or words.fold(label.persona) == words.fold(persona)


def _follows(trace: Row, history: Sequence[str]) -> bool:
    earlier = trace["earlier"]
    return bool(history and earlier and _plain(history[-1]) == _plain(earlier["question"]))


def _plain(question: str) -> str:
    return " ".join(re.findall(r"\w+", words.fold(question))) or question


def _parts(text: str, mark: str) -> list[str]:
    return [part.strip() for part in text.split(mark) if part.strip()]
