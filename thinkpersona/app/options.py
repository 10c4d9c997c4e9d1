"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.agent.verdicts import Mode, Reader

Name = Annotated[str, typer.Argument(help="The persona's name.", metavar="NAME")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="In place of our fine-tune: a GGUF file, a Hugging Face repository, "
        "or an OpenAI-compatible server as http://HOST:PORT/v1#MODEL."
    ),
]
ModeOption = Annotated[
    Mode | None,
    typer.Option(
        help="strict keeps to the record; infer also weighs recorded values; improvise fills "
        "gaps. By default strict, and improvise for a character card."
    ),
]
AsOf = Annotated[
    str | None, typer.Option(help="Know nothing after a year, 'age 12' or 'chapter 3'.")
]
ReaderOption = Annotated[
    Reader, typer.Option(help="Who finds the answer: our local reader, or a strong --model.")
]
Speaker = Annotated[
    str | None, typer.Option(help="The narrator, if a file doesn't say: NAME, or LABEL=NAME.")
]
TraceFile = Annotated[
    Path | None, typer.Option("--trace", help="Append each turn's trace to this JSONL file.")
]
