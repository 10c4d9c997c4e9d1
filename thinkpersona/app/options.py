"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.agent.verdicts import Mode

Name = Annotated[str, typer.Argument(help="The persona's name.", metavar="NAME")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Model = Annotated[
    str | None,
    typer.Option(help="A GGUF file or a Hugging Face repository, in place of our fine-tune."),
]
ModeOption = Annotated[
    Mode,
    typer.Option(
        help="strict keeps to the record; infer also weighs recorded values; improvise fills gaps."
    ),
]
TraceFile = Annotated[
    Path | None, typer.Option("--trace", help="Append each turn's trace to this JSONL file.")
]
