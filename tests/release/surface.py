"""What a program can rely on: each call with what it takes, needs and gives.

`1b58970.json` is what this file prints in a checkout of that release. So it uses nothing that the
release lacked, and the fixture is never written anew from later code.
"""

import dataclasses
import inspect
import io
import json
import os
import re
import tempfile
import typing
from contextlib import redirect_stdout, suppress
from pathlib import Path
from unittest import mock

import httpx
import typer
from langchain_core.messages import HumanMessage

import thinkpersona
from tests import scripted
from tests.app.running import running
from thinkpersona.app import cli, server

ASKED = "Who ran the mill?"


def surface(folder):
    """THINKPERSONA_HOME is an empty folder."""
    (file := folder / "rosa.txt").write_text(scripted.INTERVIEW, encoding="utf-8")
    library = scripted.ScriptedLibrary()
    library.build("rosa", [file])
    calls = dict(_python()) | dict(_commands(typer.main.get_command(cli.app), "thinkpersona"))
    results = dict(_returned(library)) | dict(_printed(library, file)) | dict(_served(library))
    gives = {name: {"gives": sorted(set(_shape(result)))} for name, result in results.items()}
    return calls | dict(_routes(library)) | gives


def _python():
    for name in thinkpersona.__all__:
        thing = getattr(thinkpersona, name)
        if inspect.isclass(thing) and issubclass(thing, Exception):
            yield name, {"gives": [f"is {kind.__name__}" for kind in thing.__mro__]}
        elif hasattr(thing, "model_fields"):  # The rest of a chat model is LangChain's.
            own = {n: f for n, f in thing.model_fields.items() if n in thing.__annotations__}
            needs = [n for n, field in own.items() if field.is_required()]
            takes = [f"{n}={field.default!r}" for n, field in own.items() if n not in needs]
            gives = [member for member in vars(thing) if member in ("placement", "bind_tools")]
            yield name, {"takes": [*own, *takes], "needs": needs, "gives": gives}
        elif inspect.isclass(thing):
            members = {n: m for n, m in vars(thing).items() if not n.startswith("_")}
            made = name != "Persona"  # A library makes it.
            fields = list(thing.__dataclass_fields__) if dataclasses.is_dataclass(thing) else []
            yield name, (_signature(thing) if made else {}) | {"gives": sorted({*members, *fields})}
            for member, function in members.items():
                if inspect.isfunction(function):
                    yield f"{name}.{member}", _signature(function)
        else:
            yield name, _signature(thing)


def _signature(function):
    takes, needs = [], []
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        takes.append(each.name)
        if each.kind is each.POSITIONAL_OR_KEYWORD:
            takes.append(f"{each.name} at {place}")
        if each.default is not each.empty:
            takes.append(f"{each.name}={each.default!r}")
        elif each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL):
            needs.append(each.name)
    return {"takes": takes, "needs": needs}


def _commands(command, name):
    takes, needs = [], []
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        called = [f"argument {arguments.index(each)}"] if each in arguments else each.opts
        takes += [f"{flag}: {each.nargs} values" for flag in (*called, *each.secondary_opts)]
        hint = inspect.signature(command.callback).parameters[each.name].annotation
        takes += [f"{called[0]} {value}" for value in values(typing.get_args(hint)[0])]
        if each.required:
            needs.append(called[0])
        elif each.default not in (None, False):
            default = each.default.as_posix() if isinstance(each.default, Path) else each.default
            takes.append(f"{called[0]}={default}")
    yield name, {"takes": takes, "needs": needs}
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(below, f"{name} {word}")


def values(hint):
    """Such as "int", or each of its choices."""
    if typing.get_origin(hint) is list:
        yield "repeated"
    for part in typing.get_args(hint):
        yield from values(part)
    if not typing.get_args(hint) and hint is not type(None):
        yield getattr(hint, "__name__", repr(hint))


