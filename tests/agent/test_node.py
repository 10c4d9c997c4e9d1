import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from langgraph.prebuilt import ToolNode
from pydantic import BaseModel

from tests.scripted import OtherModel
from thinkpersona import InputError, persona_node, persona_tools

HOME = "Where did you grow up?"
ANSWER = "I grew up in Cork. I was born in 1931."


class Typed(BaseModel):
    messages: Annotated[list, add_messages]


def host(*nodes, state=MessagesState, checkpointer=None):
    named = [(f"node{n}", node) for n, node in enumerate(nodes)]
    graph = StateGraph(state).add_sequence(named).add_edge(START, "node0")
    return graph.compile(checkpointer=checkpointer)


@pytest.fixture
def node(rosa, library):
    return persona_node("rosa", library=library)


@pytest.mark.parametrize("state", [MessagesState, Typed])
def test_the_state_gains_exactly_one_message(node, state):
    asked = HumanMessage(content=[{"type": "text", "text": HOME}])
    _, reply = host(node, state=state).invoke({"messages": [asked]})["messages"]
    assert (type(reply), reply.text, reply.name) == (AIMessage, ANSWER, "rosa")
    grounds = reply.response_metadata["thinkpersona"]
    assert (grounds["verdict"], grounds["citations"][-1]["quote"]) == ("stated", ANSWER)


@pytest.mark.parametrize("subgraphs", [False, True])
async def test_only_the_replys_words_are_streamed_and_once(node, subgraphs):
    graph, settings = host(node), {"stream_mode": "messages", "subgraphs": subgraphs}
    awaited = [event async for event in graph.astream({"messages": HOME}, **settings)]
    for events in (awaited, list(graph.stream({"messages": HOME}, **settings))):
        chunks = [(event[1] if subgraphs else event)[0].text for event in events]
        assert "".join(chunks) == ANSWER
        assert chunks[:2] == ["I", " grew"]


def test_threads_keep_their_own_history(node):
    graph = host(node, checkpointer=InMemorySaver())

    def talk(question):
        config = {"configurable": {"thread_id": question}}
        graph.invoke({"messages": question}, config)
        return graph.invoke({"messages": "Where did you say that?"}, config)["messages"][-1].text

    with ThreadPoolExecutor(2) as pool:
        home, mill = pool.map(talk, [HOME, "Who ran the mill?"])
    assert ("Cork" in home, "Haskell" in home) == (True, False)
    assert ("Cork" in mill, "Haskell" in mill) == (False, True)


def test_another_persona_is_heard_as_another_speaker(node, library, write):
    library.build("tom", [write("I grew up in Leeds.")], speaker="Tom")
    traces = []
    tom = persona_node("tom", library=library, on_trace=traces.append)
    messages = host(node, tom).invoke({"messages": HOME})["messages"]
    assert [message.name for message in messages] == [None, "rosa", "tom"]
    assert traces[0]["messages"][0]["content"] == HOME
    assert messages[-1].text == "I grew up in Leeds."
    messages = host(node).invoke({"messages": messages})["messages"]
    assert messages[-1].response_metadata["thinkpersona"]["question"] == "I grew up in Leeds."


async def test_any_checkpointer(node, tmp_path):
    config = {"configurable": {"thread_id": "1"}}
    with SqliteSaver.from_conn_string(str(tmp_path / "saved")) as saver:
        host(node, checkpointer=saver).invoke({"messages": HOME}, config)
    async with AsyncSqliteSaver.from_conn_string(str(tmp_path / "saved")) as saver:
        graph = host(node, checkpointer=saver)
        state = await graph.ainvoke({"messages": "Where did you say that?"}, config)
    assert (len(state["messages"]), ANSWER in state["messages"][-1].text) == (4, True)


def test_with_the_callers_model_ours_is_never_used(library):
    theirs = OtherModel(pieces=["1|event|I|learned to|row"])
    node = persona_node("example", model=theirs, as_of=1950, library=library)
    reply = host(node).invoke({"messages": "Who taught you to row?"})["messages"][-1]
    assert ("Peter" in reply.text, library.voice.prompts) == (True, [])


def test_agentevals_reads_our_trajectories_unchanged(rosa):
    from agentevals.trajectory.match import create_trajectory_match_evaluator

    def expected(tool):
        call = {"name": tool, "args": {"query": HOME}, "id": "1"}
        return [HumanMessage(HOME), AIMessage("", tool_calls=[call]), AIMessage(ANSWER)]

    match = create_trajectory_match_evaluator(trajectory_match_mode="unordered")
    ours = rosa.ask(HOME).trace["messages"]
    scores = [match(outputs=ours, reference_outputs=expected(t))["score"] for t in ("recall", "x")]
    assert scores == [True, False]


async def test_a_cancel_ends_the_turn(rosa, library):
    speaking, go, ended, traces = threading.Event(), threading.Event(), threading.Event(), []

    def slow(prompt):
        speaking.set()
        go.wait(30)
        return ANSWER

    library.voice.replies["tell"] = slow
    node = persona_node("rosa", library=library, on_trace=lambda t: (traces.append(t), ended.set()))
    task = asyncio.create_task(host(node).ainvoke({"messages": HOME}))
    await asyncio.to_thread(speaking.wait, 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    go.set()
    await asyncio.to_thread(ended.wait, 30)
    assert traces[0]["error"] == "Cancelled"


def test_mistakes_are_plain(node, library):
    with pytest.raises(InputError, match="no persona 'nobody'"):
        persona_node("nobody", library=library)
    with pytest.raises(InputError, match="no messages"):
        host(node).invoke({"messages": []})


def test_the_tools_run_in_a_hosts_tool_node(rosa, library):
    call = {"name": "timeline", "args": {"start": 1950, "end": 1959}, "id": "1"}
    graph = host(ToolNode(persona_tools("rosa", library=library)))
    result = graph.invoke({"messages": [AIMessage(content="", tool_calls=[call])]})["messages"][-1]
    assert "I left the mill in 1952" in result.text
    assert json.loads(json.dumps(result.artifact))[0]["source"] == "rosa.txt"
