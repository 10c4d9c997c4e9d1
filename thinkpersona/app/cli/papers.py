"""`eval papers`: the commands behind every table of docs/benchmarks.md, in one run."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import RunFolder
from thinkpersona.errors import InputError

_BASE = "HuggingFaceTB/SmolLM2-360M-Instruct"
_ROLES = "benchmarks/rolebench/role_specific_test.jsonl"
_ALL = 10**6


class Table(StrEnum):
    SUPPORT = "support"
    VOICE = "voice"
    DECISIONS = "decisions"
    METHODS = "methods"
    JUDGED = "judged"
    RAPO = "rapo"


@dataclass(frozen=True, kw_only=True)
class Size:
    """Items, where the name doesn't say."""

    roles: int
    role_tokens: int
    instructions: int
    instruction_tokens: int
    supports: int
    decisions: int
    words: int
    methods: int
    judged: int
    scene_turns: int
    rapo_steps: int


SIZES = {
    "smoke": Size(
        roles=2,
        role_tokens=8,
        instructions=2,
        instruction_tokens=8,
        supports=2,
        decisions=1,
        words=90,
        methods=1,
        judged=1,
        scene_turns=1,
        rapo_steps=1,
    ),
    "cpu": Size(
        roles=200,
        role_tokens=56,
        instructions=96,
        instruction_tokens=64,
        supports=_ALL,
        decisions=40,
        words=300,
        methods=24,
        judged=30,
        scene_turns=4,
        rapo_steps=100,
    ),
    "gpu": Size(
        roles=_ALL,
        role_tokens=128,
        instructions=_ALL,
        instruction_tokens=512,
        supports=_ALL,
        decisions=_ALL,
        words=1500,
        methods=_ALL,
        judged=_ALL,
        scene_turns=20,
        rapo_steps=1000,
    ),
}


def papers(
    context: typer.Context,
    data: Annotated[Path, typer.Argument(help="Holds benchmarks/, books/, dev/ and train/.")],
    size: Annotated[
        Literal["smoke", "cpu", "gpu"], typer.Option(help="Minutes, a day of a core, or all items.")
    ] = "cpu",
    only: Annotated[list[Table] | None, typer.Option(help="Only these tables.")] = None,
    model: Annotated[str, typer.Option(help="Decides, judges, and tries the methods.")] = "careful",
    out: RunFolder = Path("runs/papers"),
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the commands.")] = False,
) -> None:
    """Measure what each of the papers' methods is worth, and write a page for each table."""
    if not data.is_dir():
        raise InputError(f"{data} is not a folder. See docs/benchmarks.md for what it must hold.")
    root, ran = context.find_root(), False

    def run(*command: object) -> None:
        console.out(shlex.join(["thinkpersona", *map(str, command)]))
        if not dry_run:
            root.command.main(list(map(str, command)), root.info_name, standalone_mode=False)

    for table in only or Table:
        folders = []
        for verbs, file, options in _commands(table, SIZES[size], data, model):
            if not (data / file).exists():
                console.note(f"Not measured, since there is no {data / file}: {table}, {verbs}")
                continue
            folder = out / size / table
            if table == Table.RAPO:
                folder /= "grpo" if "--grpo" in options else "rapo"
            run(*verbs.split(), data / file, *options, "--out", folder)
            folders.append(folder)
        if folders:
            run("eval", "report", *dict.fromkeys(folders), "--out", out / size / f"{table}.html")
            ran = True
    if not ran:
        raise InputError(f"{data} holds none of the files named above. Put them there.")


def _commands(
    table: Table, size: Size, data: Path, model: str
) -> Iterator[tuple[str, str, list[object]]]:
    """Each one's verbs, its file within `data`, and its options. A report pairs by label."""
    decisions = "eval decisions", "benchmarks/decisions.jsonl"
    books: list[object] = ["--books", data / "books", "--description", "graph"]
    if table == Table.SUPPORT:
        yield *decisions, [*books, "--support-only", "--limit", size.supports]
    elif table == Table.DECISIONS:
        sized = ["--limit", size.decisions, "--words", size.words]
        yield *decisions, [*books, *sized, "--model", model]
    elif table == Table.VOICE:
        for verbs, file, items, tokens in (
            ("eval rolebench", _ROLES, size.roles, size.role_tokens),
            (
                "eval ifeval",
                "benchmarks/ifeval/input_data.jsonl",
                size.instructions,
                size.instruction_tokens,
            ),
        ):
            for label, each in (("base", _BASE), ("voice", "quick")):
                who = ["--model", each, "--label", label]
                yield verbs, file, [*who, "--limit", items, "--tokens", tokens]
    elif table == Table.METHODS:
        for label, method in (
            ("baseline", []),
            ("psy-cot", ["--reasoning", "psy-cot"]),
            ("pdd", ["--decoding", "pdd"]),
        ):
            how: list[object] = [*method, "--model", model, "--label", label]
            how += ["--limit", size.methods]
            yield "eval rolebench", _ROLES, [*how, "--tokens", size.role_tokens]
            yield "eval consistency", "dev", [*how, "--mode", "improvise"]
    elif table == Table.JUDGED:
        brief = ["--tokens", size.role_tokens]
        for name, file, own in (
            ("incharacter", "benchmarks/incharacter", brief),
            ("characterbench", "benchmarks/characterbench", brief),
            ("coser", "benchmarks/coser/scenes.json", [*brief, "--turns", size.scene_turns]),
            ("consistency", "dev", []),
        ):
            for label, each in (("base", _BASE), ("voice", "quick")):
                who = ["--model", each, "--label", label]
                yield f"eval {name}", file, [*who, "--judge", model, "--limit", size.judged, *own]
    else:
        for plain in (["--grpo"], []):
            yield "train rapo", "train", ["--steps", size.rapo_steps, *plain]
