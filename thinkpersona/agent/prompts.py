"""The compact prompts that our adapter is trained on, shared by training and inference.

The system message only names the task. Instructions would cost seconds a turn on a laptop,
and the adapter has no need of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

from thinkpersona.agent.verdicts import Verdict
from thinkpersona.english.words import content, one_line, spoken
from thinkpersona.gguf.template import Message
from thinkpersona.graph.schema import Citation

NO_LOOKUP = "none"
_MAX_MESSAGE = 600
_MAX_EARLIER = 200


class Exchange(NamedTuple):
    question: str
    answer: str


def clip(text: str, size: int = _MAX_MESSAGE) -> str:
    """One line that fits a prompt. A long message keeps its end, where the question is."""
    line = one_line(text)
    return line if len(line) <= size else f"{line[: size // 3]} … {line[-2 * size // 3 :]}"


def plan(question: str, earlier: Exchange | None) -> list[Message]:
    lines = [f"Q: {clip(question)}"]
    if earlier:
        before = [clip(text, _MAX_EARLIER) for text in earlier]
        lines = [f"Q: {before[0]}", f"A: {before[1]}", *lines]
    return [Message("system", "plan"), Message("user", "\n".join(lines))]


def rewrite(question: str, earlier: Exchange) -> list[Message]:
    """Asks for a follow-up as a whole question."""
    return [Message("system", "ask"), plan(question, earlier)[1]]


def tell(narrator: str, verdict: Verdict, question: str, lines: Sequence[str]) -> list[Message]:
    """Asks for the lines as a reply, with no reasoning before it."""
    task = "correct" if verdict == "corrected" else "tell"
    shown = "\n".join([*lines, f"Visitor: {clip(question, _MAX_EARLIER)}"])
    return [Message("system", f"{task} as {narrator}"), Message("user", shown)]


def write_plan(tool: str, argument: str) -> str:
    return NO_LOOKUP if tool == NO_LOOKUP else f"{tool}: {argument}"


def parse_plan(reply: str) -> tuple[str, str]:
    tool, _, argument = reply.strip().partition("\n")[0].partition(":")
    return tool.strip(), argument.strip()


def with_borrowed(question: str, argument: str, earlier: Exchange | None) -> str:
    """A follow-up, with the words that its plan borrowed: "When was that (the mill fire)?"."""
    borrowable = content(" ".join(earlier or ())) - content(question)
    borrowed = [word for word in argument.split() if content(word) & borrowable]
    return f"{question.rstrip('?. ')} ({' '.join(borrowed)})?" if borrowed else question


def evidence_lines(narrator: str, evidence: Sequence[Citation]) -> list[str]:
    """The narrator's words, with anyone else's marked as the question that they answer."""
    return [
        spoken(c.quote) if c.speaker == narrator else f"(Asked: {spoken(c.quote)})"
        for c in evidence
    ]


def speak(
    narrator: str, verdict: Verdict, question: str, evidence: Sequence[Citation], key: str = ""
) -> list[Message]:
    """The reader has decided the verdict and found the `key` words; the model only voices them."""
    lines = evidence_lines(narrator, evidence)
    if key:
        lines.append(f"Key: {one_line(key)}")
    lines.append(f"Q: {clip(question)}")
    return [Message("system", f"{verdict} by {narrator}"), Message("user", "\n".join(lines))]


def write_speech(reasoning: str, answer: str) -> str:
    """The first line is the reasoning, which goes to the trace; the rest is spoken."""
    return f"{one_line(reasoning)}\n{one_line(answer)}"
