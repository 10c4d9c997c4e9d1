"""`eval` on the field's benchmarks, and `eval report`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from thinkpersona.app.cli import console, outputs
from thinkpersona.app.cli.groups import grouped
from thinkpersona.app.cli.options import Decoding, Json, Model, ReasoningOption, RunFolder, Seed
from thinkpersona.errors import InputError
from thinkpersona.system import extras

Data = Annotated[Path, typer.Argument(help="The benchmark's own file or folder.", metavar="PATH")]
Judge = Annotated[str | None, typer.Option(help="Named as a --model is. By default, the model.")]
Tokens = Annotated[int, typer.Option(min=1, help="The longest reply of a local model.")]

commands = typer.Typer()
_CONTEXT = 8192


@dataclass(frozen=True, kw_only=True)
class Run:
    out: RunFolder = Path("runs/benchmarks")
    model: Model = None
    limit: Annotated[int | None, typer.Option(min=1, help="Only so many, drawn by --seed.")] = None
    seed: Seed = 0
    label: Annotated[str | None, typer.Option(help="Its name. By default, the model's.")] = None
    json: Json = False


def _unjudged(name: str, summary: str, longest: int) -> None:
    @commands.command(name, help=summary)
    @grouped
    def command(
        path: Data,
        run: Run,
        tokens: Tokens = longest,
    ) -> None:
        extras.require("evals")
        _show(_run(name, _read(name, path), run, [], tokens), run.json)


_unjudged("ifeval", "Score instruction following, by code.", 512)
_unjudged("rolebench", "Score replies in a role, or LLaMA-Factory's, by ROUGE-L and BLEU.", 128)


@commands.command()
@grouped
def incharacter(
    path: Data,
    run: Run,
    scale: Annotated[Path | None, typer.Option(help="By default, BFI.json in PATH.")] = None,
    character: Annotated[list[str] | None, typer.Option(help="Only these.")] = None,
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Score a character's personality, by interview, against people's labels."""
    items = _read("incharacter", path, scale, character or ())
    _show(_run("incharacter", items, run, [judge], tokens), run.json)


@commands.command()
@grouped
def consistency(
    path: Annotated[Path, typer.Argument(help="Labelled interviews, or the paper's data set.")],
    run: Run,
    reasoning: ReasoningOption = "plain",
    decoding: Decoding = "plain",
    judge: Judge = None,
) -> None:
    """Score whether a persona's replies agree with its graph and its interview."""
    items, how = _read("consistency", path), {"reasoning": reasoning, "decoding": decoding}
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
    language: Annotated[Literal["en", "zh"], typer.Option(help="The items have both.")] = "en",
    judge: Judge = None,
    tokens: Tokens = 96,
) -> None:
    """Score a character's next turn on each subset's quality."""
    items = _read("characterbench", path, language == "en")
    _show(_run("characterbench", items, run, [judge], tokens), run.json)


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
        Literal["merge", "update"], typer.Option(help="Merge summaries, or update a running one.")
    ] = "merge",
    words: Annotated[int, typer.Option(min=60, help="Each method's budget of context.")] = 300,
    writer: Annotated[
        str | None, typer.Option(help="Describes, and picks episodes. By default, the model.")
    ] = None,
) -> None:
    """Score CHARMAP beside its baselines, on characters' choices in books."""
    items, how = _read("decisions", path, books), {"description": description, "words": words}
    result = _run("decisions", items, run, [writer], 0, **how)
    values = {name: figure["value"] for name, figure in result["figures"].items()}
    accuracy = {name: value for name, value in values.items() if ":" not in name}
    support = {name.partition(": ")[2]: value for name, value in values.items() if ":" in name}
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
    if result["judge"] and result["benchmark"] != "decisions":
        console.out("Judged by {judge}; {unparsed} rulings could not be parsed".format(**result))
    for name, figure in result["figures"].items():
        interval = (
            "   95%: {:.3f} to {:.3f}".format(*figure["interval"]) if figure["interval"] else ""
        )
        console.out(f"  {name:<28}{figure['value']:>8.3f}{interval}")
