"""The `thinkpersona` command."""

import errno
import gc
import sys

import typer

from thinkpersona.app.cli import (
    bench,
    benchmarks,
    book,
    console,
    control,
    doctor,
    forget,
    inspection,
    mcp,
    measure,
    personas,
    recordings,
    serve,
    show,
    studies,
    talk,
    traces,
    training,
)
from thinkpersona.errors import InputError, ThinkPersonaError
from thinkpersona.system import privacy

app = typer.Typer(
    help="Talk with a person's recorded life.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(inspection.inspect)
app.command()(recordings.transcribe)
app.command()(personas.build)
app.command()(talk.ask)
app.command()(talk.chat)
app.command()(studies.decide)
app.command()(studies.survey)
app.command()(studies.gaps)
app.command()(studies.interview)
app.command()(show.show)
app.command()(book.book)
app.command("list")(personas.list_personas)
app.command()(control.correct)
app.command()(forget.forget)
app.command()(control.export)
app.command("import")(control.import_persona)
app.command()(control.copy)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(doctor.doctor)
app.command()(bench.bench)
app.add_typer(traces.trace, name="trace")
measure.evaluate.add_typer(benchmarks.commands)
app.add_typer(measure.evaluate, name="eval")
app.command()(training.qra)
app.add_typer(training.train, name="train")
app.command()(training.convert)


def main(arguments: list[str] | None = None) -> None:
    # By default the collector walks the libraries' objects again and again as they are imported.
    gc.set_threshold(50_000)
    privacy.silence_process()
    console.show_log()
    for stream in (sys.stdin, sys.stdout):
        if stream and hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        app(arguments, prog_name="thinkpersona")
    except ThinkPersonaError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "Free some space" if full else "Check the path and its permissions"
        where = f" ({error.filename})" if error.filename else ""
        _fail(f"{error.strerror or error}{where}. {remedy}, and run the command again.", 1)


def _fail(message: str, status: int) -> None:
    console.note(f"Error: {' '.join(message.split())}")
    sys.exit(status)
