"""Tool calls for any chat template, in the Hermes form that most open models were tuned on."""

import json
import re
import uuid
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolCallChunk, ToolMessage

from thinkpersona.errors import InputError
from thinkpersona.gguf.template import Message

Tool = dict[str, Any]  # in OpenAI's form

_ROLES = {"human": "user", "ai": "assistant", "tool": "user"}
_OFFER = (
    "You can call these functions:\n<tools>\n{}\n</tools>\nTo call one, reply with:\n"
    '<tool_call>\n{{"name": <function name>, "arguments": <arguments as JSON>}}\n</tool_call>'
)
_TAGGED = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


def conversation(messages: Sequence[BaseMessage], tools: Sequence[Tool]) -> list[Message]:
    plain: list[Message] = []
    for before, message in zip([None, *messages], messages, strict=False):
        kind = getattr(message, "role", None) or message.type.removesuffix("MessageChunk").lower()
        text = _text(message)
        if isinstance(message, ToolMessage) and isinstance(before, ToolMessage):
            text = f"{plain.pop().content}\n{text}"  # Many templates insist on taking turns.
        plain.append(Message(_ROLES.get(kind, kind), text))
    if tools:
        offer = _OFFER.format("\n".join(json.dumps(tool["function"]) for tool in tools))
        system = f"{plain.pop(0).content}\n\n" if plain and plain[0].role == "system" else ""
        plain.insert(0, Message("system", system + offer))
    return plain


def required(tools: Sequence[Tool], choice: Any) -> dict[str, Any] | None:
    """The JSON schema of the call that must be made, if one must."""
    if not tools or choice in (None, False, "auto", "none"):
        return None
    name = choice["function"]["name"] if isinstance(choice, dict) else choice
    functions = [tool["function"] for tool in tools]
    allowed = [f for f in functions if f["name"] == name or name in (True, "any", "required")]
    if not allowed:
        raise InputError(f"No tool is named '{name}'. Give tool_choice the name of a bound tool.")
    forms = [
        {
            "type": "object",
            "properties": {
                "name": {"const": function["name"]},
                "arguments": function.get("parameters") or {"type": "object"},
            },
            "required": ["name", "arguments"],
        }
        for function in allowed
    ]
    return {"oneOf": forms}


def parse(text: str, *, must: bool) -> tuple[str, list[ToolCallChunk]]:
    """The reply's own words and its calls. LangChain files a malformed one as invalid."""
    bare = must or re.match(r'\s*\[?\s*\{\s*"name"', text)
    blocks = [text] if bare else _TAGGED.findall(text)
    calls: list[ToolCallChunk] = []
    for block in blocks:
        try:
            value = json.loads(block, strict=False)
            made = [
                (call["name"], json.dumps(call.get("arguments", call.get("parameters", {}))))
                for call in (value if isinstance(value, list) else [value])
            ]
        except (ValueError, KeyError, TypeError):
            made = [(None, f"malformed: {block}")]  # Bare, half a call would be completed.
        for name, arguments in made:
            key = f"call_{uuid.uuid4().hex[:12]}"
            calls.append(ToolCallChunk(name=name, args=arguments, id=key, index=len(calls)))
    return "" if bare else _TAGGED.sub("", text).strip(), calls


def is_sound(call: ToolCallChunk, tools: Sequence[Tool]) -> bool:
    from jsonschema import Draft202012Validator

    return any(
        Draft202012Validator(function.get("parameters", {})).is_valid(
            json.loads(call["args"] or "")
        )
        for function in (tool["function"] for tool in tools)
        if function["name"] == call["name"]
    )


def _text(message: BaseMessage) -> str:
    if isinstance(message, ToolMessage):
        return f"<tool_response>\n{message.text}\n</tool_response>"
    calls = message.tool_calls if isinstance(message, AIMessage) else []
    written = (json.dumps({"name": call["name"], "arguments": call["args"]}) for call in calls)
    return "\n".join(
        filter(None, [str(message.text), *(f"<tool_call>\n{c}\n</tool_call>" for c in written)])
    )
