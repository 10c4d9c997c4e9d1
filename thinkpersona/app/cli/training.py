"""`qra`, `train` and `convert`."""

import os
from collections import Counter
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.agent.verdicts import Reasoning
from thinkpersona.app.cli import console, outputs
from thinkpersona.app.cli.groups import grouped
from thinkpersona.app.cli.options import Cluster, GpuLayers, Json, ReasoningOption, Seed
from thinkpersona.errors import RunError
from thinkpersona.library import Library
from thinkpersona.system import extras
from thinkpersona.system.journal import Journal

train = typer.Typer(help="Train a LoRA adapter. Needs the train extra.", no_args_is_help=True)

RecipeName = Annotated[str, typer.Option(help="Settings: a TOML file, or the name of one of ours.")]
Thinks = Annotated[Reasoning | None, typer.Option(help="psy-cot also teaches its three steps.")]
Texts = Annotated[Path | None, typer.Option(help="The folder of the labelled lives' texts.")]
Also = Annotated[list[Path] | None, typer.Option(help="More data to mix in.")]


@dataclass(frozen=True, kw_only=True)
class Run:
    out: Annotated[Path, typer.Option(help="The adapter's folder. A run in it is resumed.")]
    base: Annotated[
        str | None, typer.Option(help="In place of the recipe's: a model, or an adapter of one.")
    ] = None
    steps: Annotated[int | None, typer.Option(min=1, help="In place of the epochs.")] = None
    seed: Annotated[int | None, typer.Option(min=0, help="In place of the recipe's.")] = None


def qra(
    names: Annotated[
        list[str],
        typer.Argument(help="Personas ('*' for all), or the paper's data set.", metavar="NAME..."),
    ],
    out: Annotated[Path, typer.Option(help="The JSONL file. An interrupted run is resumed.")],
    turns: Annotated[int, typer.Option(min=1, help="Questions for each person.")] = 20,
    model: Annotated[str | None, typer.Option(help="The teacher, as for `ask`.")] = None,
    interviewer: Annotated[str | None, typer.Option(help="By default, the teacher.")] = None,
    reasoning: ReasoningOption = "plain",
    llamafactory: Annotated[
        Path | None, typer.Option(help="Also write LLaMA-Factory's files to this folder.")
    ] = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    gpu_layers: GpuLayers = None,
    json: Json = False,
) -> None:
    """Interview personas, and write question-reasoning-answer rows to train on."""
    from thinkpersona.training import qra as interviews
    from thinkpersona.training import qra_files

    journal = out.with_name(f"{out.name}.journal")
    outputs.check(out, ours=journal.exists(), made=True)
    teacher = interviews.Teacher(
        model=model, interviewer=interviewer, reasoning=reasoning, seed=seed
    )
    kept = Journal(journal)
    with console.progress() as report:
        dataset = interviews.run(
            Library(), names, teacher, report, turns=turns, kept=kept, address=cluster
        )
    if dataset.rows:
        qra_files.write(dataset.rows, out)
    if dataset.rows and llamafactory:
        qra_files.write_llamafactory(dataset.rows, llamafactory)
    counts: dict[str, Counter[Any]] = {
        "kinds": Counter(row.kind for row in dataset.rows),
        "splits": Counter(row.split for row in dataset.rows),
        "dropped": Counter({"ungrounded": 0, "duplicate": 0, **dataset.dropped}),
    }
    if json:
        console.as_json({"rows": len(dataset.rows), **counts})
    else:
        console.out(f"{len(dataset.rows)} rows kept, {dataset.dropped.total()} dropped")
        for title, counted in counts.items():
            console.out(f"  {title}: {'; '.join(f'{n} {name}' for name, n in counted.items())}")
    if dataset.failed:
        raise RunError(f"{len(dataset.failed)} parts failed, first {dataset.failed[0]}")
    if not dataset.rows:
        raise RunError("No row was kept. Ask more --turns, or try a stronger --model.")


