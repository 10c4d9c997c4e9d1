"""How well the traces in a file used their tools."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from thinkpersona.agent.look_up import calls
from thinkpersona.evals import scoring
from thinkpersona.graph.schema import Span
from thinkpersona.graph_builder import files
from thinkpersona.system import forms


class _Label(BaseModel):
    question: str
    tool: str | None = None
    spans: list[Span] = []


class _Labels(BaseModel):
    qra: list[_Label] = []
    questions: list[_Label] = []


def run(traces: Sequence[dict[str, Any]], labels: Path | None) -> dict[str, Any]:
    """Which tool was right, and what evidence there was to find, only labels can say."""
    known: dict[str, list[tuple[str, _Label, list[str]]]] = {}
    for path in scoring.label_files(labels) if labels else ():
        read, text = forms.whole(_Labels, path), files.read_text(path.with_suffix(".txt"))
        for label in (*read.qra, *read.questions):
            gold = [span.of(text) for span in label.spans]
            known.setdefault(label.question, []).append((path.stem, label, gold))
    labelled = [
        (trace, label, gold)
        for trace in traces
        for among in [known.get(trace["messages"][0]["content"], [])]
        for name, label, gold in among
        if len(among) == 1 or name == trace["persona"]
    ]
    answers = (trace for trace in traces if trace["verdict"] not in ("chat", None))
    claims = [trace for trace in answers if trace.get("act") != "source"]  # It repeats citations.
    chosen = [call for trace in traces for call in trace["calls"] if not call["forced"]]
    valid = [calls.from_native(call["name"], call["args"]) for call in chosen]
    shares = {
        "lookup_before_claim": scoring.share(
            any(message["role"] == "tool" for message in trace["messages"][:-1]) for trace in claims
        ),
        "lookup_unforced": scoring.share(_first(trace) != "none" for trace in claims),
        "valid_arguments": scoring.share([*valid, *(0 for t in traces for _ in t["malformed"])]),
        "right_tool": scoring.share(
            _first(t) == label.tool for t, label, _ in labelled if label.tool
        ),
        "evidence_found": scoring.share(
            scoring.looked_up(t, gold) for t, _, gold in labelled if gold
        ),
    }
    return scoring.as_json(shares)


def _first(trace: dict[str, Any]) -> str:
    """The tool that the model chose by itself."""
    return next((str(call["name"]) for call in trace["calls"] if not call["forced"]), "none")
