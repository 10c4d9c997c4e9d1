"""`eval` on the field's benchmarks, and `eval report`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from thinkpersona.app.cli import console, outputs, papers
from thinkpersona.app.cli.groups import grouped
from thinkpersona.app.cli.options import Decoding, Json, Model, ReasoningOption, RunFolder, Seed
from thinkpersona.errors import InputError
from thinkpersona.system import extras

Data = Annotated[Path, typer.Argument(help="The benchmark's own file or folder.", metavar="PATH")]
Judge = Annotated[str | None, typer.Option(help="Named as a --model is. By default, the model.")]
Tokens = Annotated[int, typer.Option(min=1, help="The longest reply of a local model.")]

commands = typer.Typer()
commands.command()(papers.papers)
_CONTEXT = 8192


@dataclass(frozen=True, kw_only=True)
class Run:
    out: RunFolder = Path("runs/benchmarks")
    model: Model = None
    limit: Annotated[int | None, typer.Option(min=1, help="Only so many, drawn by --seed.")] = None
    seed: Seed = 0
    label: Annotated[str | None, typer.Option(help="Its name. By default, the model's.")] = None
    json: Json = False


@dataclass(frozen=True, kw_only=True)
class Methods:
    reasoning: ReasoningOption = "plain"
    decoding: Decoding = "plain"

    @property
    def used(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value != "plain"}


@commands.command()
@grouped
def ifeval(path: Data, run: Run, tokens: Tokens = 512) -> None:
    """Score instruction following, by code."""
    extras.require("evals")
    _show(_run("ifeval", _read("ifeval", path), run, [], tokens), run.json)


@commands.command()
@grouped
def rolebench(path: Data, run: Run, methods: Methods, tokens: Tokens = 128) -> None:
    """Score replies in a role, or LLaMA-Factory's, by ROUGE-L and BLEU."""
    extras.require("evals")
    _show(_run("rolebench", _read("rolebench", path), run, [], tokens, **methods.used), run.json)


