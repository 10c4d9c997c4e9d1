"""What a turn gives back."""

from dataclasses import asdict, dataclass, field
from typing import Any

from thinkpersona.agent.verdicts import Verdict
from thinkpersona.graph.schema import Citation


@dataclass(frozen=True, kw_only=True)
class Reply:
    """`trace` is plain JSON data that tells how the reply came about."""

    question: str
    text: str
    verdict: Verdict
    citations: list[Citation] = field(default_factory=list)
    trace: dict[str, Any] = field(default_factory=dict, repr=False)


def grounds(reply: Reply) -> dict[str, Any]:
    """The verdict and the citations, as JSON data."""
    return {"verdict": reply.verdict, "citations": [asdict(c) for c in reply.citations]}


def resolved(reply: Reply) -> str:
    """The question as it was understood, so that a chain of follow-ups keeps its subject."""
    findings = reply.trace.get("findings")
    return str(findings[-1]["question"]) if findings else reply.question
