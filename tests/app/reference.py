"""Writes docs/reference.md from the commands themselves. Run: make reference"""

import inspect
import typing
from pathlib import Path

import typer

from tests.release.surface import values
from thinkpersona.app.cli import app

PAGE = Path(__file__).parents[2] / "docs/reference.md"
OPENING = """\
# Every command and option

Look a command up here, or run `thinkpersona COMMAND --help`. [Commands](commands.md) says which
to use when. `make reference` writes this page from the commands themselves.
"""


def page():
    commands = dict(_leaves(typer.main.get_command(app), []))
    rows = {name: [_row(c, p) for p in c.params if not p.hidden] for name, c in commands.items()}
    every = [row for each in rows.values() for row in each]
    often = dict.fromkeys(row for row in every if every.count(row) > 2 and row[0].startswith("-"))
    names = [name.split()[0] for name, _ in often]
    shared = [row for row, name in zip(often, names, strict=True) if names.count(name) == 1]
    parts = [OPENING, "## Options that many commands take\n", _table(shared)]
    for name, command in commands.items():
        parts += [f"## {name}\n", f"{command.help}\n"]
        if own := [row for row in rows[name] if row not in shared]:
            parts.append(_table(own))
        if also := [f"`{row[0].split()[0]}`" for row in rows[name] if row in shared]:
            parts.append(f"It {'also ' * bool(own)}takes {', '.join(also)}.\n")
    return "\n".join(parts)


def _leaves(command, words):
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for word, below in getattr(command, "commands", {}).items():
        yield from _leaves(below, [*words, word])


def _row(command, parameter):
    hint = inspect.signature(command.callback).parameters[parameter.name].annotation
    kinds = list(values(typing.get_args(hint)[0]))
    choices = "|".join(kind.strip("'") for kind in kinds if kind.startswith("'"))
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper() + "..." * ("repeated" in kinds)
        name = name if parameter.required else f"[{name}]"
    else:
        value = {"bool": "", "int": "N", "Path": "PATH"}.get(kinds[-1], "TEXT")
        flags = " or ".join([*parameter.opts, *parameter.secondary_opts])
        name = f"{flags} {parameter.metavar or choices or value}".strip()
    notes = [parameter.help or ""]
    if parameter.default is not None and not isinstance(parameter.default, bool):
        default = parameter.default
        notes.append(
            f"By default `{default.as_posix() if isinstance(default, Path) else default}`."
        )
    if name.startswith("-"):
        notes += ["Required."] * parameter.required + ["It may be repeated."] * (
            "repeated" in kinds
        )
    return name, " ".join(notes).strip()


def _table(rows):
    lines = (" | ".join(cell.replace("|", "\\|") for cell in (f"`{a}`", b)) for a, b in rows)
    return "| Give | For |\n|---|---|\n" + "".join(f"| {line} |\n" for line in lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
