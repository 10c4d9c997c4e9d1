"""What the machine's nodes work with, and what they hand to one another."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from langchain_core.tools import BaseTool

from thinkpersona.agent.conversation import Conversation
from thinkpersona.agent.look_up.calls import Call
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.understand.listener import Act, Listen, Question
from thinkpersona.agent.verdicts import Mode, Reader, Verdict
from thinkpersona.agent.voice import Speech, Voice
from thinkpersona.agent.weigh.editor import Edit
from thinkpersona.agent.weigh.finding import Finding
from thinkpersona.agent.weigh.reader import Read
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.search import Hit, Search

Update = dict[str, Any]
# A paper's method changes how the voice is asked to speak, and nothing else.
Method = Callable[[Voice, Speech], Speech]


@dataclass(frozen=True, kw_only=True)
class Context:
    """The same through a turn. No model can change it."""

    narrator: str
    mode: Mode
    conversation: Conversation
    listen: Listen
    search: Search
    tools: Mapping[str, BaseTool]
    read: Read
    reader: Reader  # who weighs the evidence: our encoders, the chat model, or both
    entails: Callable[[str, str], float]
    edit: Edit
    voice: Voice
    methods: tuple[Method, ...]
    say: Callable[[str], None]
    check_cancelled: Callable[[], None]
    trace: Trace


@dataclass(frozen=True, kw_only=True)
class Part:
    """One question of a message, made to stand alone."""

    question: Question
    near: tuple[Citation, ...] = ()  # what the reply that it follows rested on
    goes_on: bool = False  # whether it only asks for more of that
    language: str | None = None  # if it isn't English


@dataclass(frozen=True, kw_only=True)
class Draft:
    speech: Speech
    sentences: Iterator[str]


@dataclass(kw_only=True)
class State:
    message: str
    act: Act = "ask"
    waiting: list[Part] = field(default_factory=list)
    # Of the part in hand.
    part: Part = field(default_factory=lambda: Part(question=Question(text="")))
    looks: int = 0
    calls: list[Call] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    unread: list[Hit] = field(default_factory=list)
    finding: Finding = field(default_factory=lambda: Finding(verdict="unknown"))
    drafts: int = 0
    draft: Draft | None = None  # None once the part has been said
    # Of the whole reply.
    verdicts: list[Verdict] = field(default_factory=list)
    citations: list[Citation] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # the questions that found no answer
    suggestions: list[str] = field(default_factory=list)
