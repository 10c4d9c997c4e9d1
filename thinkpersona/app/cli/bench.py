"""`bench`."""

import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import GpuLayers, Json
from thinkpersona.errors import InputError
from thinkpersona.library import Library

_ROWS = "start turn late stock build sequential first-answer size pdd engine careful".split()


def bench(
    only: Annotated[
        str | None,
        typer.Option(
            help=f"Some of these, with commas between: {', '.join(_ROWS)}. "
            "By default all but careful."
        ),
    ] = None,
    against: Annotated[
        Path | None,
        typer.Option(help="Also time another version: its checkout, or a Python that has it."),
    ] = None,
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
    rows = _ROWS[:-1] if only is None else only.replace(",", " ").split()
    if not rows or set(rows) - set(_ROWS):
        raise InputError(f"Give --only one or more of: {', '.join(_ROWS)}.")
    if (scale or store) and (only or against):
        raise InputError("--only and --against don't go with --scale or --store. Leave them out.")
    from thinkpersona.evals import speed
    from thinkpersona.evals.speed import scale as crowd

    with console.progress() as report, tempfile.TemporaryDirectory() as home:
        if scale or store:
            figures = crowd.run(Library(store or home), report)
        else:
            figures = speed.run(rows, against, report)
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
            console.out(f"{indent + name:<30}{'not measured' if value is None else value}")
