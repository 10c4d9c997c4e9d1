"""`ask` and `chat`."""

import json as jsonlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.app import console
from thinkpersona.app.options import Json, Model, ModeOption, Name, TraceFile
from thinkpersona.errors import InputError
from thinkpersona.library import EXAMPLE, Library
from thinkpersona.persona import Persona

_HELP = "/sources shows the words behind the last reply, /why how it was found. /quit leaves."
_write = partial(console.out, end="")


def ask(
    name: Name,
    question: Annotated[str, typer.Argument(help="What to ask.")],
    mode: ModeOption = "strict",
    model: Model = None,
    trace: TraceFile = None,
    json: Json = False,
) -> None:
    """Ask a persona one question, and print the reply with its sources."""
    record = _recorder(trace)
    reply = _open(name).ask(question, mode=mode, model=model, on_trace=record)
    if json:
        console.as_json({"text": reply.text, **grounds(reply)})
    else:
        console.out(reply.text)
        console.verdict(reply)
        console.sources(reply.citations)


def chat(
    name: Name = EXAMPLE, mode: ModeOption = "strict", model: Model = None, trace: TraceFile = None
) -> None:
    """Talk with a persona. Without a name, talk with the invented example."""
    record = _recorder(trace)
    persona = _open(name)
    # Loads every model now, so that no download or message lands in the middle of a reply.
    persona.ask("Where were you born?", model=model)
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)
    invented = ", an invented person" if persona.name == EXAMPLE else ""
    console.note(
        f"\nThis is a simulation of {persona.narrator}{invented}, built from recorded words."
    )
    console.note(_HELP)
    history: list[Reply] = []
    while (message := _next_message()) not in ("/quit", "/exit"):
        if message.startswith("/"):
            _command(message, history)
        elif message:
            _write(f"{persona.narrator}: ")
            try:
                reply = persona.ask(
                    message,
                    history=history,
                    mode=mode,
                    model=model,
                    on_text=_write,
                    on_trace=record,
                )
            except KeyboardInterrupt:
                console.out(" [stopped]")
                continue
            console.out()
            console.verdict(reply)
            history.append(reply)


def _open(name: str) -> Persona:
    with console.progress() as report:
        return Library().open(name, on_progress=report)


def _next_message() -> str:
    try:
        message = input("\nYou: ").strip()
    except (EOFError, KeyboardInterrupt):
        console.out()
        return "/quit"
    if not sys.stdin.isatty():
        console.out(message)
    return message


def _command(command: str, history: list[Reply]) -> None:
    if command not in ("/sources", "/why"):
        console.out(_HELP)
    elif not history:
        console.out("Ask something first.")
    elif command == "/why":
        _explain(history[-1].trace)
    elif history[-1].citations:
        console.sources(history[-1].citations)
    else:
        console.out("  The last reply rests on no recorded words.")


def _explain(trace: dict[str, Any]) -> None:
    for call in trace["calls"]:
        arguments = ", ".join(map(repr, call["args"].values()))
        console.out(f"  looked up: {call['name']}({arguments}){' [forced]' * call['forced']}")
    for finding in trace["findings"]:
        console.out(f"  read: {finding['verdict']} {finding['key']}")
    if trace["reasoning"]:
        console.out(f"  reasoned: {trace['reasoning']}")
    for check in trace["checks"]:
        if check["fault"]:
            console.out(f"  withheld a sentence: {check['fault']}")
    if trace["quoted"]:
        console.out(f"  replied {trace['quoted']} with the recorded words themselves")


def _recorder(path: Path | None) -> Callable[[dict[str, Any]], None] | None:
    if path is None:
        return None

    def append(text: str) -> None:
        try:
            with path.open("a", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(
                f"Can't write the trace to {path} ({error.strerror}). Choose another --trace file."
            ) from error

    append("")  # Better to learn of a bad path now than after the turn.
    return lambda trace: append(f"{jsonlib.dumps(trace)}\n")
