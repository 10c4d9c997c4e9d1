"""`correct`, `export`, `import` and `copy`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from thinkpersona.app.cli import console, outputs
from thinkpersona.app.cli.options import Name
from thinkpersona.errors import InputError
from thinkpersona.library import Library

Text = Annotated[str | None, typer.Option(help="The fact's new value for this field.")]
Pair = tuple[str, str] | None


def correct(
    name: Name,
    fact: Annotated[
        list[str] | None, typer.Option(help="A fact's id, as `show` prints it.", metavar="ID")
    ] = None,
    kind: Text = None,
    head: Text = None,
    relation: Text = None,
    tail: Text = None,
    when: Text = None,
    because: Text = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="The fact was misread: drop it.")
    ] = False,
    rename: Annotated[Pair, typer.Option(help="Respell a name.", metavar="OLD NEW")] = None,
    merge: Annotated[Pair, typer.Option(help="Two are one person.", metavar="NAME INTO")] = None,
    split: Annotated[
        Pair, typer.Option(help="Give each --fact to another person.", metavar="NAME NEW")
    ] = None,
    source: Annotated[
        str | None, typer.Option(help="A file built with the wrong narrator.", metavar="FILE")
    ] = None,
    speaker: Annotated[str | None, typer.Option(help="Its narrator: LABEL, or LABEL=NAME.")] = None,
) -> None:
    """Edit or remove a fact; rename, merge or split people; or change a source's narrator."""
    from thinkpersona.graph_builder.corrections import FIELDS, Editor

    given = zip(FIELDS, (kind, head, relation, tail, when, because), strict=True)
    changes = {field: value for field, value in given if value is not None}
    if sum(map(bool, (changes, remove, rename, merge, split, source and speaker))) != 1:
        raise InputError(
            "Give one change: --fact ID with new fields or --remove; --rename; --merge; --split; "
            "or --source FILE with --speaker."
        )
    if source and speaker:
        _change_narrator(name, Path(source).name, speaker)
        return
    persona = Library().open(name)
    editor = Editor(persona.runtime.store, persona.runtime.models().embed)
    if rename:
        editor.rename(*rename)
        console.out("Renamed {} to {}. Quotes keep the transcript's spelling.".format(*rename))
    elif merge:
        editor.merge(*merge)
        console.out("{} and {} are now one.".format(*merge))
    elif split:
        editor.split(*split, fact or ())
        console.out("{} and {} are now two people.".format(*split))
    elif not fact or len(fact) > 1:
        raise InputError(f"Give one --fact ID. To see the ids: thinkpersona show {name}")
    elif remove:
        editor.remove(fact[0])
        console.out("Removed the fact. Its words stay; to erase those too, use: forget --fact")
    else:
        console.out(f"It now reads: {editor.edit(fact[0], changes).sentence}")


def _change_narrator(name: str, source: str, speaker: str) -> None:
    from thinkpersona.graph_builder import mending, speakers

    library = Library()
    stored = mending.Stored(library.catalog.existing(name), source)
    wanted, _, called = (part.strip() for part in speaker.partition("="))
    labels = stored.transcript.speakers
    if len(matches := speakers.matching(wanted, labels)) != 1:
        choose = f"Give --speaker one of: {', '.join(labels)}." if labels else "It has no labels."
        raise InputError(f"'{wanted}' does not pick out one speaker of {source}. {choose}")
    # A voice's number is nobody's name.
    called = called or ("" if any(map(str.isdigit, matches[0])) else matches[0])
    choices = replace(stored.choices, narrator=matches[0])
    library.catalog.mend(name, source, stored.version, choices, called)
    with console.progress() as report:
        narrator = library.build(name, on_progress=report).narrator
    console.out(f"In {source}, what {matches[0]} says now counts as the words of {narrator}.")


def export(
    name: Name,
    file: Annotated[Path | None, typer.Argument(help="By default, NAME.persona.")] = None,
    out: Annotated[Path | None, typer.Option(help="The same as FILE.")] = None,
    format: Annotated[
        Literal["persona", "backup", "card", "graphml", "csv"] | None,
        typer.Option(help="By default the suffix decides: .json or .png, .graphml, .csv or other."),
    ] = None,
    chats: Annotated[bool, typer.Option("--chats", help="A backup, with saved chats.")] = False,
) -> None:
    """Write a persona as one file, a backup with recordings, a V2 card, GraphML, or CSV."""
    from thinkpersona.library import backups, exchange

    if chats and format not in (None, "backup"):
        raise InputError("Only a backup holds chats. Give --format backup, or leave --chats out.")
    library = Library()
    persona = library.open(name)
    suffix = {"card": "json", "backup": "persona"}.get(format or "", format or "persona")
    path = file or out or Path(f"{persona.name}.{suffix}")
    outputs.check(path)
    if chats or format == "backup":
        backups.write(library, persona, path, chats=chats)
    else:
        exchange.export(persona, path, format)
    console.out(str(path))


def import_persona(
    file: Annotated[Path, typer.Argument(help="A file written by `export`.")],
    name: Annotated[str | None, typer.Option(help="By default, a backup's or the file's.")] = None,
) -> None:
    """Add an exported persona, or a backup, to the library."""
    from thinkpersona.library import backups

    console.out(backups.restore(file, Library(), name).name)


def copy(
    name: Name,
    to: Annotated[str | None, typer.Option(help="A folder or a neo4j:// URL.")] = None,
    origin: Annotated[str | None, typer.Option("--from", help="The same.")] = None,
    new: Annotated[str | None, typer.Option("--name", help="The copy's name.")] = None,
) -> None:
    """Copy a persona between libraries. The one that isn't given is the default."""
    from thinkpersona.library import exchange

    target = Library(to)
    persona = exchange.copy(Library(origin).open(name).runtime.store, target, new or name)
    console.out(f"{persona.name} is now in {target.catalog.stores.location}")
