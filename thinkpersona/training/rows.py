"""A question-reasoning-answer row, as `qra` writes it and as training reads it."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from thinkpersona.agent.verdicts import Verdict
from thinkpersona.english import sentences, words
from thinkpersona.graph.schema import Citation
from thinkpersona.methods import psy_cot
from thinkpersona.methods.psy_cot import Steps

Kind = Literal["open", "follow-up", "unanswerable", "false-premise"]
_EVIDENCE = 3


class ToolCall(BaseModel):
    name: str
    args: dict[str, Any]
    result: str = ""
    forced: bool = False


class Row(BaseModel):
    version: Literal[1] = 1
    person: str
    narrator: str
    split: Literal["train", "validation"] = "train"
    kind: Kind = "open"
    earlier: tuple[str, str] | None = None  # the question and answer before
    question: str
    resolved: str = ""  # the question, with what a follow-up borrowed
    tool_calls: list[ToolCall]
    evidence: list[Citation]
    key: str = ""
    reasoning: str = ""
    psy_cot: dict[str, str] | None = None
    verdict: Verdict
    answer: str

    @property
    def steps(self) -> Steps | None:
        steps = [(self.psy_cot or {}).get(name, "") for name in Steps._fields]
        return Steps(*steps) if all(steps) else None

    @property
    def thought(self) -> str:
        """All of the reasoning, as text."""
        return psy_cot.write(self.steps).rpartition("\n")[0] if self.steps else self.reasoning

    @property
    def messages(self) -> list[dict[str, Any]]:
        """In OpenAI's format."""
        made: list[dict[str, Any]] = [{"role": "system", "content": f"You are {self.narrator}."}]
        for role, text in zip(("user", "assistant"), self.earlier or (), strict=False):
            made.append({"role": role, "content": text})
        made.append({"role": "user", "content": self.question})
        for number, call in enumerate(self.tool_calls, 1):
            function = {"name": call.name, "arguments": json.dumps(call.args, ensure_ascii=False)}
            request = {"id": f"call_{number}", "type": "function", "function": function}
            made.append({"role": "assistant", "content": "", "tool_calls": [request]})
            made.append({"role": "tool", "tool_call_id": request["id"], "content": call.result})
        thought = f"<think>\n{self.thought}\n</think>\n" if self.thought else ""
        return [*made, {"role": "assistant", "content": f"{thought}{self.answer}"}]

    @property
    def is_grounded(self) -> bool:
        """Whether the evidence holds every name and number of the answer and the reasoning."""
        if self.verdict != "unknown" and not self.evidence:
            return False
        known = " ".join([self.narrator, self.question, *(c.quote for c in self.evidence)])
        told = (self.answer, *(self.steps or [self.reasoning]))
        return not any(words.unsupported(text, known) for text in told)


class _Triple(BaseModel):
    head: str | int
    relation: str
    tail: str | int | float = ""


class _Pair(BaseModel):
    model_config = ConfigDict(extra="allow")

    q: str
    a: str


class Person(BaseModel):
    """An entry of the data set of the ThinkPersona paper."""

    id: str | int
    introduction: str
    triple: list[_Triple] = []
    qra: list[_Pair] = []

    def rows(self) -> Iterator[Row]:
        """It names no evidence, so the lines that share most words with an answer stand in."""
        name = str(self.id)
        lines = sentences.texts(self.introduction)
        lines += [f"{t.head} {t.relation.replace('_', ' ')} {t.tail}." for t in self.triple]
        for pair in self.qra:
            evidence, untold = [], words.content(pair.a)
            for _ in range(_EVIDENCE):
                best = max(lines, key=lambda line: len(words.content(line) & untold), default="")
                if words.content(best) & untold:
                    evidence.append(best)
                    untold -= words.content(best)
            # The name of its key for the reasoning is unconfirmed, so any other text is taken.
            others = (v for v in (pair.model_extra or {}).values() if isinstance(v, str))
            call = ToolCall(
                name="recall", args={"query": pair.q}, result="\n".join(evidence), forced=True
            )
            yield Row(
                person=name,
                narrator=name,
                question=pair.q,
                tool_calls=[call],
                evidence=[
                    Citation(source="", start=0, end=len(quote), quote=quote, speaker=name)
                    for quote in evidence
                ],
                reasoning=max(others, key=len, default=""),
                verdict="stated",
                answer=pair.a,
            )