@commands.command()
@grouped
def incharacter(
    path: Data,
    run: Run,
    methods: Methods,
    scale: Annotated[Path | None, typer.Option(help="By default, BFI.json in PATH.")] = None,
    character: Annotated[list[str] | None, typer.Option(help="Only these.")] = None,
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Score a character's personality, by interview, against people's labels."""
    items = _read("incharacter", path, scale, character or ())
    _show(_run("incharacter", items, run, [judge], tokens, **methods.used), run.json)


@commands.command()
@grouped
def consistency(
    path: Annotated[Path, typer.Argument(help="Labelled interviews, or the paper's data set.")],
    run: Run,
    methods: Methods,
    mode: Annotated[
        Literal["strict", "improvise"],
        typer.Option(help="improvise asks what the record doesn't answer."),
    ] = "strict",
    judge: Judge = None,
) -> None:
    """Score whether a persona's replies agree with its graph and its interview."""
    items = _read("consistency", path, improvises := mode == "improvise")
    how = vars(methods) | ({"mode": mode} if improvises else {})
    _show(_run("consistency", items, run, [judge], 0, **how), run.json)


@commands.command()
@grouped
def coser(
    path: Data,
    run: Run,
    turns: Annotated[int, typer.Option(min=1, max=20, help="The longest scene.")] = 20,
    profile_words: Annotated[int, typer.Option(min=0, help="Of an actor's profile.")] = 300,
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Act out scenes of books, and score their flaws."""
    extras.require("evals")
    items, how = _read("coser", path), {"turns": turns, "profile_words": profile_words}
    _show(_run("coser", items, run, [judge], tokens, **how), run.json)


@commands.command()
@grouped
def characterbench(
    path: Data,
    run: Run,
    methods: Methods,
    language: Annotated[Literal["en", "zh"], typer.Option(help="The items have both.")] = "en",
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Score a character's next turn on each subset's quality."""
    items = _read("characterbench", path, language == "en")
    _show(_run("characterbench", items, run, [judge], tokens, **methods.used), run.json)


@commands.command()
@grouped
def charactereval(
    path: Data,
    run: Run,
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Score a character's next turn in Chinese."""
    items = _read("charactereval", path)
    _show(_run("charactereval", items, run, [judge], tokens), run.json)


@commands.command()
@grouped
def decisions(
    path: Annotated[Path, typer.Argument(help="LIFECHOICE's file, or a decisions.jsonl.")],
    run: Run,
    books: Annotated[
        Path | None, typer.Option(help="The folder of the books that it names.")
    ] = None,
    description: Annotated[
        Literal["merge", "update", "graph"],
        typer.Option(help="Merge summaries, update a running one, or quote the graph (fastest)."),
    ] = "merge",
    words: Annotated[int, typer.Option(min=60, help="Each method's budget of context.")] = 300,
    writer: Annotated[
        str | None, typer.Option(help="Summarises, and picks episodes. By default, the model.")
    ] = None,
    support_only: Annotated[
        bool, typer.Option("--support-only", help="Score what is shown, and decide nothing.")
    ] = False,
) -> None:
    """Score CHARMAP beside its baselines, on characters' choices in books."""
    items = _read("decisions", path, books)
    how = {"description": description, "words": words} | (
        {"decides": False} if support_only else {}
    )
    result = _run("decisions", items, run, [writer], 0, **how)
    values = {name: figure["value"] for name, figure in result["figures"].items()}
    shares = {name: value for name, value in values.items() if " less " not in name}
    accuracy = {name: value for name, value in shares.items() if ":" not in name}
    support = {name.partition(": ")[2]: value for name, value in shares.items() if ":" in name}
    _show(result | {"accuracy": accuracy, "support": support}, run.json)


@commands.command()
def report(
    runs: Annotated[list[Path], typer.Argument(help="The --out folders of evals or train rapo.")],
    out: Annotated[Path, typer.Option(help="The page to write.")] = Path("report.html"),
) -> None:
    """Compare runs on one HTML page, with plots and paired differences."""
    extras.require("evals")
    from thinkpersona.evals import comparison

    outputs.check(out, ours=outputs.opens_with(out, "<title>ThinkPersona: runs"), made=True)
    comparison.write(runs, out)
    console.out(str(out))


def _read(name: str, *arguments: object) -> Any:
    from thinkpersona.evals.benchmarks import runner

    return runner.module(name).read(*arguments)


def _run(
    name: str,
    items: Any,
    run: Run,
    judges: list[str | None],
    tokens: int,
    **options: object,
) -> dict[str, Any]:
    """`judges` is empty if the benchmark has none."""
    from thinkpersona.evals.benchmarks import runner
    from thinkpersona.gguf.chat import context
    from thinkpersona.library import models

    if (out := run.out).is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    chosen = [models.local().choose(each or run.model) for each in (run.model, *judges)]
    model, *judge = (
        m.model_copy(update={"context": _CONTEXT}) if context(m) else m for m in chosen
    )
    setup = runner.Setup(
        model=model, judge=judge[0] if judge else None, tokens=tokens, out=out, options=options
    )
    with console.progress() as progress:
        return runner.run(
            name, items, setup, progress, limit=run.limit, seed=run.seed, label=run.label
        )


def _show(result: dict[str, Any], json: bool) -> None:
    if json:
        console.as_json(result)
        return
    console.out("{benchmark}, {items} of {of} items, on {model}".format(**result))
    if test := result["judge_test"]:
        from thinkpersona.methods.judging import Trial

        console.out(str(Trial(**test)))
        judged = "Judged by {judge}; {unparsed} rulings could not be parsed"
        refused = "So no figure judged by {judge} is given. Choose a stronger --judge."
        console.out((judged if test["passed"] else refused).format(**result))
    for name, figure in result["figures"].items():
        interval = (
            "   95%: {:.3f} to {:.3f}".format(*figure["interval"]) if figure["interval"] else ""
        )
        console.out(f"  {name:<34}{figure['value']:>8.3f}{interval}")
