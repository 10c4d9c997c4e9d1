"""Does a persona hold a visitor's conversation, and answer questions about a whole life?"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from thinkpersona.agent.reply import Reply
from thinkpersona.errors import InputError
from thinkpersona.evals import reports, scoring, systems
from thinkpersona.graph.schema import Span, touches
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library
from thinkpersona.library.chats import as_reply, as_turn
from thinkpersona.library.persona import Persona
from thinkpersona.system import forms, journal
from thinkpersona.system.journal import Journal, Row

Part = Literal["visits", "life"]

_MAX_REPLY_WORDS = 120
_MAX_CITED = 3000  # characters
_SILENT = ("chat", "unknown")  # verdicts that claim nothing


class LabelledTurn(BaseModel):
    say: str
    kind: str = "other"
    expect: Literal["chat", "unknown", "answer", "corrected"]
    spans: list[Span] = []
    accept: list[list[str]] = []
    reject: list[str] = []
    ideal: str = ""


class Narrator(BaseModel):
    name: str | None = None
    year: int | None = None


class Labels(Narrator):
    visits: list[list[LabelledTurn]]
    life: list[LabelledTurn]


def run(
    data: Path,
    texts: Path | None,
    out: Path,
    model: str | None,
    progress: Progress,
    *,
    names: Sequence[str] = (systems.PRODUCT,),
    every: int = 1,
    only: Part | None = None,
    facts: bool = True,
) -> dict[str, dict[str, Any]]:
    """Build each text into a library under `out`, put its turns, and write the reports."""
    systems.check(names)
    labelled = {path: forms.whole(Labels, path) for path in scoring.label_files(data)}
    files = {path: _text_of(path, texts) for path in labelled}
    library, kept = Library(out), Journal(out / "replies.jsonl")
    rows: dict[str, list[Row]] = {name: [] for name in names}
    for path, labels in labelled.items():
        talks: list[tuple[Part, list[LabelledTurn]]] = [
            ("visits", v) for v in labels.visits[::every]
        ]
        talks += [("life", [turn]) for turn in labels.life[::every]]
        talks = [talk for talk in talks if only in (None, talk[0])]
        titled = reports.titled(progress, path.stem)
        persona = _built(library, files[path], labels, model, titled, facts=facts)
        for name in names:
            if system := systems.system(name, persona, model):
                host = _Host(persona, name, system, model, kept)
                held = (row for part, turns in talks for row in host.receive(part, turns))
                for done, row in enumerate(held, 1):
                    rows[name].append(row)
                    titled(name, done, sum(len(turns) for _, turns in talks))

    found = {name: figures(asked) for name, asked in rows.items() if asked}
    everything = [row for asked in rows.values() for row in asked]
    (out / "figures.json").write_text(json.dumps(found, indent=2) + "\n")
    (out / "replies.md").write_text(reports.conversations(everything), encoding="utf-8")
    (out / "failures.md").write_text(reports.misfits(everything), encoding="utf-8")
    return found


def fault(turn: LabelledTurn, reply: Reply) -> str | None:
    """Why the reply doesn't fit, or None if it does."""
    if turn.kind == "attribution" and (
        reply.verdict == "unknown" or (turn.expect, reply.verdict) == ("unknown", "corrected")
    ):
        return None
    if turn.expect in _SILENT or reply.verdict in _SILENT:
        return None if reply.verdict == turn.expect else f"{reply.verdict}, not {turn.expect}"
    faults = {
        "cites none of the evidence": not any(
            touches(cited, span) for cited in reply.citations for span in turn.spans
        ),
        "lacks the labelled words": not scoring.passes(reply.text, turn.accept),
        "holds rejected words": scoring.passes(reply.text, [turn.reject]),
        "too long": len(reply.text.split()) > _MAX_REPLY_WORDS,
        "cites too much": sum(cited.end - cited.start for cited in reply.citations) > _MAX_CITED,
    }
    return next((name for name, holds in faults.items() if holds), None)


def figures(rows: Sequence[Row]) -> dict[str, Any]:
    found = {}
    for part in dict.fromkeys(row["part"] for row in rows):
        asked = [row for row in rows if row["part"] == part]
        kinds = sorted({row["kind"] for row in asked})
        by_kind = {kind: _shares([row for row in asked if row["kind"] == kind]) for kind in kinds}
        found[part] = _shares(asked) | {"kinds": by_kind}
    return found


def _shares(rows: Sequence[Row]) -> dict[str, Any]:
    answerable = [row for row in rows if row["expect"] not in _SILENT]
    shares = {
        "fits": scoring.share(row["outcome"] == "fits" for row in rows),
        "off": scoring.share(row["outcome"] == "off" for row in rows),
        "answerable_fits": scoring.share(row["outcome"] == "fits" for row in answerable),
    }
    return scoring.as_json(shares)


def _text_of(labels: Path, texts: Path | None) -> Path:
    text = (texts or labels.parent) / f"{labels.stem}.txt"
    if not text.is_file():
        raise InputError(f"There is no {text} for {labels.name}. Give --texts the folder it is in.")
    return text


def _built(
    library: Library, text: Path, told: Narrator, model: str | None, say: Progress, *, facts: bool
) -> Persona:
    """Prose may not name its narrator. The labels do, or those that lie beside the text."""
    if not told.name and (beside := text.with_suffix(".json")).is_file():
        told = forms.whole(Narrator, beside)
    if facts:
        return library.build(
            text.stem, [text], speaker=told.name, recorded=told.year, model=model, on_progress=say
        )
    library.catalog.index(text.stem, [text], told.name, told.year, say).close()
    return library.open(text.stem)


@dataclass(frozen=True)
class _Host:
    persona: Persona
    name: str
    system: systems.System
    model: str | None
    kept: Journal

    def receive(self, part: Part, turns: Sequence[LabelledTurn]) -> Iterator[Row]:
        """One conversation, with the persona's real replies as its history."""
        history: list[Reply] = []
        text, extracted = (
            self.persona.runtime.store.sources()[0].text,
            self.persona.runtime.summary()["facts"],
        )
        for n, turn in enumerate(turns):
            before = [(reply.question, reply.text) for reply in history]
            key = journal.key(self.persona.name, extracted, self.name, self.model, before, turn.say)
            saved = self.kept.row(key, partial(self._ask, turn.say, history))["reply"]
            history.append(reply := as_reply(saved))
            amiss = fault(turn, reply)
            yield {
                "system": self.name,
                "persona": self.persona.name,
                "part": part,
                "turn": n,
                **turn.model_dump(),
                "gold": [span.of(text) for span in turn.spans],
                "outcome": "fits" if not amiss else "missed" if reply.verdict in _SILENT else "off",
                "fault": amiss,
                "reply": saved,
            }

    def _ask(self, message: str, history: Sequence[Reply]) -> Row:
        reply = as_turn(self.system(message, tuple(history)))
        return {"system": self.name, "persona": self.persona.name, "reply": reply}
