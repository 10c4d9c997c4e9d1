"""Does a persona answer what was said, and decline what wasn't?"""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from thinkpersona.agent.reply import Reply
from thinkpersona.evals import reports, scoring, systems
from thinkpersona.evals.scoring import Labels, Question
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library
from thinkpersona.library.chats import as_reply, as_turn
from thinkpersona.library.persona import Persona
from thinkpersona.system import forms, journal
from thinkpersona.system.journal import Journal, Row
from thinkpersona.tools.shown import once, shown

_LATE_TURNS = 50
_FACTS_TO_READ = 100


def run(
    data: Path,
    out: Path,
    model: str | None,
    progress: Progress,
    names: Sequence[str] = systems.NAMES,
    every: int = 1,
) -> dict[str, dict[str, Any]]:
    """Build each interview into a library under `out`, ask its questions, and write the reports."""
    systems.check(names)
    labelled = {path: forms.whole(Labels, path) for path in scoring.label_files(data)}
    library, kept = Library(out), Journal(out / "replies.jsonl")
    rows: dict[str, list[Row]] = {name: [] for name in names}
    recalled, by_triples, facts = [], [], []
    for path, labels in labelled.items():
        persona = library.build(
            path.stem,
            [path.with_suffix(".txt")],
            speaker=labels.name,
            recorded=labels.year,
            model=model,
            on_progress=reports.titled(progress, path.stem),
        )
        found, text = shown(persona.runtime.store), persona.runtime.store.sources()[0].text
        facts += [(fact, text) for fact in once(found)]
        recalled += [scoring.recalled(key, found) for key in labels.facts]
        by_triples += [scoring.recalled(k, (f for f in found if f.triple)) for k in labels.facts]
        questioning = _Questioning(persona, labels.questions[::every], model, kept, progress)
        for name in names:
            rows[name] += questioning.rows(name)

    shares = {name: scoring.figures(asked) for name, asked in rows.items() if asked}
    shares.setdefault(systems.PRODUCT, {}).update(
        fact_recall=scoring.share(recalled),
        triples=scoring.share(fact.triple for fact, _ in facts),
        recall_by_triples=scoring.share(by_triples),
    )
    figures = {name: scoring.as_json(earned) for name, earned in shares.items()}
    sample = random.Random(0).sample(facts, min(len(facts), _FACTS_TO_READ))
    (out / "figures.json").write_text(json.dumps(figures, indent=2) + "\n")
    (out / "facts.md").write_text(reports.facts(sample), encoding="utf-8")
    (out / "failures.md").write_text(
        reports.failures(rows.get(systems.PRODUCT, [])), encoding="utf-8"
    )
    return figures


@dataclass(frozen=True)
class _Questioning:
    persona: Persona
    questions: Sequence[Question]
    model: str | None
    kept: Journal
    progress: Progress

    def rows(self, name: str) -> list[Row]:
        system = systems.system(name, self.persona, self.model)
        if system is None:
            return []
        fresh = self.rows(systems.PRODUCT) if name == systems.LATE else []
        rows = []
        for n, question in enumerate(self.questions):
            # A persona keeps no state, so these replies are the conversation so far.
            others = islice(cycle([*fresh[n + 1 :], *fresh[:n]]), _LATE_TURNS)
            before = [as_reply(row["reply"]) for row in others]
            key = journal.key(self.persona.name, name, self.model, question)
            rows.append(self.kept.row(key, partial(self._ask, name, system, question, before)))
            self.progress(f"{self.persona.name}: {name}", n + 1, len(self.questions))
        return rows

    def _ask(
        self, name: str, system: systems.System, question: Question, history: list[Reply]
    ) -> Row:
        for message in (*question.history, question.question):
            history.append(system(message, history))
        reply, text = history[-1], self.persona.runtime.store.sources()[0].text
        return {
            "system": name,
            "persona": self.persona.name,
            **question.model_dump(),
            "gold": [span.of(text) for span in question.spans],
            "outcome": scoring.outcome(question, reply.text, reply.verdict),
            "exact": [text[c.start : c.end] == c.quote for c in reply.citations],
            "reply": as_turn(reply),
        }
