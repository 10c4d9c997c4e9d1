"""`ask` and `chat`."""

import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.agent.reply import Reply, grounds
from thinkpersona.app.cli import console
from thinkpersona.app.cli.groups import grouped
from thinkpersona.app.cli.options import (
    AsOf,
    Decoding,
    GpuLayers,
    Json,
    Model,
    ModeOption,
    Name,
    ReaderOption,
    ReasoningOption,
    TraceFile,
)
from thinkpersona.english.words import one_line
from thinkpersona.errors import RunError
from thinkpersona.library import EXAMPLE, Library
from thinkpersona.library.persona import Persona

_HELP = "/sources shows the words behind the last reply, /why how it was found. /quit leaves."
_write = partial(console.out, end="")


@dataclass(frozen=True, kw_only=True)
class Asking:
    mode: ModeOption = None
    as_of: AsOf = None
    model: Model = None
    reader: ReaderOption = None
    reasoning: ReasoningOption = "plain"
    decoding: Decoding = "plain"


@grouped
def ask(
    name: Name,
    question: Annotated[str, typer.Argument(help="What to ask.")],
    how: Asking,
    gpu_layers: GpuLayers = None,
    trace: TraceFile = None,
    json: Json = False,
) -> None:
    """Ask a persona one question, and print the reply with its sources."""
    record = recorder(trace)
    reply = _about_to_talk(name, how.model).ask(question, **vars(how), on_trace=record)
    if json:
        console.as_json({"text": reply.text, **grounds(reply)})
    else:
        console.out(reply.text)
        console.verdict(reply)
        console.sources(reply.citations)


@grouped
def chat(
    name: Name = EXAMPLE,
    *,
    how: Asking,
    gpu_layers: GpuLayers = None,
    trace: TraceFile = None,
    save: Annotated[
        bool, typer.Option("--save", help="Keep the conversation, for the app and for `gaps`.")
    ] = False,
) -> None:
    """Talk with a persona. Without a name, talk with the invented example."""
    record = recorder(trace)
    persona = _about_to_talk(name, how.model)
    persona.runtime.agent(**vars(how))  # refuses bad options now
    # Now, so that no download or message lands in the middle of a reply.
    persona.load(how.model)
    with suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)
    invented = ", an invented person" if persona.name == EXAMPLE else ""
    console.note(
        f"\nThis is a simulation of {persona.narrator}{invented}, built from recorded words."
    )
    console.note(_HELP)
    history: list[Reply] = []
    keep = partial(Library().catalog.chats(name).add, uuid.uuid4().hex)
    while (message := next_message()) not in ("/quit", "/exit"):
        if message.startswith("/"):
            _command(message, history)
        elif message:
            _write(f"{persona.narrator}: ")
            try:
                reply = persona.ask(
                    message, **vars(how), history=history, on_text=_write, on_trace=record
                )
            except KeyboardInterrupt:
                console.out(" [stopped]")
                continue
            except RunError as error:  # The conversation outlives a server's bad moment.
                console.note(f"\nError: {error}")
                continue
            console.out()
            console.verdict(reply)
            console.suggestions(reply)
            history.append(reply)
            if save:
                keep(reply)


def opened(name: str, model: str | None) -> Persona:
    with console.progress() as report:
        return Library().open(name, model=model, on_progress=report)


def _about_to_talk(name: str, model: str | None) -> Persona:
    from thinkpersona.library import models

    persona = opened(name, model)
    models.load_ahead(model)
    return persona


def next_message() -> str:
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
        from thinkpersona.agent.trace import explained

        for line in explained(history[-1].trace):
            console.out(f"  {one_line(line)}")
    elif history[-1].citations:
        console.sources(history[-1].citations)
    else:
        console.out("  The last reply rests on no recorded words.")


def recorder(path: Path | None) -> Callable[[dict[str, Any]], None] | None:
    if path is None:
        return None
    from thinkpersona.agent import trace_file

    trace_file.append(path, None)  # Better to learn of a bad path now than after the turn.
    return partial(trace_file.append, path)
