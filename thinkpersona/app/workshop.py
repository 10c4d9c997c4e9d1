"""`train` and `convert`."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.app import console
from thinkpersona.errors import InputError

train = typer.Typer(help="Train a LoRA adapter. Needs the train extra.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(help="The adapter's folder. A run in it is resumed.")]
Base = Annotated[str | None, typer.Option(help="The base model, in place of the recipe's.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Steps, in place of the recipe's epochs.")]
RecipeFile = Annotated[
    Path | None, typer.Option(help="Settings as TOML. By default, the shipped adapter's.")
]


@train.command()
def sft(
    data: Annotated[Path, typer.Argument(help="A folder of labelled interviews, or chat JSONL.")],
    out: Out,
    base: Base = None,
    steps: Steps = None,
    recipe: RecipeFile = None,
) -> None:
    """Tune a chat model to plan, extract facts, reason and speak."""
    _train("sft", "voice", data, out, recipe, base=base, steps=steps)


@train.command()
def reader(
    data: Annotated[Path, typer.Argument(help="A folder of labelled interviews.")],
    out: Out,
    base: Base = None,
    steps: Steps = None,
    recipe: RecipeFile = None,
) -> None:
    """Tune the reader, which finds an answer in a passage or declines."""
    _train("reader", "reader", data, out, recipe, base=base, steps=steps)


def convert(
    model: Annotated[
        str, typer.Argument(help="An adapter's or a model's folder, or a Hugging Face repository.")
    ],
    out: Annotated[Path, typer.Option(help="The GGUF file to write.")],
    quant: Annotated[str, typer.Option(help="F16, Q8_0, Q6_K, Q5_K_M, Q4_K_M or Q4_0.")] = "Q8_0",
) -> None:
    """Convert a model to a quantized GGUF, merging an adapter into its base."""
    from thinkpersona.gguf import convert as converter

    converter.convert(model, out, quant)
    console.out(f"{out} ({out.stat().st_size / 1e6:.0f} MB)")


def _train(
    method: str, adapter: str, data: Path, out: Path, settings: Path | None, **overrides: object
) -> None:
    if not all(map(find_spec, ("torch", "peft", "transformers"))):
        raise InputError(
            'Training needs the train extra. In a checkout, run: pip install ".[train]"'
        )
    from thinkpersona.models import ADAPTERS
    from thinkpersona.training import recipe

    chosen = recipe.load(settings or ADAPTERS / adapter / "recipe.toml", **overrides)
    trainer = import_module(f"thinkpersona.training.{method}")
    console.as_json(trainer.train(data, chosen, out, console.note))
    console.note(f"To make a GGUF of it: thinkpersona convert {out} --out model.gguf")
