"""`decide`, `survey`, `gaps` and `interview`."""

import shlex
import textwrap
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer

from thinkpersona.agent.verdicts import Mode
from thinkpersona.app.cli import console, outputs, personas, talk
from thinkpersona.app.cli.options import (
    AsOf,
    Cluster,
    GpuLayers,
    Json,
    Model,
    Name,
    Seed,
    TraceFile,
)
from thinkpersona.errors import InputError, RunError
from thinkpersona.library import EXAMPLE, Library, plain_name


def decide(
    name: Name,
    scenario: Annotated[str, typer.Argument(help="The situation.")],
    option: Annotated[list[str], typer.Option(help="One of the choices. Give two or more.")],
    description: Annotated[
        Literal["graph", "merge", "update"],
        typer.Option(help="Describe the person from the graph, or by summaries (slower)."),
    ] = "graph",
    as_of: AsOf = None,
    model: Model = None,
    gpu_layers: GpuLayers = None,
    json: Json = False,
) -> None:
    """Guess which option a persona would choose, and show the memories behind it."""
    decision = talk.opened(name, model).decide(
        scenario, option, description=description, as_of=as_of, model=model
    )
    if decision.warning:
        console.note(decision.warning)
    if json:
        console.as_json(asdict(decision))
        return
    console.out(f"{decision.choice}\n  [a model's guess from these memories, never said]")
    for text, probability in decision.probabilities.items():
        console.out(f"  {probability:>4.0%}  {text}")
    console.sources(decision.memories)


def survey(
    questions: Annotated[Path, typer.Argument(help="Text, CSV, JSON or JSONL.")],
    personas: Annotated[list[str], typer.Option(help="Names, or '*' for all.", metavar="NAME...")],
    more: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    out: Annotated[Path, typer.Option(help="The CSV. A run is resumed.")] = Path("survey.csv"),
    repeats: Annotated[int, typer.Option(min=1, help="Draw each answer this many times.")] = 1,
    seed: Seed = 0,
    mode: Annotated[
        Mode, typer.Option(help="As for `ask`. strict takes a choice only from the record.")
    ] = "infer",
    model: Model = None,
    cluster: Cluster = None,
    gpu_layers: GpuLayers = None,
    trace: TraceFile = None,
) -> None:
    """Put open, choice and Likert questions to many personas."""
    from thinkpersona.fieldwork import survey as surveys

    outputs.check(out, ours=outputs.is_sheet(out, surveys.COLUMNS), made=True)
    names = [name.strip() for given in (*personas, *(more or ())) for name in given.split(",")]
    settings = surveys.Settings(mode=mode, model=model, repeats=repeats, seed=seed)
    asked = surveys.read(questions)
    on_trace = talk.recorder(trace)
    with console.progress() as report:
        rows = surveys.run(Library(), names, asked, settings, out, report, cluster, on_trace)
    console.out(f"{out}: {len(rows)} rows")
    if doubtful := [row["warning"] for row in rows if row.get("warning")]:
        console.note(f"{len(doubtful)} rows are guesses, those with a probability. {doubtful[0]}")
    if failed := [row for row in rows if row["verdict"] == "failed"]:
        raise RunError(
            f"{len(failed)} rows failed and are marked; the same command tries them again. "
            f"The first: {failed[0]['error']}"
        )


def gaps(name: Name, json: Json = False) -> None:
    """Show what a record lacks, what visitors asked in vain, and what to ask next."""
    from thinkpersona.fieldwork.gaps import find

    library = Library()
    with console.progress() as report:
        library.catalog.analyse(name, report)
        found = find(library.open(name, on_progress=report), library.catalog.chats(name), report)
    if json:
        console.as_json(found.as_json())
        return
    console.out(textwrap.fill(f"Topics with no story: {', '.join(found.topics) or 'none'}", 100))
    console.section("Asked in vain, in saved chats", found.unanswered)
    console.section("To ask next", [f"{n}. {q.plain}" for n, q in enumerate(found.leads, 1)])
    console.note(f"\nTo ask them now: thinkpersona interview {shlex.quote(name)}")


def interview(
    name: Name,
    speaker: Annotated[str | None, typer.Option(help="For a new persona: their own name.")] = None,
    turns: Annotated[int, typer.Option(min=1, help="The most questions to ask.")] = 20,
    model: Annotated[
        str | None, typer.Option(help="The interviewer: one that you tuned, or any chat model.")
    ] = None,
    gpu_layers: GpuLayers = None,
) -> None:
    """Ask a living person about what their record lacks, and add their answers to it."""
    from thinkpersona.fieldwork.interview import LiveInterview

    library = Library()
    if plain_name(name) == EXAMPLE:
        raise InputError(f"'{EXAMPLE}' is the invented example. Choose another name.")
    known = plain_name(name) in library.names()
    narrator = library.open(name).narrator if known else speaker or name
    live = LiveInterview(library, name, narrator, model)
    if live.drafts():
        console.note("The answers of an interrupted interview will be added too.")
    with console.progress() as report:
        plan = live.plan(report)
    console.note(f"Questions for {narrator}. An empty line skips one, and /quit ends.")
    try:
        for question in islice(live.questions(plan), turns):
            console.out(f"\n{question}")
            if (answer := talk.next_message()) in ("/quit", "/exit"):
                break
            if answer:
                live.keep(question, answer)
    except KeyboardInterrupt:
        console.out()
    with console.progress() as report:
        persona = live.finish(report)
    console.out(personas.line(persona.runtime.summary()) if persona else "Nothing was added.")