@train.command()
@grouped
def sft(
    data: Annotated[Path, typer.Argument(help="QRA rows, labelled data, or chat JSONL.")],
    run: Run,
    recipe: RecipeName = "voice",
    reasoning: Thinks = None,
    texts: Texts = None,
    also: Also = None,
) -> None:
    """Tune a chat model to follow up, extract facts, reason and speak."""
    chosen = _recipe(recipe, run, reasoning)
    _train("sft", data, run.out, chosen, texts=texts, also=also or ())


@train.command()
@grouped
def interviewer(
    data: Annotated[Path, typer.Argument(help="A folder of transcripts with speaker labels.")],
    run: Run,
    recipe: RecipeName = "interviewer",
) -> None:
    """Tune a chat model on real interviewers' questions."""
    _train("interviewer", data, run.out, _recipe(recipe, run))


@train.command()
@grouped
def rapo(
    data: Annotated[Path, typer.Argument(help="QRA rows, or labelled interviews.")],
    run: Run,
    recipe: RecipeName = "rapo",
    reasoning: Thinks = None,
    judge: Annotated[
        str | None, typer.Option(help="A model that gives the reward, in place of our check.")
    ] = None,
    grpo: Annotated[bool, typer.Option("--grpo", help="Weigh every token alike.")] = False,
) -> None:
    """Reinforce grounded replies, weighing most the tokens that are the person's own."""
    chosen = _recipe(recipe, run, reasoning)
    if grpo:
        plain = chosen.rapo.model_copy(update={"amplify": 0.0, "attenuate": 0.0})
        chosen = chosen.model_copy(update={"rapo": plain})
    _train("rapo", data, run.out, chosen, judge=judge)


def _encoder_command(name: str, does: str) -> None:
    @grouped
    def command(
        data: Annotated[Path, typer.Argument(help="A folder of labelled lives or interviews.")],
        run: Run,
        texts: Texts = None,
        recipe: RecipeName = name,
    ) -> None:
        _train(name, data, run.out, _recipe(recipe, run), texts=texts)

    train.command(name, help=f"Tune the {name}, which {does}.")(command)


def _searching_command(name: str, does: str) -> None:
    @grouped
    def command(
        data: Annotated[Path, typer.Argument(help="A folder of labelled lives or interviews.")],
        run: Run,
        texts: Texts = None,
        recipe: RecipeName = name,
        also: Also = None,
    ) -> None:
        _train(name, data, run.out, _recipe(recipe, run), texts=texts, also=also or ())

    train.command(name, help=f"Tune the {name}, which {does}.")(command)


_encoder_command("listener", "tells what a visitor is doing")
_searching_command("reranker", "orders the passages that a search found")
_searching_command("reader", "finds an answer among passages, or declines")
_encoder_command("editor", "tells which sentences a stranger can follow")
_encoder_command("analyst", "marks stories, topics, people and periods in a build")


def convert(
    model: Annotated[
        str, typer.Argument(help="An adapter's or a model's folder, or a Hugging Face repository.")
    ],
    out: Annotated[Path, typer.Option(help="The GGUF file to write.")],
    quant: Annotated[
        str, typer.Option(help="F16, BF16, Q8_0, Q6_K, Q5_K_M, Q4_K_M or Q4_0.")
    ] = "Q8_0",
) -> None:
    """Convert a model to a quantized GGUF, merging an adapter into its base."""
    from thinkpersona.gguf import convert as converter

    outputs.check(out, made=True)
    converter.convert(model, out, quant)
    console.out(f"{out} ({out.stat().st_size / 1e6:.0f} MB)")


def _recipe(name: str, run: Run, reasoning: Reasoning | None = None) -> Any:
    from thinkpersona.training import recipe

    return recipe.load(name, base=run.base, steps=run.steps, reasoning=reasoning, seed=run.seed)


def _train(method: str, data: Path, out: Path, recipe: Any, **more: object) -> None:
    extras.require("train")
    trainer = import_module(f"thinkpersona.training.{method}")
    first = os.environ.get("RANK", "0") == "0"
    figures = trainer.train(data, recipe, out, console.note if first else lambda _: None, **more)
    if first:
        console.as_json(figures)
        console.note(f"To make a GGUF of it: thinkpersona convert {out} --out model.gguf")
