"""A built persona, ready to be asked."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.verdicts import Mode, Reader, Reasoning, check_options
from thinkpersona.graph.schema import Citation
from thinkpersona.graph.spelling import Spelling
from thinkpersona.graph.store import Record, Store, check_embedder
from thinkpersona.library import contents

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.agent.turn import Agent
    from thinkpersona.library.models import Models
    from thinkpersona.methods.decision import Decision
    from thinkpersona.tools.search import Search

__all__ = ["Persona"]


class Persona:
    """Get one from a `Library`. It keeps no conversation, so threads may share it."""

    def __init__(self, name: str, store: Store, models: "Callable[[], Models]") -> None:
        self.name = name
        self._store = store
        self._models = models
        self._horizons: dict[tuple[str, object], Record] = {}

    @property
    def narrator(self) -> str:
        """The person whose words these are."""
        return Spelling(self._store.corrections()).meant(self._store.narrator or self.name)

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Reply] = (),
        mode: Mode | None = None,
        as_of: int | str | None = None,
        model: "BaseChatModel | str | Path | None" = None,
        reader: Reader | None = None,
        reasoning: Reasoning = "plain",
        decoding: str = "plain",
        on_text: Callable[[str], None] | None = None,
        on_trace: Callable[[dict[str, Any]], None] | None = None,
    ) -> Reply:
        """Answer from the recorded words.

        `history` is the earlier replies of the same conversation. `as_of` is a year, "age 12" or
        "chapter 3". `reasoning` may be "psy-cot", and `decoding` "pdd". `on_text` gets each
        sentence once it has passed the check, and `on_trace` gets the trace even if the turn fails.
        """
        agent = self._agent(
            mode=mode,
            as_of=as_of,
            model=model,
            reader=reader,
            reasoning=reasoning,
            decoding=decoding,
        )
        return agent.respond(question, history, on_text, on_trace)

    def decide(
        self,
        scenario: str,
        options: Sequence[str],
        *,
        description: Literal["graph", "merge", "update"] = "graph",
        as_of: int | str | None = None,
        model: "BaseChatModel | str | Path | None" = None,
    ) -> "Decision":
        """Guess which option the person would choose, by CHARMAP.

        They are described by the graph's facts, by merged summaries, or by one updated summary.
        """
        from thinkpersona.methods import decision
        from thinkpersona.methods.charmap import Dilemma

        given = () if isinstance(options, str) else tuple(options)
        dilemma = Dilemma(character=self.narrator, scenario=scenario, options=given)
        chat = self._models().choose(model)
        return decision.decide(chat, self._search(as_of), dilemma, description)

    def load(self, model: "BaseChatModel | str | Path | None" = None) -> None:
        """Download and load the models now, so that the first visitor doesn't wait for them."""
        self._models().load(model)

    def sources(self) -> list[contents.Source]:
        return contents.sources(self._store)

    def facts(self) -> list[contents.Fact]:
        """As `show` gives them: a triple where its words bear it out, and else those words."""
        return contents.facts(self._store)

    def stories(self) -> list[contents.Story]:
        return contents.stories(self._store)

    def people(self) -> list[contents.Person]:
        return contents.people(self._store)

    def around(
        self, citation: Citation | Mapping[str, Any], characters: int = 300
    ) -> contents.Around:
        """The source's words before and after a citation, up to so many characters each."""
        return contents.around(self._store, citation, characters)

    def _summary(self) -> dict[str, Any]:
        return {"name": self.name, "narrator": self.narrator, **self._store.counts()}

    @property
    def _mode(self) -> Mode:
        """A character card is a sketch to play from, not a record."""
        return "improvise" if {s.format for s in self._store.sources()} == {"card"} else "strict"

    def _record(self, as_of: int | str | None) -> Record:
        if as_of is None:
            return self._store
        from thinkpersona.tools.horizon import Horizon

        key, held = (str(as_of), self._store.revision), self._horizons
        if key not in held:  # Calls may each have their own limit, so the last few are kept.
            fresh = [(k, horizon) for k, horizon in held.items() if k[1] == key[1]]
            held = self._horizons = dict([*fresh[-3:], (key, Horizon(self._store, as_of))])
        return held[key]

    def _search(self, as_of: int | str | None = None) -> "Search":
        from thinkpersona.tools.search import Search

        models = self._models()
        check_embedder(self._store, models.embedder)
        return Search(store=self._record(as_of), embed=models.embed, rerank=models.rerank)

    def _agent(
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
        models = self._models()
        chat, search = models.choose(model), self._search(as_of)
        steering = pdd.of(decoding, chat, search)  # Refused now, not in the middle of a turn.
        reflects = [psy_cot.reflect] if reasoning == "psy-cot" else []
        return Agent(
            persona=self.name,
            narrator=self._store.narrator or self.name,
            mode=mode or self._mode,
            as_of=as_of,
            model=chat,
            search=search,
            listen=models.listen,
            read=models.read,
            entails=models.entails,
            reader=reader,
            methods=(*reflects, *([steering.steer] if steering else [])),
            decoding=decoding,
        )
