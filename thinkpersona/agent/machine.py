"""The state machine of one question.

plan -> tools -> read -+-> reflect (Psy-CoT only) -> speak (reason, speak, check) -> end
  ^--------------------+   look again, within a round budget
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from langchain_core.tools import BaseTool
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime

from thinkpersona.agent import calls, questions, smalltalk, speech
from thinkpersona.agent.calls import Call
from thinkpersona.agent.check import Check
from thinkpersona.agent.finding import Finder, Finding
from thinkpersona.agent.prompts import Exchange
from thinkpersona.agent.psy_cot import Steps
from thinkpersona.agent.trace import Trace
from thinkpersona.agent.verdicts import Mode
from thinkpersona.agent.voice import Voice
from thinkpersona.graph.schema import Citation
from thinkpersona.tools.search import Hit

_ROUNDS = 2
Update = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What a run works with. The model can change none of it."""

    mode: Mode
    reflects: bool
    voice: Voice
    tools: Mapping[str, BaseTool]
    finder: Finder
    improvised: Sequence[Exchange]
    say: Callable[[str], None]
    pulse: Callable[[], None]  # raises once the listener has gone
    trace: Trace


@dataclass(kw_only=True)
class State:
    question: str
    earlier: Exchange | None
    rounds: int = 0
    due: list[Call] = field(default_factory=list)
    made: list[Call] = field(default_factory=list)
    unread: list[Hit] = field(default_factory=list)
    hits: list[Hit] = field(default_factory=list)
    finding: Finding = field(default_factory=lambda: Finding(verdict="chat"))
    steps: Steps | None = None
    citations: list[Citation] | None = None  # None while nothing has been said


def plan(state: State, runtime: Runtime[Turn]) -> Update:
    turn, question = runtime.context, state.question
    if state.rounds:
        weighs = turn.mode == "infer" and questions.asks_opinion(question)
        again = Call("beliefs", {"topic": question}, True) if weighs else calls.forced(question)
        return {"due": [again]}
    earlier = state.earlier if questions.may_follow_up(question) else None
    with turn.trace.timed("plan"):
        due = turn.voice.plan(question, earlier)
    narrator = turn.finder.narrator
    # Without a plan, only plain courtesies go without a lookup.
    chats = due is not None or smalltalk.is_greeting(question, narrator)
    if not due and chats and not smalltalk.needs_lookup(question, narrator):
        return {"due": []}
    due = due or [calls.forced(questions.in_context(question, earlier))]
    return {"due": due, "question": questions.standalone(question, due[0].words, earlier)}


def tools(state: State, runtime: Runtime[Turn]) -> Update:
    turn = runtime.context
    seen = {hit.passage.id for hit in state.hits}
    unread: dict[str, Hit] = {}
    for call in state.due:
        turn.pulse()
        request = {"name": call.name, "args": {**call.args, "question": state.question}}
        with turn.trace.timed("tools"):
            result = turn.tools[call.name].invoke({"type": "tool_call", "id": "", **request})
        turn.trace.called(call, result.text)
        unread |= {hit.passage.id: hit for hit in result.artifact if hit.passage.id not in seen}
    return {"unread": list(unread.values()), "made": state.made + state.due}


def read(state: State, runtime: Runtime[Turn]) -> Update:
    turn, hits = runtime.context, state.hits + state.unread
    turn.pulse()
    with turn.trace.timed("read"):
        finding = turn.finder.find(state.question, state.made, state.unread)
    if finding.verdict == "unknown" and state.rounds + 1 == _ROUNDS:
        if turn.mode == "improvise":
            nearest = tuple(s for hit in hits[:1] for s in hit.passage.sentences)
            finding = Finding(verdict="improvised", evidence=nearest)
        elif turn.mode == "infer" and any(call.name == "beliefs" for call in state.made):
            finding = turn.finder.infer(state.question, hits) or finding
    turn.trace.found(state.question, finding)
    return {"finding": finding, "hits": hits, "rounds": state.rounds + 1}


def reflect(state: State, runtime: Runtime[Turn]) -> Update:
    turn = runtime.context
    if not turn.reflects:
        return {}
    turn.pulse()
    with turn.trace.timed("reflect"):
        steps = turn.voice.reflect(state.question, state.finding)
    turn.trace.reflected(steps._asdict())
    return {"steps": steps}


def speak(state: State, runtime: Runtime[Turn]) -> Update:
    turn, finding = runtime.context, state.finding
    finder = turn.finder
    check = Check(
        narrator=finder.narrator,
        question=state.question,
        finding=finding,
        entails=finder.entails,
        corrections=finder.search.store.corrections(),
        steps=state.steps,
    )
    with turn.trace.timed("speak"):
        pieces = turn.voice.speak(state.question, finding, turn.improvised, state.steps)
        citations = speech.deliver(_while(turn.pulse, pieces), check, turn.say, turn.trace)
    if citations is None and finding.verdict != "chat":
        return {"finding": replace(finding, verdict="unknown")}
    return {"citations": citations}


def _while(pulse: Callable[[], None], pieces: Iterator[str]) -> Iterator[str]:
    for piece in pieces:
        pulse()
        yield piece


def after_plan(state: State) -> Literal["tools", "reflect"]:
    return "tools" if state.due else "reflect"


def after_read(state: State) -> Literal["plan", "reflect"]:
    return "plan" if state.finding.verdict == "unknown" and state.rounds < _ROUNDS else "reflect"


def after_reflect(state: State) -> str:
    return END if state.finding.verdict == "unknown" else "speak"


MACHINE = (
    StateGraph(State, context_schema=Turn)
    .add_node(plan)
    .add_node(tools)
    .add_node(read)
    .add_node(reflect)
    .add_node(speak)
    .add_edge(START, "plan")
    .add_conditional_edges("plan", after_plan)
    .add_edge("tools", "read")
    .add_conditional_edges("read", after_read)
    .add_conditional_edges("reflect", after_reflect, ["speak", END])
    .add_edge("speak", END)
    .compile(checkpointer=False)
)
