"""`eval`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.app import console
from thinkpersona.app.options import Json, Model

evaluate = typer.Typer(help="Measure the product on labelled data.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(help="The folder for the reports. A run in it is resumed.")]


@evaluate.command()
def grounding(
    path: Annotated[Path, typer.Argument(help="A folder of interviews with labelled questions.")],
    out: Out = Path("runs/grounding"),
    model: Model = None,
    json: Json = False,
) -> None:
    """Score answers, refusals, corrections and extracted facts."""
    from thinkpersona.evals import grounding as evaluation

    with console.progress() as report:
        figures = evaluation.run(path, out, model, report)
    _print(figures, json)
    console.note(f"Each failure is in {out / 'failures.md'}")


def _print(figures: dict[str, Any], json: bool) -> None:
    if json:
        console.as_json(figures)
        return
    for name, figure in figures.items():
        low, high = figure["interval"]
        counts = f"{figure['hits']}/{figure['of']}"
        console.out(f"{name:<18}{figure['share']:>5.0%}{counts:>10}   95%: {low:.0%}-{high:.0%}")
