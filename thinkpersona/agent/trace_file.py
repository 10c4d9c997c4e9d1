"""Traces as JSON Lines, a turn a line."""

import json
from pathlib import Path
from typing import Any

from thinkpersona.agent.trace import VERSION, Trace
from thinkpersona.errors import InputError

_EMPTY = Trace(persona="", question="", settings={}).close("", {"verdict": None, "citations": []})
_KEYS = _EMPTY.keys() - {"act", "id", "host"}  # Older traces lack these.


def append(path: Path, trace: dict[str, Any] | None) -> None:
    """With None, it only tries the path."""
    try:
        with path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            torn = file.read(1) not in (b"", b"\n")  # by a kill; the next line must stay whole
            file.write(b"\n" * torn + (f"{json.dumps(trace)}\n".encode() if trace else b""))
    except OSError as error:
        raise InputError(
            f"Can't write the trace to {path} ({error.strerror}). Choose another --trace file."
        ) from error


def read(path: Path) -> list[dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Write one with: thinkpersona ask --trace FILE")
    traces = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            trace = json.loads(line)
            if "system" in trace:  # An evaluation's row. A baseline's reply has no trace.
                trace = trace["reply"]["trace"]
                if trace == {}:
                    continue
            newer = trace["version"] > VERSION
            whole = trace.keys() >= _KEYS and trace["messages"][0]["content"]
        except (ValueError, LookupError, TypeError, RecursionError):
            newer = whole = False
        if newer:
            raise InputError(f"{path}, line {number}, is from a newer ThinkPersona. Upgrade.")
        if not whole:
            raise InputError(f"{path}, line {number}, is not a whole trace. Remove the line.")
        traces.append(trace)
    if not traces:
        raise InputError(f"{path} has no traces. Write some with: thinkpersona ask --trace FILE")
    return traces
