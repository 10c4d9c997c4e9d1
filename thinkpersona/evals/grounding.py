"""Does a persona answer what was said, and decline what wasn't?"""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.errors import InputError
from thinkpersona.evals import scoring
from thinkpersona.evals.journal import Journal, Row
from thinkpersona.evals.scoring import Labels, Question
from thinkpersona.graph_builder import files
from thinkpersona.library import Library
from thinkpersona.persona import Persona

Progress = Callable[[str, int, int], None]


def run(data: Path, out: Path, model: str | None, progress: Progress) -> dict[str, Any]:
    """Build each interview into a library under `out`, ask its questions, and write the reports."""
    labelled = {path: _labels(path) for path in _paths(data)}
    library, journal = Library(out), Journal(out / "replies.jsonl")
    rows, recalled = [], []
    for path, labels in labelled.items():
        interview = path.with_suffix(".txt")
        persona = library.build(
            path.stem,
            [interview],
            speaker=labels.name,
            recorded=labels.year,
            model=model,
            on_progress=lambda stage, *steps, name=path.stem: progress(f"{name}: {stage}", *steps),
        )
        facts = persona._store.facts()
        recalled += [scoring.recalled(key, facts) for key in labels.facts]
        text = files.read_text(interview)
        for done, question in enumerate(labels.questions, 1):
            key = hashlib.sha256(f"{path.stem} {model} {question}".encode()).hexdigest()[:16]
            rows.append(journal.row(key, partial(_ask, persona, question, text, model)))
            progress(f"{path.stem}: Asking", done, len(labels.questions))

    shares = scoring.figures(rows) | {"fact_recall": scoring.share(recalled)}
    figures = {name: share.as_json() for name, share in shares.items() if share.total}
    (out / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")
    (out / "failures.md").write_text(_failures(rows), encoding="utf-8")
    return figures


def _paths(data: Path) -> list[Path]:
    paths = [data] if data.is_file() else sorted(data.glob("*.json"))
    if not paths:
        raise InputError(f"{data} holds no labelled interviews. See docs/quality.md for the form.")
    return paths


def _labels(path: Path) -> Labels:
    try:
        return Labels.model_validate_json(path.read_bytes())
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise InputError(f"{path}: {where}: {fault['msg']}. See docs/quality.md.") from error


def _ask(persona: Persona, question: Question, text: str, model: str | None) -> Row:
    history: list[Reply] = []
    for message in (*question.history, question.question):
        history.append(persona.ask(message, history=history, model=model))
    reply = history[-1]
    return {
        "persona": persona.name,
        **question.model_dump(),
        "gold": [span.of(text) for span in question.spans],
        "text": reply.text,
        **grounds(reply),
        "outcome": scoring.outcome(question, reply.text, reply.verdict),
        "exact": [text[c.start : c.end] == c.quote for c in reply.citations],
        "trace": reply.trace,
    }


def _cause(row: Row) -> str:
    """Where the answer was lost: in the search, in the reading, or in the speaking."""
    if row["expect"] == "unknown":
        return "answered what was never said"
    if scoring.passes(" ".join(c["quote"] for c in row["citations"]), row["accept"]):
        return "misspoken"
    results = " ".join(m["content"] for m in row["trace"]["messages"] if m["role"] == "tool")
    found = any(" ".join(gold.split())[:60] in results for gold in row["gold"])
    return "misread" if found else "evidence missed"


def _failures(rows: Sequence[Row]) -> str:
    lines = ["# Failures"]
    for row in (row for row in rows if row["outcome"] in ("missed", "wrong")):
        trace = row["trace"]
        details = [
            f"{row['persona']}, {row['kind']}: {' / '.join([*row['history'], row['question']])}",
            f"reply ({row['verdict']}): {row['text']}",
            *(f"expected: {gold}" for gold in row["gold"]),
            *(f"call: {call['name']} {call['args']}" for call in trace["calls"]),
            *(
                f"read: {f['verdict']} {f['score']} {f['key']} {f['evidence']}"
                for f in trace["findings"]
            ),
            *(f"withheld: {c['sentence']} ({c['fault']})" for c in trace["checks"] if c["fault"]),
        ]
        # Indented, the narrator's words stay text in any Markdown viewer.
        block = "\n".join(f"    {' '.join(detail.split())}" for detail in details)
        lines.append(f"## {row['outcome'].capitalize()}: {_cause(row)}\n\n{block}")
    return "\n\n".join(lines) + "\n"
