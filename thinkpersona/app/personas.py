"""`inspect`, `build`, `list` and `show`."""

import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.app import console
from thinkpersona.app.options import Json, Model, Name, Speaker
from thinkpersona.errors import ThinkPersonaError
from thinkpersona.graph.schema import KINDS
from thinkpersona.graph.words import one_line
from thinkpersona.library import EXAMPLE, Library
from thinkpersona.persona import Persona

_FACT_FIELDS = ("id", "kind", "head", "relation", "tail", "when", "year", "because", "quote")


def inspect(
    file: Annotated[Path, typer.Argument(help="Any file that `build` reads.", readable=False)],
    speaker: Speaker = None,
    json: Json = False,
) -> None:
    """Show what is read from a file, and who its narrator is. Loads no model."""
    from thinkpersona.graph_builder import reading

    found, warnings = reading.inspect(file, speaker)
    if json:
        console.as_json(found)
    else:
        console.out(f"Format: {found['format']}\nNarrator: {found['narrator'] or 'not known'}")
        console.out(f"Speakers: {', '.join(found['speakers']) or 'not labelled'}\n")
        for turn in found["turns"]:
            time = f"[{turn['time']}] " if turn["time"] else ""
            text = textwrap.shorten(turn["text"][:400], 200, placeholder=" …")
            console.out(f"{time}{turn['speaker'] or '(unlabelled)'}: {text}")
    for warning in warnings:
        console.note(f"Warning: {warning}")


def build(
    name: Name,
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Transcripts, books, cards or recordings.", readable=False),
    ] = None,
    speaker: Speaker = None,
    recorded: Annotated[int | None, typer.Option(help="The year of the interview.")] = None,
    model: Model = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Extract the facts anew, keeping corrections.")
    ] = False,
    json: Json = False,
) -> None:
    """Build a persona from files, add to one, or resume an interrupted build."""
    with console.progress() as report:
        persona = Library().build(
            name,
            files or [],
            speaker=speaker,
            recorded=recorded,
            model=model,
            rebuild=rebuild,
            on_progress=report,
        )
    summary = _summary(persona)
    if json:
        console.as_json(summary)
    else:
        console.out(_line(summary))
        console.note(f"Talk with {persona.narrator}: thinkpersona chat {_quoted(persona.name)}")


def list_personas(json: Json = False) -> None:
    """List the personas in the library."""
    library = Library()
    summaries: list[dict[str, Any]] = []
    for name in library.names():
        try:
            if name == EXAMPLE and not library._is_complete(name):
                summaries.append({"name": name, "note": "invented; built when first used"})
            else:
                summaries.append(_summary(library.open(name)))
        except ThinkPersonaError as error:
            summaries.append({"name": name, "note": str(error)})
    if json:
        console.as_json(summaries)
    else:
        console.out("\n".join(map(_line, summaries)))


def show(name: Name, json: Json = False) -> None:
    """Show a persona's timeline, people and facts, with the words behind each fact."""
    with console.progress() as report:
        persona = Library().open(name, on_progress=report)
    facts, entities = persona._store.facts(), persona._store.entities()
    if json:
        rows = [{field: getattr(fact, field) for field in _FACT_FIELDS} for fact in facts]
        console.as_json({"name": persona.name, "facts": rows})
        return
    console.out(_line(_summary(persona)))
    _section("Sources", [source.name for source in persona._store.sources()])
    dated = sorted((fact for fact in facts if fact.year), key=lambda fact: fact.year or 0)
    _section("Timeline", [f"{fact.year}  {fact.sentence}" for fact in dated])
    people = [
        " / ".join((e.name, *e.aliases)) + (f" ({', '.join(e.roles)})" if e.roles else "")
        for e in entities
        if e.kind == "person"
    ]
    _section("People", people)
    for kind in KINDS:
        told = [
            f"{f.id}  {f.sentence}\n      “{one_line(f.quote)}”" for f in facts if f.kind == kind
        ]
        _section(f"{kind.capitalize()}s", told)


def _section(title: str, lines: list[str]) -> None:
    if lines:
        console.out("\n  ".join([f"\n{title}", *lines]))


def _summary(persona: Persona) -> dict[str, Any]:
    return {"name": persona.name, "narrator": persona.narrator, **persona._store.counts()}


def _line(summary: dict[str, Any]) -> str:
    if "note" in summary:
        return "{name}: {note}".format(**summary)
    line = "{name}: {narrator}; sources: {sources}, passages: {passages}, facts: {facts}"
    if summary["pending"]:
        line += "; {pending} passages still wait (run build again)"
    if summary["failed"]:
        line += "; {failed} passages gave no readable facts, and stay searchable"
    return line.format(**summary)


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name
