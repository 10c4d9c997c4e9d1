"""QRA rows as files: our own with chat messages, and LLaMA-Factory's."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from langchain_core.utils.function_calling import convert_to_openai_tool

from thinkpersona.system import atomic, forms
from thinkpersona.tools.lookups import lookups
from thinkpersona.training.rows import Row

_ROLES = {"user": "human", "assistant": "gpt", "tool": "observation"}


def write(rows: Sequence[Row], out: Path) -> None:
    tools = _tools()
    lines = ({**row.model_dump(), "messages": row.messages, "tools": tools} for row in rows)
    _replace(out, "".join(f"{json.dumps(line)}\n" for line in lines))


def write_llamafactory(rows: Sequence[Row], folder: Path) -> None:
    """In its sharegpt format. Other entries of a dataset_info.json there are kept."""
    file = folder / "dataset_info.json"
    info = forms.whole(dict[str, Any], file) if file.exists() else {}
    tools = json.dumps([tool["function"] for tool in _tools()])
    for split in ("train", "validation"):
        name = f"thinkpersona_{split}"
        info.pop(name, None)
        if made := [_sharegpt(row) | {"tools": tools} for row in rows if row.split == split]:
            _replace(folder / f"{name}.json", json.dumps(made, indent=1))
            columns = {"messages": "conversations", "system": "system", "tools": "tools"}
            info[name] = {"file_name": f"{name}.json", "formatting": "sharegpt", "columns": columns}
    _replace(file, json.dumps(info, indent=2))


def _sharegpt(row: Row) -> dict[str, Any]:
    system, *messages = row.messages
    turns = []
    for message in messages:
        turn = {"from": _ROLES[message["role"]], "value": message["content"]}
        for call in (request["function"] for request in message.get("tool_calls", ())):
            made = {"name": call["name"], "arguments": json.loads(call["arguments"])}
            turn = {"from": "function_call", "value": json.dumps(made, ensure_ascii=False)}
        turns.append(turn)
    return {"conversations": turns, "system": system["content"]}


def _tools() -> list[dict[str, Any]]:
    def never() -> NoReturn:
        raise AssertionError("Only the tools' schemas are needed.")

    return [convert_to_openai_tool(tool) for tool in lookups(never)]


def _replace(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(path, text)
