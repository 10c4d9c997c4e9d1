"""`eval` on the field's benchmarks, and `eval report`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from thinkpersona.app.cli import console, outputs
from thinkpersona.app.cli.options import Decoding, Json, Model, ReasoningOption, Seed
from thinkpersona.errors import InputError
from thinkpersona.system import extras

Data = Annotated[Path, typer.Argument(help="The benchmark's own file or folder.", metavar="PATH")]
Out = Annotated[Path, typer.Option(help="The folder for the results. A run in it is resumed.")]
Judge = Annotated[str | None, typer.Option(help="Named as a --model is. By default, the model.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Only this many items, drawn by --seed.")]
Label = Annotated[str | None, typer.Option(help="The run's name. By default, the model's.")]
Tokens = Annotated[int, typer.Option(min=1, help="The longest reply of a local model.")]

commands = typer.Typer()
_RUNS = Path("runs/benchmarks")
_CONTEXT = 8192


def _unjudged(name: str, summary: str, longest: int) -> None:
    @commands.command(name, help=summary)
    def command(
        path: Data,
        out: Out = _RUNS,
        model: Model = None,
        tokens: Tokens = longest,
        limit: Limit = None,
        seed: Seed = 0,
        label: Label = None,
        json: Json = False,
    ) -> None:
        extras.require("evals")
        _show(_run(name, _read(name, path), out, [model], tokens, limit, seed, label), json)


_unjudged("ifeval", "Score instruction following, by code.", 512)
_unjudged("rolebench", "Score replies in a role, or LLaMA-Factory's, by ROUGE-L and BLEU.", 128)


@commands.command()
def incharacter(
    path: Data,
    scale: Annotated[Path | None, typer.Option(help="By default, BFI.json in PATH.")] = None,
    character: Annotated[list[str] | None, typer.Option(help="Only these.")] = None,
    out: Out = _RUNS,
    model: Model = None,
    judge: Judge = None,
    tokens: Tokens = 96,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Score a character's personality, by interview, against people's labels."""
    items = _read("incharacter", path, scale, character or ())
    _show(_run("incharacter", items, out, [model, judge], tokens, limit, seed, label), json)


@commands.command()
def consistency(
    path: Annotated[Path, typer.Argument(help="Labelled interviews, or the paper's data set.")],
    reasoning: ReasoningOption = "plain",
    decoding: Decoding = "plain",
    out: Out = _RUNS,
    model: Model = None,
    judge: Judge = None,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Score whether a persona's replies agree with its graph and its interview."""
    items, how = _read("consistency", path), {"reasoning": reasoning, "decoding": decoding}
    _show(_run("consistency", items, out, [model, judge], 0, limit, seed, label, **how), json)


@commands.command()
def coser(
    path: Data,
    turns: Annotated[int, typer.Option(min=1, max=20, help="The longest scene.")] = 20,
    profile_words: Annotated[int, typer.Option(min=0, help="Of an actor's profile.")] = 300,
    out: Out = _RUNS,
    model: Model = None,
    judge: Judge = None,
    tokens: Tokens = 96,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Act out scenes of books, and score their flaws."""
    extras.require("evals")
    items, how = _read("coser", path), {"turns": turns, "profile_words": profile_words}
    _show(_run("coser", items, out, [model, judge], tokens, limit, seed, label, **how), json)


@commands.command()
def characterbench(
    path: Data,
    language: Annotated[Literal["en", "zh"], typer.Option(help="The items have both.")] = "en",
    out: Out = _RUNS,
    model: Model = None,
    judge: Judge = None,
    tokens: Tokens = 96,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Score a character's next turn on each subset's quality."""
    items = _read("characterbench", path, language == "en")
    _show(_run("characterbench", items, out, [model, judge], tokens, limit, seed, label), json)


@commands.command()
def charactereval(
    path: Data,
    out: Out = _RUNS,
    model: Model = None,
    judge: Judge = None,
    tokens: Tokens = 96,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Score a character's next turn in Chinese."""
    items = _read("charactereval", path)
    _show(_run("charactereval", items, out, [model, judge], tokens, limit, seed, label), json)


@commands.command()
def decisions(
    path: Annotated[Path, typer.Argument(help="LIFECHOICE's file, or a decisions.jsonl.")],
    books: Annotated[
        Path | None, typer.Option(help="The folder of the books that it names.")
    ] = None,
    description: Annotated[
        Literal["merge", "update"], typer.Option(help="Merge summaries, or update a running one.")
    ] = "merge",
    words: Annotated[int, typer.Option(min=60, help="Each method's budget of context.")] = 300,
    writer: Annotated[
        str | None, typer.Option(help="Describes, and picks episodes. By default, the model.")
    ] = None,
    out: Out = _RUNS,
    model: Model = None,
    limit: Limit = None,
    seed: Seed = 0,
    label: Label = None,
    json: Json = False,
) -> None:
    """Score CHARMAP beside its baselines, on characters' choices in books."""
    items, how = _read("decisions", path, books), {"description": description, "words": words}
    result = _run("decisions", items, out, [model, writer], 0, limit, seed, label, **how)
    values = {name: figure["value"] for name, figure in result["figures"].items()}
    accuracy = {name: value for name, value in values.items() if ":" not in name}
    support = {name.partition(": ")[2]: value for name, value in values.items() if ":" in name}
    _show(result | {"accuracy": accuracy, "support": support}, json)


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
    out: Path,
    named: list[str | None],
    tokens: int,
    limit: int | None,
    seed: int,
    label: str | None,
    **options: object,
) -> dict[str, Any]:
    """`named` is the model, and then the judge if the benchmark has one."""
    from thinkpersona.evals.benchmarks import runner
    from thinkpersona.gguf.chat import ChatGGUF
    from thinkpersona.library import models

    if out.is_file():
        raise InputError(f"{out} is a file. Give --out a folder.")
    chosen = [models.local().choose(each or named[0]) for each in named]
    model, *judge = (
        m.model_copy(update={"context": _CONTEXT}) if isinstance(m, ChatGGUF) else m for m in chosen
    )
    cast = runner.Cast(
        model=model, judge=judge[0] if judge else None, tokens=tokens, out=out, options=options
    )
    with console.progress() as progress:
        return runner.run(name, items, cast, progress, limit=limit, seed=seed, label=label)


def _show(result: dict[str, Any], json: bool) -> None:
    if json:
        console.as_json(result)
        return
    console.out("{benchmark}, {items} of {of} items, on {model}".format(**result))
    if result["judge"] and result["benchmark"] != "decisions":
        console.out("Judged by {judge}; {unparsed} rulings could not be parsed".format(**result))
    for name, figure in result["figures"].items():
        interval = (
            "   95%: {:.3f} to {:.3f}".format(*figure["interval"]) if figure["interval"] else ""
        )
        console.out(f"  {name:<28}{figure['value']:>8.3f}{interval}")
