"""`trace show` and `trace replay`."""

from typing import Annotated, Any

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import Json, Model, TraceFile, Traces
from thinkpersona.english.words import one_line
from thinkpersona.library import Library
from thinkpersona.library.chats import as_reply

trace = typer.Typer(help="Read and rerun traces.", no_args_is_help=True)


@trace.command()
def show(
    file: Traces,
    turn: Annotated[int | None, typer.Option(min=1, help="Only this turn, counted from 1.")] = None,
) -> None:
    """Print how each reply came about."""
    from thinkpersona.agent import trace_file
    from thinkpersona.agent.trace import explained
    from thinkpersona.errors import InputError

    traces = trace_file.read(file)
    if turn and turn > len(traces):
        raise InputError(f"{file} has {len(traces)} turns. Give a --turn among them.")
    for number, each in enumerate(traces, 1):
        if turn in (None, number):
            outline = _outline(each)
            console.out(
                f"{number}. To {each['persona']}: {one_line(each['messages'][0]['content'])}"
            )
            lines = [*explained(each), f"replied ({outline['verdict']}): {outline['text']}"]
            lines += [f"cited: {quote}" for quote in outline["citations"]]
            seconds, model = sum(each["seconds"].values()), each["model"].get("name", "no model")
            lines.append(f"{model}, {sum(each['tokens'].values())} tokens, {seconds:.1f} seconds")
            console.out("".join(f"   {one_line(line)}\n" for line in lines))


@trace.command()
def replay(
    file: Traces,
    persona: Annotated[str | None, typer.Option(help="Ask this persona instead.")] = None,
    model: Model = None,
    trace: TraceFile = None,
    json: Json = False,
) -> None:
    """Ask every question again, after the same earlier exchange, and show what changed."""
    from thinkpersona.agent import trace_file

    library, turns = Library(), []
    for old in trace_file.read(file):
        question = old["messages"][0]["content"]
        reply = library.open(persona or old["persona"], model=model).ask(
            question,
            history=[as_reply(old["earlier"])] if old["earlier"] else [],
            mode=old["mode"],
            as_of=old["as_of"],
            reader=old["reader"],
            reasoning="psy-cot" if "psy_cot" in old else "plain",
            decoding=old.get("decoding", "plain"),
            model=model,
            on_trace=(lambda new: trace_file.append(trace, new)) if trace else None,
        )
        before, after = _outline(old), _outline(reply.trace)
        if before["verdict"] == after["verdict"] in ("unknown", "chat"):
            after["text"] = before["text"]  # Refusals and offers are varied on purpose.
        changes = {
            k: {"before": before[k], "after": after[k]} for k in before if before[k] != after[k]
        }
        turns.append({"question": question, "changes": changes})
        if not json:
            console.out(f"{len(turns)}. {one_line(question)}{'' if changes else '  (the same)'}")
            for key, change in changes.items():
                console.out(f"   - {key}: {change['before']}\n   + {key}: {change['after']}")
    changed = sum(bool(turn["changes"]) for turn in turns)
    if json:
        console.as_json({"changed": changed, "turns": turns})
    else:
        console.out(f"{changed} of {len(turns)} turns changed.")


def _outline(trace: dict[str, Any]) -> dict[str, Any]:
    last = trace["messages"][-1]
    return {
        "calls": [f"{call['name']}{list(call['args'].values())}" for call in trace["calls"]],
        "verdict": trace["verdict"] or f"failed: {trace['error']}",
        "text": last["content"] if last["role"] == "assistant" else "",
        "citations": [one_line(citation["quote"]) for citation in trace["citations"]],
    }
