"""`bench`."""

import tempfile
from typing import Annotated, Any

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import GpuLayers, Json
from thinkpersona.library import Library


def bench(
    scale: Annotated[
        bool, typer.Option("--scale", help="Time a library of 1,201 generated personas instead.")
    ] = False,
    store: Annotated[
        str | None, typer.Option(help="Do that in an empty Neo4j database, not on SQLite.")
    ] = None,
    gpu_layers: GpuLayers = None,
    json: Json = False,
) -> None:
    """Time this machine, side by side with stock llama-cpp-python. Downloads a 3.4 GB model."""
    from thinkpersona.evals import scale as crowd
    from thinkpersona.evals import speed

    with console.progress() as report, tempfile.TemporaryDirectory() as home:
        figures = crowd.run(Library(store or home), report) if scale or store else speed.run(report)
    if json:
        console.as_json(figures)
    else:
        _print(figures)


def _print(figures: dict[str, Any], indent: str = "") -> None:
    for name, value in figures.items():
        if isinstance(value, dict):
            console.out(f"{indent}{name}")
            _print(value, f"{indent}  ")
        else:
            console.out(f"{indent + name:<26}{'not measured' if value is None else value}")
