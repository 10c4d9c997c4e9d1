"""`forget`."""

import sys
from collections.abc import Sequence
from itertools import chain, groupby
from typing import Annotated

import typer

from thinkpersona.app.cli import console
from thinkpersona.app.cli.options import Name
from thinkpersona.english.words import one_line
from thinkpersona.errors import InputError
from thinkpersona.graph.schema import Citation
from thinkpersona.library import Library

_DONE = "Forgotten. Your original files, exports and --trace files are yours to delete."


def forget(
    name: Name,
    source: Annotated[str | None, typer.Option(help="Only this file.", metavar="FILE")] = None,
    fact: Annotated[
        str | None, typer.Option(help="Only this fact, with the words that state it.", metavar="ID")
    ] = None,
    about: Annotated[
        str | None, typer.Option(help="Only what was said on this matter.", metavar="TEXT")
    ] = None,
    keep: Annotated[
        list[int] | None,
        typer.Option(help="Spare this stretch that --about finds.", metavar="N"),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
) -> None:
    """Erase a persona, or a matter, a source or a fact of it, for good."""
    if sum(part is not None for part in (source, fact, about)) > 1 or (keep and about is None):
        raise InputError("Give one of --about, --source and --fact. --keep goes with --about.")
    library = Library()
    if about is not None:
        _forget_matter(library, name, about, keep or (), yes)
        return
    what = f"all of {name}" if source is None else f"{source} from {name}"
    if fact is not None:
        said = " ".join(line.quote for line in chain(*library.find(name, fact=fact)))
        what = f"“{one_line(said)}” from {name}"
    _confirm(what, yes)
    library.forget(name, source=source, fact=fact)
    console.out(_DONE)


def _forget_matter(library: Library, name: str, about: str, keep: Sequence[int], yes: bool) -> None:
    from thinkpersona.graph_builder.matters import Matter

    library.open(name)  # The example is built on first use.
    found = dict(enumerate(library.find(name, about=about), 1))
    if strays := set(keep) - set(found):
        raise InputError(f"There is no stretch {min(strays)}. Run it without --keep to see them.")
    for number, stretch in found.items():
        _show(f"{number}. {stretch[0].source}{' (kept)' * (number in keep)}", stretch)
    approved = [line for number in found if number not in keep for line in found[number]]
    if not found:
        console.out(f"Nothing in the record of {name} is about “{about}”. Try other words for it.")
    elif not yes and len(found) > 1:
        console.note("To spare a stretch, add --keep and its number.")
    chats = f"the turns of saved chats that tell of “{about}”"
    _confirm(f"those words, and {chats}," if approved else chats, yes)
    library.forget(name, about=about, approved=approved)
    console.out(_DONE if approved else "The record is unchanged. No saved chat names it now.")
    for source in library.open(name).sources():
        if Matter(about).is_named_in(source.name):
            console.note(f"The name of {source.name} stays. To lose it too, forget that --source.")


def _show(title: str, stretch: Sequence[Citation]) -> None:
    console.out(title)
    for speaker, lines in groupby(stretch, key=lambda line: line.speaker):
        said = one_line(" ".join(line.quote for line in lines))
        console.out(f"  {speaker}: {said}" if speaker else f"  {said}")


def _confirm(what: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise InputError(f"This erases {what} for good. Add --yes to go ahead.")
    console.note(f"This erases {what} for good.")
    typer.confirm("Go ahead?", abort=True, err=True)
