"""The record of one turn, as versioned JSON data (see docs/traces.md)."""

import json
import time
import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from langchain_core.messages import AIMessage

from thinkpersona.agent.look_up.calls import Call
from thinkpersona.agent.reply import Reply, grounds, resolved
from thinkpersona.agent.weigh.finding import Finding

VERSION = 1

OnCall = Callable[[dict[str, Any], str], None]  # gets a lookup and its result


@dataclass(kw_only=True)
class Trace:
    persona: str
    question: str
    settings: dict[str, Any]
    host: dict[str, Any] | None = None
    on_call: OnCall | None = None
    earlier: dict[str, Any] | None = None
    act: str | None = None
    model: dict[str, Any] = field(default_factory=dict)
    calls: list[dict[str, Any]] = field(default_factory=list)
    malformed: list[dict[str, Any]] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)
    quoted: str | None = None
    _methods: dict[str, Any] = field(default_factory=dict)  # keys of Psy-CoT's and PDD's own
    _messages: list[dict[str, Any]] = field(default_factory=list)
    _tokens: Counter[str] = field(default_factory=Counter)
    _seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def leaned_on(self, reply: Reply) -> None:
        self.earlier = {"question": resolved(reply), "text": reply.text, **grounds(reply)}

    def called(self, call: Call, result: str) -> None:
        key = f"call_{len(self.calls) + 1}"
        self.calls.append({"id": key, **asdict(call)})
        function = {"name": call.name, "arguments": json.dumps(call.args, ensure_ascii=False)}
        request = {"id": key, "type": "function", "function": function}
        self._messages += [
            {"role": "assistant", "content": "", "tool_calls": [request]},
            {"role": "tool", "tool_call_id": key, "content": result},
        ]
        if self.on_call:
            self.on_call(self.calls[-1], result)

    def found(self, question: str, finding: Finding) -> None:
        self.findings.append(
            {
                "question": question,
                "verdict": finding.verdict,
                "key": finding.key,
                "score": None if finding.score is None else round(finding.score, 2),
                "evidence": [citation.quote for citation in finding.evidence],
            }
        )

    def reflected(self, steps: dict[str, str]) -> None:
        """A question in two parts has each step twice."""
        before = self._methods.get("psy_cot", {})
        self._methods["psy_cot"] = {k: f"{before.get(k, '')} {v}".strip() for k, v in steps.items()}

    def weighed(self, attributes: Sequence[str], scores: Sequence[float]) -> None:
        if self.settings.get("decoding", "plain") != "plain":
            self._methods.setdefault("importance", []).extend(
                {"attribute": attribute, "importance": round(score, 3)}
                for attribute, score in zip(attributes, scores, strict=False)
            )

    def count(self, message: AIMessage) -> None:
        if usage := message.usage_metadata:
            self._tokens.update(input=usage["input_tokens"], output=usage["output_tokens"])

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._seconds[step] += time.perf_counter() - start

    def close(self, text: str, ending: dict[str, Any], error: str | None = None) -> dict[str, Any]:
        answer = [{"role": "assistant", "content": text}] if text else []
        return {
            "version": VERSION,
            "id": str(uuid.uuid4()),
            "host": self.host,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "persona": self.persona,
            **self.settings,
            "earlier": self.earlier,
            "act": self.act,
            "model": self.model,
            "messages": [{"role": "user", "content": self.question}, *self._messages, *answer],
            "calls": self.calls,
            "malformed": self.malformed,
            "findings": self.findings,
            "reasoning": " ".join(filter(None, self.reasoning)),
            **self._methods,
            "checks": self.checks,
            "quoted": self.quoted,
            **ending,
            "error": error,
            "tokens": {kind: self._tokens[kind] for kind in ("input", "output")},
            "seconds": {step: round(spent, 3) for step, spent in self._seconds.items()},
        }


def explained(trace: dict[str, Any]) -> Iterator[str]:
    """The steps between the question and the reply, for a person to read."""
    if trace.get("act") not in (None, "ask"):
        yield f"understood as: {trace['act']}"
    for call in trace["malformed"]:
        yield f"ignored a malformed call: {call['name']} {call['args']}"
    for call in trace["calls"]:
        arguments = ", ".join(map(repr, call["args"].values()))
        yield f"looked up: {call['name']}({arguments}){' [forced]' * call['forced']}"
    for found in trace["findings"]:
        score = "" if found["score"] is None else f" (score {found['score']})"
        key = f": “{found['key']}”" if found["key"] else ""
        evidence = f" in “{' '.join(found['evidence'])}”" if found["evidence"] else ""
        yield f"read: {found['verdict']}{score}{key}{evidence}"
    for name, step in trace.get("psy_cot", {}).items():
        yield f"{name} (unchecked): {step}"
    for each in trace.get("importance", ()):
        yield f"importance {each['importance']}: {each['attribute']}"
    if trace["reasoning"]:
        yield f"reasoned (unchecked): {trace['reasoning']}"
    for check in (check for check in trace["checks"] if check["fault"]):
        yield f"withheld: “{check['sentence']}” ({check['fault']})"
    if trace["quoted"]:
        yield f"replied {trace['quoted']} with the recorded words themselves"