def _routes(library):
    with running(library) as state:
        api = server.create(state).openapi()
    for path, methods in api["paths"].items():
        for method, route in methods.items():
            given = {each["name"]: each["required"] for each in route.get("parameters", ())}
            for form in re.findall(r"schemas/(\w+)", json.dumps(route.get("requestBody"))):
                body = api["components"]["schemas"][form]
                given |= {key: key in body.get("required", ()) for key in body["properties"]}
            needs = [key for key, required in given.items() if required]
            yield f"{method.upper()} {path}", {"takes": list(given), "needs": needs}


def _returned(library):
    first = library.open("rosa").ask(ASKED)
    yield "a trace", first.trace
    later = library.open("rosa").ask("When was that?", history=[first])
    yield "what a follow-up leaned on", later.trace["earlier"]
    node = thinkpersona.persona_node("rosa", library=library)
    (message,) = node.invoke({"messages": [HumanMessage(ASKED)]})["messages"]
    yield "the node's metadata", message.response_metadata
    tools = thinkpersona.persona_tools("rosa", library=library)
    yield "the tools' arguments", {tool.name: dict.fromkeys(tool.args) for tool in tools}
    call = {"type": "tool_call", "id": "1", "name": "recall", "args": {"query": ASKED}}
    artifact = tools[0].invoke(call).artifact
    yield "a tool's artifact", [vars(c) if dataclasses.is_dataclass(c) else c for c in artifact]


def _printed(library, file):
    trace = file.with_name("trace.jsonl")
    for command in (
        ["inspect", file],
        ["build", "rosa", file],
        ["list"],
        ["show", "rosa"],
        ["ask", "rosa", ASKED, "--trace", trace],
        ["trace", "replay", trace],
        ["eval", "tools", trace],
    ):
        with (
            mock.patch.object(thinkpersona.Library, "_models", lambda _: library._models()),
            redirect_stdout(out := io.StringIO()),
            suppress(SystemExit),
        ):
            cli.main([*map(str, command), "--json"])
        words = command[: 2 if command[0] in ("trace", "eval") else 1]
        yield f"{' '.join(words)} --json", json.loads(out.getvalue())


def _served(library):
    asked = {"model": "rosa", "messages": [{"role": "user", "content": ASKED}]}
    with running(library) as state, httpx.Client(base_url=state.url, timeout=60) as http:
        yield "a completion", http.post("/v1/chat/completions", json=asked).json()
        stream = http.post("/v1/chat/completions", json=asked | {"stream": True}).text
        yield "a streamed one", [json.loads(part) for part in re.findall(r"data: ({.*)", stream)]
        yield "an error", http.post("/v1/chat/completions", json=asked | {"model": "x"}).json()
        lines = http.post("/api/personas/rosa/chats/one", json={"question": ASKED}).text
        yield "the page's turn", list(map(json.loads, lines.splitlines()))
        pages = "", "/life", "/chats", "/chats/one", "/transcript?source=rosa.txt&start=0&end=9"
        for path in ("/v1/models", *(f"/api/personas/rosa{page}" for page in pages)):
            yield f"the body of {path}", http.get(path).json()


def _shape(value, path=""):
    """Every path through some JSON, with the kind of value that it ends in."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield f"{path}.{key}"
            yield from _shape(part, f"{path}.{key}")
    elif isinstance(value, list):
        for part in value:
            yield from _shape(part, f"{path}[]")
    elif value is not None:
        yield f"{path}: {'number' if type(value) in (int, float) else type(value).__name__}"


def programs():
    """The examples, and those of the manual."""
    found = {path.name: path.read_text("utf-8") for path in sorted(Path("examples").glob("*.py"))}
    manual = re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text("utf-8"), re.S)
    return found | {f"python.md, {number}": code for number, code in enumerate(manual, 1)}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["THINKPERSONA_HOME"] = str(Path(scratch, "home"))
        parts = {"surface": surface(Path(scratch)), "programs": programs()}
    lines = (
        f'"{part}": {{\n' + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in rows.items())
        for part, rows in parts.items()
    )
    print("{" + "\n},\n".join(lines) + "\n}}")  # noqa: T201
