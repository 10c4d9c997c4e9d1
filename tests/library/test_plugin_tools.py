import json

import pytest
from langchain_core.messages import AIMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from thinkpersona import InputError, persona_tools

HOME = "Where did you grow up?"
FIFTIES = {"start": 1950, "end": 1959}


def result(tools, name, arguments, **settings):
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(tools)).add_edge(START, "tools")
    call = AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": "1"}])
    return graph.compile().invoke({"messages": [call]}, {"configurable": settings})["messages"][-1]


def test_the_four_lookups_run_in_a_hosts_tool_node(rosa, library):
    tools = persona_tools("rosa", library=library)
    assert [tool.name for tool in tools] == ["recall", "who_is", "timeline", "beliefs"]
    found = result(tools, "timeline", FIFTIES)
    assert "I left the mill in 1952" in found.text
    assert json.loads(json.dumps(found.artifact))[0]["source"] == "rosa.txt"


def test_two_personas_tools_are_told_apart(rosa, library):
    tom = library.build("tom", text="I grew up in Hull.", speaker="Tom Hale")
    tools = [t for p in (rosa, tom) for t in persona_tools(p, prefix=f"{p.name}_", ask=True)]
    shown = [convert_to_openai_tool(tool)["function"] for tool in tools]
    assert len({each["name"] for each in shown}) == 10
    for each in shown:
        assert ("Rosa Vale" if each["name"].startswith("rosa_") else "Tom Hale") in each[
            "description"
        ]
        assert not {"config", "focus"} & each["parameters"]["properties"].keys()
    for name, town, other in (("rosa", "Cork", "Hull"), ("tom", "Hull", "Cork")):
        for tool, arguments in (("recall", {"query": HOME}), ("ask", {"question": HOME})):
            text = result(tools, f"{name}_{tool}", arguments).text
            assert (town in text, other in text) == (True, False)


def test_ask_is_checked_and_traced(rosa, library):
    library.voice.replies["tell"], traces = "I grew up in Paris.", []
    tools = persona_tools(rosa, ask=True, on_trace=traces.append)
    reply = result(tools, "ask", {"question": HOME}, thread_id="a")
    about = json.loads(json.dumps(reply.artifact))
    assert ("Cork" in reply.text, "Paris" in reply.text) == (True, False)
    assert (about["verdict"], about["citations"][0]["source"]) == ("stated", "rosa.txt")
    assert (traces[0]["id"], traces[0]["host"]["thread_id"]) == (about["trace_id"], "a")


def test_an_empty_question_goes_back_to_the_model(rosa):
    reply = result(persona_tools(rosa, ask=True), "ask", {"question": " "})
    assert (reply.status, "empty" in reply.text) == ("error", True)


@pytest.mark.parametrize(("own", "asked"), [(None, None), (None, 1940), (1940, 1960)])
def test_a_calls_as_of_limits_the_tools(rosa, own, asked):
    tools = persona_tools(rosa, as_of=own, ask=True)
    for name, arguments in (("timeline", FIFTIES), ("ask", {"question": "Why leave the mill?"})):
        assert ("dust" in result(tools, name, arguments, as_of=asked).text) == (asked is None)


@pytest.mark.parametrize("prefix", ["Rosa Vale ", "josé_", "r" * 49])
def test_a_prefix_that_providers_would_refuse_is_refused(rosa, prefix):
    with pytest.raises(InputError, match="can't start a tool's name"):
        persona_tools(rosa, prefix=prefix)
