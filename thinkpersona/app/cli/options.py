"""The arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.agent.verdicts import Mode, Reader, Reasoning
from thinkpersona.system import hardware


def _offload(layers: int | None) -> None:
    hardware.choose(gpu_layers=layers)


Name = Annotated[str, typer.Argument(help="The persona's name.", metavar="NAME")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Model = Annotated[
    str | None,
    typer.Option(
        help="quick (our fine-tune, the default), careful (SmolLM3-3B), a GGUF file, a Hugging "
        "Face repository, or an OpenAI-compatible server as http://HOST:PORT/v1#MODEL."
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
    Reader | None,
    typer.Option(help="Who finds the answer. By default our reader for quick, else both."),
]
Speaker = Annotated[
    str | None,
    typer.Option(
        help="The narrator, if a file doesn't say: NAME, LABEL=NAME, or all=NAME to insist "
        "that one person said all of it."
    ),
]
TraceFile = Annotated[
    Path | None, typer.Option("--trace", help="Append each turn's trace to this JSONL file.")
]
ReasoningOption = Annotated[
    Reasoning, typer.Option(help="psy-cot thinks in three steps before each reply.")
]
Decoding = Annotated[
    str, typer.Option(help="plain, or pdd to steer by the narrator's attributes (pdd:k=2,beta=1).")
]
GpuLayers = Annotated[
    int | None,
    typer.Option(
        min=0, callback=_offload, help="Layers of each model on the GPU. By default, all that fit."
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option(help="Run on Ray: a cluster's address, or 'local'.", metavar="ADDRESS"),
]
Seed = Annotated[int, typer.Option(min=0, help="The seed of every random choice.")]
Traces = Annotated[Path, typer.Argument(help="A file written by --trace.")]
RunFolder = Annotated[
    Path, typer.Option(help="The folder for the results. A run in it is resumed.")
]
