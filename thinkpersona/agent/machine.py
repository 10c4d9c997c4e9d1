"""The state machine of a turn.

understand -+-> split -> look_up -> weigh -+-> speak -> check -+-> reply
            |     ^         ^--------------+     ^-------------+
            |     +------------ decline <--+                   |
            |     +--------------------------------------------+
            +-> chat

`split` hands on a message's questions one at a time. `weigh` may send one back for another look,
and `check` for another draft, each within a budget.
"""

from typing import Literal

from langgraph.graph import END, START, StateGraph

from thinkpersona.agent.check.node import check
from thinkpersona.agent.look_up.node import look_up
from thinkpersona.agent.speak.node import chat, decline, reply, speak
from thinkpersona.agent.state import Context, State
from thinkpersona.agent.understand.node import split, understand
from thinkpersona.agent.weigh.node import LOOKS, weigh


def after_understand(state: State) -> Literal["split", "chat"]:
    return "split" if state.waiting else "chat"


def after_weigh(state: State) -> Literal["speak", "look_up", "decline"]:
    if state.finding.verdict != "unknown":
        return "speak"
    return "look_up" if state.looks < LOOKS else "decline"


def after_check(state: State) -> Literal["speak", "decline", "split", "reply"]:
    if state.draft:
        return "speak"
    return "decline" if state.finding.verdict == "unknown" else after_part(state)


def after_part(state: State) -> Literal["split", "reply"]:
    return "split" if state.waiting else "reply"


MACHINE = (
    StateGraph(State, context_schema=Context)
    .add_node(understand)
    .add_node(chat)
    .add_node(split)
    .add_node(look_up)
    .add_node(weigh)
    .add_node(speak)
    .add_node(check)
    .add_node(decline)
    .add_node(reply)
    .add_edge(START, "understand")
    .add_conditional_edges("understand", after_understand)
    .add_edge("split", "look_up")
    .add_edge("look_up", "weigh")
    .add_conditional_edges("weigh", after_weigh)
    .add_edge("speak", "check")
    .add_conditional_edges("check", after_check)
    .add_conditional_edges("decline", after_part)
    .add_edge("chat", END)
    .add_edge("reply", END)
    .compile(checkpointer=False)
    .with_config(recursion_limit=50)
)
