"""`build` and `list`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from thinkpersona.app.cli import console, recordings
from thinkpersona.app.cli.options import Cluster, GpuLayers, Json, Model, Speaker
from thinkpersona.errors import InputError, RunError, ThinkPersonaError
from thinkpersona.library import EXAMPLE, Library


def build(
    name: Annotated[
        str, typer.Argument(help="The persona's name; or a folder, for a persona a file.")
    ],
    files: Annotated[
        list[Path] | None,
        typer.Argument(help="Transcripts, books, cards or recordings.", readable=False),
    ] = None,
    speaker: Speaker = None,
    recorded: Annotated[int | None, typer.Option(help="The year of the interview.")] = None,
    model: Model = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read everything anew, keeping corrections.")
    ] = False,
    cluster: Cluster = None,
    gpu_layers: GpuLayers = None,
    json: Json = False,
) -> None:
    """Build a persona from files, add to one, or resume an interrupted build."""
    if not files and Path(name).is_dir() and name.lower() not in Library().names():
        settings = {"speaker": speaker, "recorded": recorded, "model": model, "rebuild": rebuild}
        _build_folder(Path(name), cluster, settings, json)
        return
    if cluster or any(file.is_dir() for file in files or ()):
        raise InputError(
            "A folder, which --cluster needs, takes no NAME: run thinkpersona build FOLDER for a "
            "persona a file. For one persona, give its NAME and its files."
        )
    library = Library()
    with console.progress() as report:
        if files and (ask := recordings.asker(speaker)):
            library.catalog.index(name, files, speaker, recorded, report, ask).close()
            files = []
        persona = library.build(
            name,
            files or [],
            speaker=speaker,
            recorded=recorded,
            model=model,
            rebuild=rebuild,
            on_progress=report,
        )
    summary = persona.runtime.summary()
    if json:
        console.as_json(summary)
    else:
        console.out(line(summary))
        console.note(f"Talk with {persona.narrator}: thinkpersona chat {_quoted(persona.name)}")


def _build_folder(folder: Path, address: str | None, settings: dict[str, Any], json: bool) -> None:
    from thinkpersona.fieldwork import folders

    built, failed = [], []
    for file, result in folders.build(Library(), folder, address, **settings):
        if isinstance(result, ThinkPersonaError):
            failed.append({"file": file.name, "error": str(result)})
            console.note(f"Failed: {file.name}: {result}")
        else:
            built.append(result)
            (console.note if json else console.out)(line(result))
    if json:
        console.as_json({"built": built, "failed": failed})
    if failed:
        raise RunError(
            f"{len(failed)} of {len(failed) + len(built)} files failed. "
            "Mend what is named above and run the command again; what is built is kept."
        )


def list_personas(json: Json = False) -> None:
    """List the personas in the library."""
    summaries = Library().catalog.summaries()
    for summary in (summary for summary in summaries if "narrator" not in summary):
        unbuilt = "invented; built when first used" if summary["name"] == EXAMPLE else "not built"
        summary["note"] = summary.pop("error", unbuilt)
    if json:
        console.as_json(summaries)
    else:
        console.out("\n".join(map(line, summaries)))


def line(summary: dict[str, Any]) -> str:
    if "note" in summary:
        return "{name}: {note}".format(**summary)
    line = "{name}: {narrator}; sources: {sources}, passages: {passages}, facts: {facts}"
    if summary["pending"]:
        line += "; {pending} passages still wait (run build again)"
    elif summary["unanalysed"]:
        line += "; stories and people are still to be found (run build again, with no file)"
    if summary["unanalysable"]:
        line += "; {unanalysable} passages could not be analysed, and stay searchable"
    if summary["failed"]:
        line += "; {failed} passages gave no readable facts, and stay searchable"
    return line.format(**summary)


def _quoted(name: str) -> str:
    return f'"{name}"' if " " in name else name
