import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, MessagesState, StateGraph, add_messages
from pydantic import BaseModel

from tests.scripted import OtherModel
from thinkpersona import InputError, persona_node

HOME = "Where did you grow up?"
ANSWER = "I grew up in Cork. I was born in 1931."
USAGE = {"input_tokens": 30, "output_tokens": 9, "total_tokens": 39}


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


def test_a_message_has_its_narrator_and_its_usage(rosa):
    class Counted(OtherModel):
        def _stream(self, *arguments, **settings):
            for chunk in super()._stream(*arguments, **settings):
                chunk.message.usage_metadata = USAGE
                yield chunk

    node = persona_node(rosa, model=Counted(pieces=[ANSWER]), reader="local")
    with get_usage_metadata_callback() as counter:
        reply = host(node).invoke({"messages": HOME})["messages"][-1]
    assert reply.response_metadata["thinkpersona"]["narrator"] == "Rosa Vale"
    assert (reply.usage_metadata, counter.usage_metadata) == (USAGE, {"Counted": USAGE})


@pytest.mark.parametrize(
    ("own", "asked", "used"),
    [
        (None, 1950, 1950),
        (1960, "1950", "1950"),
        (1960, "age 10", "age 10"),
        (1950, 1960, 1950),
        (1950, "age 40", 1950),
        ("age 10", 1960, "age 10"),
        (1950, None, 1950),
    ],
)
def test_a_call_can_narrow_as_of_and_never_widen_it(rosa, own, asked, used):
    traces, config = [], {"configurable": {"as_of": asked}}
    graph = host(persona_node(rosa, as_of=own, on_trace=traces.append))
    graph.invoke({"messages": "Why did you leave the mill?"}, config)
    assert (traces[0]["as_of"], "dust" in str(traces[0])) == (used, False)


def test_a_calls_settings_last_for_that_call(node):
    def verdict(question, **settings):
        state = host(node).invoke({"messages": question}, {"configurable": settings})
        return state["messages"][-1].response_metadata["thinkpersona"]["verdict"]

    mill, car = "Why did you leave the mill?", "What was your first car?"
    assert [verdict(mill, as_of=1940), verdict(mill)] == ["unknown", "stated"]
    assert [verdict(car, mode="improvise"), verdict(car)] == ["improvised", "unknown"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mode": "bold"}, "not a mode"),
        ({"as_of": "soon"}, "no point in a life"),
        ({"as_of": ""}, "no point in a life"),
        ({"as_of": "chapter 2"}, "can't be compared"),
    ],
)
def test_a_calls_bad_settings_are_refused(rosa, settings, cause):
    with pytest.raises(InputError, match=cause):
        host(persona_node(rosa, as_of=1950)).invoke({"messages": HOME}, {"configurable": settings})


def test_a_trace_and_the_hosts_messages_lead_to_each_other(rosa):
    traces, config = [], {"configurable": {"thread_id": 7}, "tags": ["hall 2"]}
    graph = host(persona_node(rosa, on_trace=traces.append), checkpointer=InMemorySaver())
    graph.invoke({"messages": "Hello"}, config)
    asked, reply = graph.invoke({"messages": HOME}, config)["messages"][-2:]
    ids = {"thread_id": "7", "message_id": asked.id, "reply_id": reply.id}
    assert traces[1]["host"] == ids | {"tags": ["hall 2"]}
    assert traces[0]["id"] != traces[1]["id"] == reply.response_metadata["thinkpersona"]["trace_id"]


@pytest.mark.parametrize("shown", [False, True])
async def test_lookups_reach_the_hosts_callbacks_only_if_it_asks(rosa, shown):
    graph = host(persona_node(rosa, show_tools=shown))
    events = [event async for event in graph.astream_events({"messages": HOME})]
    tools = [event for event in events if event["event"] == "on_tool_end"]
    seen = [(e["name"], e["data"]["input"], "Cork" in e["data"]["output"].text) for e in tools]
    assert seen == [("recall", {"query": HOME}, True)] * shown
    assert all(event["parent_ids"] for event in tools)
    chunks = graph.stream({"messages": HOME}, stream_mode="messages")
    assert "".join(chunk.text for chunk, _ in chunks) == ANSWER
