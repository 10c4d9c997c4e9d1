"""An interview with a living person. Each answer is on disk before the next question is asked."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from thinkpersona.agent.prompts import Exchange
from thinkpersona.english import words
from thinkpersona.fieldwork import gaps, leads
from thinkpersona.fieldwork.interviewer import Interviewer
from thinkpersona.fieldwork.leads import Lead
from thinkpersona.graph_builder.indexing import Progress
from thinkpersona.library import Library, plain_name
from thinkpersona.library.persona import Persona

_WORTH_FOLLOWING = 12  # words
_ASKER = "Interviewer"


@dataclass
class LiveInterview:
    library: Library
    name: str
    narrator: str
    model: str | None = None
    _earlier: Exchange | None = None

    def __post_init__(self) -> None:
        self._folder = self.library.catalog.chats(self.name).folder
        self._file = self._folder / f"interview-{datetime.now():%Y-%m-%d-%H%M%S}.csv"

    def questions(self, plan: Sequence[Lead]) -> Iterator[str]:
        """An answer with something in it earns one follow-up, which a model words.

        The rest are asked as they stand, unless an interviewer was named. Then the record holds
        each beside its answer, and `gaps` knows that it was put.
        """
        interviewer = Interviewer(self.library.catalog.models().choose(self.model), self.narrator)
        asked: list[str] = []
        for lead in plan:
            for each in (lead, leads.FOLLOW_UP):
                worded = not each.topic or (self.model and not each.verbatim)
                asked.append(interviewer.ask(each, self._earlier, asked) if worded else each.plain)
                self._earlier = None
                yield asked[-1]
                if not self._earlier or len(self._earlier.answer.split()) < _WORTH_FOLLOWING:
                    break

    def keep(self, question: str, answer: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._earlier = Exchange(question, words.one_line(answer))
        header = [("speaker", "text")] * (not self._file.exists())
        with self._file.open("a", encoding="utf-8", errors="replace", newline="") as file:
            turns = [(_ASKER, question), (self.narrator, self._earlier.answer)]
            csv.writer(file).writerows([*header, *turns])

    def finish(self, progress: Progress) -> Persona | None:
        """Add the answers to the graph, with any that an interrupted interview left."""
        drafts = self.drafts()
        if not drafts:
            return None
        year = datetime.now().year
        self.library.catalog.index(self.name, drafts, self.narrator, year, progress).close()
        for draft in drafts:  # The graph has the text now, and forgetting must find no copy.
            draft.unlink()
        return self.library.build(self.name, [], on_progress=progress)

    def drafts(self) -> list[Path]:
        return sorted(self._folder.glob("interview-*.csv"))

    def plan(self, progress: Progress) -> list[Lead]:
        if not self.library.catalog.stores.has(plain_name(self.name)):
            return leads.untold(None)
        self.library.catalog.analyse(self.name, progress)
        persona = self.library.open(self.name, on_progress=progress)
        with closing(persona.runtime.store):
            found = gaps.find(persona, self.library.catalog.chats(self.name), progress)
        return found.leads or [leads.OPENING]
