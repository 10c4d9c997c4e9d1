"""What a persona runs on: its store, its models, and the search and agent made of them."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkpersona.agent.verdicts import Mode, Reader, Reasoning, check_options
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record, Store, check_embedder

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.agent.turn import Agent
    from thinkpersona.library.models import Models
    from thinkpersona.tools.search import Search


class Runtime:
    """A `Persona` as the rest of this package sees it. Programs should not rely on it."""

    def __init__(self, name: str, store: Store, models: "Callable[[], Models]") -> None:
        self.name = name
        self.store = store
        self.models = models
        self._limited: dict[tuple[str, object], Record] = {}

    @property
    def narrator(self) -> str:
        return Spelling(self.store.corrections()).meant(self.store.narrator or self.name)

    def summary(self) -> dict[str, Any]:
        return {"name": self.name, "narrator": self.narrator, **self.store.counts()}

    @property
    def mode(self) -> Mode:
        """A character card is a sketch to play from, not a record."""
        return "improvise" if {s.format for s in self.store.sources()} == {"card"} else "strict"

    def record(self, as_of: int | str | None) -> Record:
        if as_of is None:
            return self.store
        from thinkpersona.tools.time_limit import LimitedRecord

        key, held = (str(as_of), self.store.revision), self._limited
        if key not in held:  # Calls may each have their own limit, so the last few are kept.
            fresh = [(k, record) for k, record in held.items() if k[1] == key[1]]
            held = self._limited = dict([*fresh[-3:], (key, LimitedRecord(self.store, as_of))])
        return held[key]

    def search(self, as_of: int | str | None = None) -> "Search":
        from thinkpersona.tools.search import Search

        models = self.models()
        check_embedder(self.store, models.embedder)
        return Search(store=self.record(as_of), embed=models.embed, rerank=models.rerank)

    def agent(
        self,
        *,
        mode: Mode | None = None,
        as_of: int | str | None = None,
        model: "BaseChatModel | str | Path | None" = None,
        reader: Reader | None = None,
        reasoning: Reasoning = "plain",
        decoding: str = "plain",
    ) -> "Agent":
        from thinkpersona.agent.turn import Agent
        from thinkpersona.methods import pdd, psy_cot

        check_options(mode, reader, reasoning)
        models = self.models()
        chat, search = models.choose(model), self.search(as_of)
        steering = pdd.of(decoding, chat, search)  # Refused now, not in the middle of a turn.
        reflects = [psy_cot.reflect] if reasoning == "psy-cot" else []
        return Agent(
            persona=self.name,
            narrator=self.store.narrator or self.name,
            mode=mode or self.mode,
            as_of=as_of,
            model=chat,
            search=search,
            listen=models.listen,
            read=models.read,
            entails=models.entails,
            edit=models.edit,
            reader=reader,
            methods=(*reflects, *([steering.steer] if steering else [])),
            decoding=decoding,
        )
