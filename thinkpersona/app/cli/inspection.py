"""`inspect`: a file as a build would read it."""

import textwrap
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import Json, Speaker


def inspect(
    file: Annotated[Path, typer.Argument(help="Any file that `build` reads.", readable=False)],
    speaker: Speaker = None,
    json: Json = False,
) -> None:
    """Show what is read from a file, what is left out, and who narrates. Loads no model."""
    from thinkpersona.graph_builder import reading

    found, warnings = reading.inspect(file, speaker)
    if json:
        console.as_json(found | {"warnings": warnings})
    else:
        console.out(f"Format: {found['format']}\nNarrator: {found['narrator'] or 'not known'}")
        console.out(f"Speakers: {', '.join(found['speakers']) or 'not labelled'}")
        sizes: dict[str, list[int]] = defaultdict(list)
        for turn in found["turns"]:
            sizes[turn["speaker"] or "(unlabelled)"].append(len(turn["text"].split()))
        for name, own in sizes.items():
            console.out(f"  {name}: {_counted(len(own), 'turn')}, {_counted(sum(own), 'word')}")
        console.out("")
        for turn in found["turns"]:
            time = f"[{turn['time']}] " if turn["time"] else ""
            console.out(f"{time}{turn['speaker'] or '(unlabelled)'}: {_opening(turn['text'])}")
        if found["left_out"]:
            console.out("\nLeft out")
        for part in found["left_out"]:
            console.out(f"  {part['why']}: {_opening(part['text'])}")
    for warning in warnings:
        console.note(f"Warning: {warning}")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _opening(text: str) -> str:
    return textwrap.shorten(text[:400], 200, placeholder=" …")
