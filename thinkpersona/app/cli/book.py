"""`book`."""

from pathlib import Path
from typing import Annotated

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import Name
from thinkpersona.errors import InputError
from thinkpersona.library import Library, plain_name


def book(
    name: Name,
    out: Annotated[Path | None, typer.Option(help="By default, NAME.html.")] = None,
) -> None:
    """Write a life as a printable book, in the narrator's own words."""
    from thinkpersona.library.book import write

    path = out or Path(f"{plain_name(name)}.html")
    if path.exists():
        raise InputError(f"{path} exists already. Delete it, or choose another file with --out.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Make it, or choose another --out.")
    with console.progress() as report:
        (library := Library()).catalog.analyse(name, report)
        persona = library.open(name, on_progress=report)
    write(persona, path)
    console.out(str(path))
    console.note("Open it in a browser to read it, or to print it.")
