"""A built persona, ready to be asked."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thinkpersona.agent.reply import Reply
from thinkpersona.agent.verdicts import Mode, check_mode
from thinkpersona.errors import InputError
from thinkpersona.graph import words
from thinkpersona.graph.store import Store

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

    from thinkpersona.agent.turn import Agent
    from thinkpersona.models import Models
    from thinkpersona.tools.search import Search

__all__ = ["Persona"]


class Persona:
    """Get one from a `Library`. It keeps no conversation, so threads may share it."""

    def __init__(self, name: str, store: Store, models: "Callable[[], Models]") -> None:
        self.name = name
        self._store = store
        self._models = models

    @property
    def narrator(self) -> str:
        """The person whose words these are."""
        return self._store.narrator or self.name

    def ask(
        self,
        question: str,
        *,
        history: Sequence[Reply] = (),
        mode: Mode = "strict",
        model: "BaseChatModel | str | Path | None" = None,
        on_text: Callable[[str], None] | None = None,
        on_trace: Callable[[dict[str, Any]], None] | None = None,
    ) -> Reply:
        """Answer from the recorded words.

        `history` is the earlier replies of the same conversation. `on_text` gets each sentence
        once it has passed the check, and `on_trace` gets the trace even if the turn fails.
        """
        if not words.one_line(question):
            raise InputError("The question is empty. Ask something, such as 'Where were you born?'")
        question = question.encode(errors="replace").decode()
        return self._agent(mode, model).respond(question, history, on_text, on_trace)

    def _search(self) -> "Search":
        from thinkpersona.tools.search import Search

        models = self._models()
        self._store.check_embedder(models.embedder)
        return Search(store=self._store, embed=models.embed, rerank=models.rerank)

    def _agent(self, mode: Mode, model: "BaseChatModel | str | Path | None") -> "Agent":
        from thinkpersona.agent.finding import Finder
        from thinkpersona.agent.turn import Agent

        check_mode(mode)
        models = self._models()
        finder = Finder(
            narrator=self.narrator, search=self._search(), read=models.read, entails=models.entails
        )
        return Agent(persona=self.name, mode=mode, model=models.choose(model), finder=finder)
