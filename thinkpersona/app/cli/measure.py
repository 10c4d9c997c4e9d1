"""`eval`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from thinkpersona.app.cli import console, outputs, talk
from thinkpersona.app.cli.options import (
    AsOf,
    Json,
    Model,
    ModeOption,
    Name,
    RunFolder,
    TraceFile,
    Traces,
)
from thinkpersona.english.words import one_line
from thinkpersona.errors import InputError

evaluate = typer.Typer(help="Measure the product on labelled data.", no_args_is_help=True)

Every = Annotated[int, typer.Option(min=1, help="Only every Nth question, or conversation.")]
Systems = Annotated[
    list[str] | None,
    typer.Option(help="Such as no-graph. By default all for grounding, and product for visits."),
]
Facts = Annotated[bool, typer.Option(help="Extract facts first, which takes longest.")]
Labels = Annotated[Path, typer.Argument(help="Labelled questions, as CSV, JSON or JSON Lines.")]
Sheet = Annotated[Path | None, typer.Option(help="A CSV to write, with a row for each reply.")]


@evaluate.command()
def grounding(
    path: Annotated[Path, typer.Argument(help="A folder of interviews with labelled questions.")],
    out: RunFolder = Path("runs/grounding"),
    system: Systems = None,
    every: Every = 1,
    model: Model = None,
    json: Json = False,
) -> None:
    """Score answers, refusals, corrections and facts, beside baselines."""
    from thinkpersona.evals import grounding as evaluation
    from thinkpersona.evals.systems import NAMES

    with console.progress() as report:
        figures = evaluation.run(path, out, model, report, system or NAMES, every)
    _print_groups(figures, json)
    console.note(f"Each failure of the product's is in {out / 'failures.md'}")


@evaluate.command()
def visits(
    labels: Annotated[Path, typer.Argument(help="A file of labelled visits, or a folder of them.")],
    texts: Annotated[
        Path | None, typer.Option(help="The folder of each NAME.txt. By default, that of LABELS.")
    ] = None,
    out: RunFolder = Path("runs/visits"),
    system: Systems = None,
    only: Annotated[
        Literal["visits", "life"] | None,
        typer.Option(help="Only the conversations, or only the questions that are asked alone."),
    ] = None,
    every: Every = 1,
    facts: Facts = True,
    model: Model = None,
    json: Json = False,
) -> None:
    """Score whole conversations in visitors' words, and questions about a whole life."""
    from thinkpersona.evals import visits as evaluation
    from thinkpersona.evals.systems import PRODUCT

    names = system or [PRODUCT]
    with console.progress() as report:
        figures = evaluation.run(
            labels, texts, out, model, report, names=names, every=every, only=only, facts=facts
        )
    if json:
        console.as_json(figures)
    else:
        for name, parts in figures.items():
            for part, shares in parts.items():
                console.out(f"{name}: {part}")
                kinds = shares.pop("kinds")
                _print(shares | {f"{kind} fits": each["fits"] for kind, each in kinds.items()})
    console.note(f"Read the replies in {out / 'replies.md'}, and each failure in failures.md.")


@evaluate.command()
def locomo(
    path: Annotated[Path, typer.Argument(help="LoCoMo's JSON file.")],
    out: RunFolder = Path("runs/locomo"),
    every: Every = 1,
    answers: Annotated[
        int | None, typer.Option(min=0, help="Answer only this many questions, at random.")
    ] = None,
    facts: Facts = True,
    model: Model = None,
    json: Json = False,
) -> None:
    """Score evidence recall and answer F1 on LoCoMo, by category."""
    from thinkpersona.evals import locomo as evaluation

    with console.progress() as report:
        figures = evaluation.run(
            path, out, model, report, facts=facts, answers=answers, every=every
        )
    _print_groups(figures, json)


@evaluate.command()
def tools(
    path: Traces,
    labels: Annotated[
        Path | None, typer.Option(help="Labelled interviews, for the right tool and the evidence.")
    ] = None,
    json: Json = False,
) -> None:
    """Score how traces used their tools."""
    from thinkpersona.agent import trace_file
    from thinkpersona.evals import tool_use

    figures = tool_use.run(trace_file.read(path), labels)
    if json:
        console.as_json(figures)
    else:
        _print(figures)


@evaluate.command()
def persona(
    name: Name,
    labels: Labels,
    out: Sheet = None,
    mode: ModeOption = None,
    as_of: AsOf = None,
    model: Model = None,
    trace: TraceFile = None,
    json: Json = False,
) -> None:
    """Put your own labelled questions to a persona that is built, and list each failure."""
    from thinkpersona.evals import own

    _check_sheet(out, labels)
    wanted, on_trace = own.read(labels), talk.recorder(trace)
    opened = talk.opened(name, model)
    settings = {"mode": mode, "as_of": as_of, "model": model, "on_trace": on_trace}
    with console.progress() as report:
        pairs = list(own.asked(opened, wanted, report, **settings))
    _print_report(own.report(pairs, wanted, out), json)


@evaluate.command()
def traces(
    path: Traces,
    labels: Labels,
    out: Sheet = None,
    json: Json = False,
) -> None:
    """Score collected traces by your own labels, and list each failure. No model runs."""
    from thinkpersona.agent import trace_file
    from thinkpersona.evals import own

    _check_sheet(out, labels, path)
    wanted, collected = own.read(labels), trace_file.read(path)
    pairs = list(own.matched(collected, wanted))
    unlabelled = len(collected) - len({id(trace) for _, trace in pairs})
    _print_report(own.report(pairs, wanted, out) | {"unlabelled": unlabelled}, json)


def _check_sheet(out: Path | None, *inputs: Path) -> None:
    from thinkpersona.evals.own import COLUMNS

    if out:
        read = out.resolve() in map(Path.resolve, inputs)
        outputs.check(out, ours=outputs.is_sheet(out, COLUMNS) and not read)


def _print_report(report: dict[str, Any], json: bool) -> None:
    if json:
        console.as_json(report)
    else:
        for row in report["failures"]:
            console.out(one_line("Failed ({fault}): {persona}: {question}".format(**row)))
            console.out(f"  {one_line(row['reply'])}")
        for row in report["unmatched"]:
            console.out(one_line("Matched nothing ({label}): {question}".format(**row)))
        if report.get("unlabelled"):
            console.out(f"Traces without a label: {report['unlabelled']}")
        _print(report["figures"])
    if not report["figures"]:
        raise InputError("No label matched. Check each one's question and persona.")


def _print_groups(groups: dict[str, dict[str, Any]], json: bool) -> None:
    if json:
        console.as_json(groups)
        return
    for name, figures in groups.items():
        console.out(name)
        _print(figures)


def _print(figures: dict[str, Any]) -> None:
    for name, figure in figures.items():
        low, high = figure["interval"]
        counts = f"{figure['hits']}/{figure['of']}" if "hits" in figure else f"of {figure['of']}"
        console.out(f"  {name:<20}{figure['share']:>5.0%}{counts:>10}   95%: {low:.0%}-{high:.0%}")
