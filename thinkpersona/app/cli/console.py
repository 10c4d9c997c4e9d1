"""Results go to standard output; progress and errors go to standard error."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from thinkpersona.english.words import one_line

if TYPE_CHECKING:
    from thinkpersona.agent.reply import Reply
    from thinkpersona.graph.schema import Citation

_VERDICTS = {
    "stated": "from the record",
    "corrected": "the record says otherwise",
    "inferred": "inferred from recorded values, never said",
    "unknown": "not found in the record",
    "improvised": "improvised, not from the record",
    "chat": "",
}
# A transcript must not be able to drive the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def out(text: str = "", *, end: str = "\n") -> None:
    sys.stdout.write(_CONTROLS.sub("", text) + end)
    sys.stdout.flush()


def note(text: str) -> None:
    sys.stderr.write(f"{_CONTROLS.sub('', text)}\n")
    sys.stderr.flush()


def section(title: str, lines: Iterable[str]) -> None:
    if lines := list(lines):
        out("\n  ".join([f"\n{title}", *lines]))


def as_json(data: Any) -> None:
    out(json.dumps(data, indent=2))


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def show_log() -> None:
    logger = logging.getLogger("thinkpersona")
    logger.handlers, logger.propagate = [_Notes()], False
    logger.setLevel(logging.INFO)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar for each stage on a terminal; elsewhere a line for each tenth."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    bars = Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True))
    tasks: dict[str, Any] = {}

    def report(stage: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            if tasks.get(stage) != (tenth := 10 * done // total):
                note(f"{stage}: {done}/{total}")
            tasks[stage] = tenth
            return
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done)

    try:
        yield report
    finally:
        if bars.live.is_started:
            bars.stop()


def verdict(reply: "Reply") -> None:
    if label := _VERDICTS[reply.verdict]:
        out(f"  [{label}]")


def suggestions(reply: "Reply") -> None:
    """Only where the reply gave nothing to go on from."""
    if reply.suggestions and not reply.citations and reply.verdict != "improvised":
        out(f"  [you might ask: {' | '.join(reply.suggestions)}]")


def sources(citations: "Sequence[Citation]") -> None:
    for citation in citations:
        time = f", at {citation.time}" if citation.time else ""
        out(f"  {citation.source}, characters {citation.start}-{citation.end}{time}")
        out(f"    {citation.speaker}: “{one_line(citation.quote)}”")
