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
    suggestions: list[str] = field(default_factory=list)  # questions that the record answers
    trace: dict[str, Any] = field(default_factory=dict, repr=False)


def grounds(reply: Reply) -> dict[str, Any]:
    """The verdict, the citations and the suggestions, as JSON data."""
    cited = [asdict(citation) for citation in reply.citations]
    return {"verdict": reply.verdict, "citations": cited, "suggestions": list(reply.suggestions)}


def resolved(reply: Reply) -> str:
    """The question as it was understood, so that a chain of follow-ups keeps its subject."""
    findings = reply.trace.get("findings")
    return str(findings[-1]["question"]) if findings else reply.question
