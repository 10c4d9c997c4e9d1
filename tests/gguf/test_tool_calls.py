import pytest
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage, ToolMessage

from thinkpersona import ChatGGUF, InputError
from thinkpersona.gguf import tool_calls

CALL = '{"name": "recall", "arguments": {"query": "mill"}}'
PICK = {
    "name": "pick",
    "description": "",
    "parameters": {
        "type": "object",
        "properties": {"colour": {"enum": ["red", "green"]}},
        "required": ["colour"],
    },
}


@pytest.mark.parametrize(
    ("text", "said", "valid", "invalid"),
    [
        ("Hello.", "Hello.", 0, 0),
        (f"Wait.<tool_call>{CALL}</tool_call><tool_call>\n{CALL}", "Wait.", 2, 0),
        (f"<tool_call>[{CALL}]</tool_call>", "", 1, 0),
        (CALL.replace("arguments", "parameters"), "", 1, 0),
        (f"<tool_call>{CALL[:-5]}", "", 0, 1),
        ("<tool_call>[1]</tool_call>", "", 0, 1),
    ],
)
def test_calls_are_parsed_and_half_a_call_is_invalid(text, said, valid, invalid):
    content, calls = tool_calls.parse(text, must=False)
    message = AIMessageChunk(content=content, tool_call_chunks=calls)
    assert (content, len(message.invalid_tool_calls)) == (said, invalid)
    assert [call["args"] for call in message.tool_calls] == [{"query": "mill"}] * valid


def test_results_are_one_user_turn():
    calls = [{"name": "recall", "args": {}, "id": key} for key in "12"]
    results = [ToolMessage("found", tool_call_id=key) for key in "12"]
    plain = tool_calls.conversation(
        [HumanMessage("?"), AIMessage("", tool_calls=calls), *results], ()
    )
    assert [message.role for message in plain] == ["user", "assistant", "user"]
    assert plain[-1].content.count("found") == 2


def test_a_grammar_makes_even_random_weights_call_the_tool(tiny_gguf):
    model = ChatGGUF(model=tiny_gguf)
    (call,) = model.bind_tools([PICK], tool_choice="pick").invoke("Hello").tool_calls
    assert call["args"] in ({"colour": "red"}, {"colour": "green"})
    with pytest.raises(InputError, match="No tool is named"):
        model.bind_tools([PICK], tool_choice="other")
